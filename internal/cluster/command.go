package cluster

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/panics"
)

// protocol rises with any change to what members say to each other, or to the operators' saved state.
const protocol = 1

// Version must be the same on all members.
var Version = fmt.Sprintf("%d.%d", protocol, algebra.PlanVersion)

// A command is a request to a node: join to the base, and install, begin or infer to any.
type command struct {
	Verb string

	Key   string `json:",omitempty"`
	Steps []int  `json:",omitempty"`

	Source *algebra.Source `json:",omitempty"`

	Name, Type, Version string `json:",omitempty"`
	// Beating asks for the answer to wait until the base has heard the node's heartbeat.
	Beating bool `json:",omitempty"`
}

type answer struct {
	Error    string                 `json:",omitempty"`
	Warnings []string               `json:",omitempty"`
	Columns  []algebra.SourceColumn `json:",omitempty"`
}

// token makes any name fit for a subject or a key.
func token(node string) string { return hex.EncodeToString([]byte(node)) }

func commandsOf(node string) string { return "moteql.command." + token(node) }

// commandTime is how long a node may take, as to compile a transformer.
const commandTime = time.Minute

// errNoAnswer is wrapped by the error of a command that its node has not refused.
var errNoAnswer = errors.New("does not answer")

func (b *bus) ask(ctx context.Context, node string, c command) (a answer, err error) {
	ctx, end := b.inEra(ctx)
	defer end()
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	data, _ := json.Marshal(c) // its type cannot fail
	reply, err := b.conn.RequestWithContext(ctx, commandsOf(node), data)
	if err != nil {
		return a, fmt.Errorf("the node %s %w: %v", node, errNoAnswer, err)
	} else if err = json.Unmarshal(reply.Data, &a); err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a, err
}

// obey answers the node's commands until the context ends. join is nil on a worker.
func (a *agent) obey(ctx context.Context, join func(command) error) error {
	subscription, err := a.bus.conn.Subscribe(commandsOf(a.name), func(m *nats.Msg) {
		a.mu.Lock()
		defer a.mu.Unlock()
		select {
		case <-a.stopping:
		default:
			a.working.Go(func() {
				reply, err := a.carryOut(ctx, m.Data, join)
				if err != nil {
					reply.Error = err.Error()
				}
				data, _ := json.Marshal(reply) // its type cannot fail
				_ = m.Respond(data)            // whoever asked will find that there is no answer
			})
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // or else it goes with the connection
	}
	return err
}

func (a *agent) carryOut(ctx context.Context, data []byte, join func(command) error) (reply answer, err error) {
	defer panics.Catch(&err)
	var c command
	switch err = json.Unmarshal(data, &c); {
	case err != nil:
	case c.Verb == "join" && join != nil:
		err = join(c)
	case c.Verb == "install":
		err = a.install(ctx, c.Key, c.Steps)
	case c.Verb == "begin":
		reply.Warnings, err = a.engine.Begin(ctx, c.Key)
	case c.Verb == "infer":
		if c.Source, err = a.local(c.Source); err == nil {
			err = a.engine.Infer(ctx, c.Source)
			reply.Columns = c.Source.Columns
		}
	default:
		err = fmt.Errorf("unknown command %q", c.Verb)
	}
	return reply, err
}
