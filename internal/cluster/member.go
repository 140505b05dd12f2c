package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/pace"
)

// A member is what a node tells of itself at each heartbeat. Its key lapses at the time of death, which frees the name.
type member struct {
	// Identity is its database's, so that a node which restarts waits less for its own name. Process tells copies of that apart.
	Name, Identity, Process string
	Cores                   int
	Load                    float64
	// Battery is in joules, or 0 if the node does not know.
	Battery float64 `json:",omitempty"`
	Leaving bool    `json:",omitempty"`

	Steps   map[string]map[int]engine.StepReport `json:",omitempty"`
	Sources []engine.SourceReport                `json:",omitempty"`
}

// A pulse keeps a node's key alive.
type pulse struct {
	*agent
	self     member
	revision uint64
	// rival is the last revision seen of another process's, and rivalSince when it was first seen.
	rival      uint64
	rivalSince time.Time
	battery    func() (float64, error) // may be nil
	leaving    atomic.Bool
	hurry      chan struct{} // has room for one signal
}

func newPulse(a *agent, battery func() (float64, error)) (*pulse, error) {
	const note = "identity"
	if a.engine.Note(note) == nil {
		if err := a.engine.SetNote(note, []byte(rand.Text())); err != nil {
			return nil, err
		}
	}
	self := member{Name: a.name, Identity: string(a.engine.Note(note)), Process: rand.Text(), Cores: runtime.GOMAXPROCS(0)}
	return &pulse{agent: a, self: self, battery: battery, hurry: make(chan struct{}, 1)}, nil
}

func (p *pulse) measure() {
	if used, err := cpu.Percent(0, false); err == nil && len(used) == 1 {
		p.self.Load += (used[0]/100 - p.self.Load) / 4 // so that a moment's burst moves nothing
	}
	if p.battery != nil {
		if left, err := p.battery(); err == nil {
			p.self.Battery = left
		}
	}
	p.self.Leaving, p.self.Steps, p.self.Sources = p.leaving.Load(), p.reports(), p.engine.ForeignSources()
}

// beat fails with a final error if another node has the name.
func (p *pulse) beat(ctx context.Context) (err error) {
	data, _ := json.Marshal(p.self) // its type cannot fail
	if p.revision != 0 {
		if p.revision, err = p.bus.members.Update(ctx, token(p.name), data, p.revision); err == nil {
			return nil
		}
	}
	entry, err := p.bus.members.Get(ctx, token(p.name))
	var holder member
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		p.revision, err = p.bus.members.Create(ctx, token(p.name), data)
	case err != nil:
	case json.Unmarshal(entry.Value(), &holder) != nil || holder.Identity != p.self.Identity || holder.Process != p.self.Process && !p.hasMissedABeat(entry.Revision()):
		err = final{fmt.Errorf("%w: the name %s is taken by a node that is running", ErrRefused, p.name)}
	default:
		p.revision, err = p.bus.members.Update(ctx, token(p.name), data, entry.Revision())
	}
	return err
}

func (p *pulse) hasMissedABeat(revision uint64) bool {
	if revision != p.rival {
		p.rival, p.rivalSince = revision, time.Now()
	}
	return time.Since(p.rivalSince) > 2*heartbeat
}

// claim takes the name. It waits out a holder that has just died, as one without a database has when it is restarted.
func (p *pulse) claim(ctx context.Context) error {
	p.measure()
	for began := time.Now(); ; {
		if err := p.bus.persist(ctx, patience, p.beat); !errors.Is(err, ErrRefused) || time.Since(began) > death+heartbeat || !pace.Sleep(ctx, heartbeat/4) {
			return err
		}
	}
}

// keep beats until the context ends, or another node has taken the name.
func (p *pulse) keep(ctx context.Context) error {
	for {
		select {
		case <-time.After(heartbeat):
		case <-p.hurry:
		case <-ctx.Done():
			leaving, cancel := context.WithTimeout(context.Background(), heartbeat)
			defer cancel()
			_ = p.bus.members.Delete(leaving, token(p.name), jetstream.LastRevision(p.revision)) // or else it lapses
			return nil
		}
		p.measure()
		beating, cancel := context.WithTimeout(ctx, heartbeat)
		err := p.beat(beating)
		if cancel(); errors.Is(err, ErrRefused) {
			return err
		} else if err != nil {
			slog.Debug("a heartbeat was not sent", "cause", err)
		}
	}
}
