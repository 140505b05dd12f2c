package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/pace"
)

// Node describes a worker.
type Node struct {
	Name, Type string
	// Files is the folder whose files the base's statements may read here, or "".
	Files string
	// Battery, unless nil, returns the joules that are left.
	Battery func() (float64, error)
}

// Work joins a cluster, and runs what it is given until the context ends. It then first hands over what can run elsewhere.
// It waits for a base that cannot be reached, and fails if it is refused.
func Work(ctx context.Context, e *engine.Engine, access Access, n Node) error {
	e.BecomeWorker()
	var p *pulse
	for err, logged := error(nil), ""; p == nil; {
		if p, err = join(ctx, e, access, n); errors.Is(err, ErrRefused) {
			return fmt.Errorf("the node %s is %w", n.Name, err)
		} else if err == nil {
			break
		} else if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			slog.Warn("cannot join yet, and goes on trying", "cause", err)
		}
		if !pace.Sleep(ctx, heartbeat/4) {
			return nil
		}
	}
	defer p.bus.conn.Close()
	life, end := context.WithCancel(context.Background())
	defer end()
	if err := p.obey(life, nil); err != nil {
		return err
	}
	followed, kept := make(chan struct{}), make(chan error, 1)
	beating, stopBeating := context.WithCancel(context.Background())
	defer stopBeating()
	go func() { p.follow(life); close(followed) }()
	go func() { kept <- p.keep(beating) }()
	// The base answers once it counts the node in, so that what is placed after this line may be placed here.
	if _, err := p.bus.ask(ctx, baseName, command{Verb: "join", Name: n.Name, Type: n.Type, Version: Version, Beating: true}); err != nil && ctx.Err() == nil {
		slog.Warn("the base has not confirmed the join", "cause", err)
	}
	slog.Info("joined", "node", n.Name)
	select {
	case err := <-kept:
		kept <- err
	case <-ctx.Done():
		p.leaving.Store(true)
		signal(p.hurry)
		for began := time.Now(); p.hasMovable() && p.bus.conn.IsConnected() && time.Since(began) < 2*death; {
			time.Sleep(10 * time.Millisecond)
		}
	}
	p.stop(end)
	<-followed
	stopBeating()
	return <-kept
}

func join(ctx context.Context, e *engine.Engine, access Access, n Node) (p *pulse, err error) {
	b, err := dial(access, n.Name)
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, 3*death)
	defer cancel()
	if _, err = b.ask(asking, baseName, command{Verb: "join", Name: n.Name, Type: n.Type, Version: Version}); err != nil && !errors.Is(err, errNoAnswer) {
		err = fmt.Errorf("%w by the base: %w", ErrRefused, err)
	}
	if err == nil {
		err = b.find(asking)
	}
	if err == nil {
		p, err = newPulse(newAgent(b, e, strings.ToLower(n.Name), n.Files), n.Battery)
	}
	if err == nil {
		err = p.claim(asking)
	}
	if err != nil {
		b.conn.Close()
		return nil, err
	}
	return p, nil
}
