package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/pace"
)

const baseName = network.BaseName

// Base is the engine.Cluster of the node that takes the statements. Only it places steps.
type Base struct {
	bus    *bus
	engine *engine.Engine
	pulse  *pulse
	roster roster

	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*job
	// installed has the keys that this process has installed and not removed.
	installed sync.Map
	// placing is held while jobs are placed again.
	placing sync.Mutex
	changed chan struct{} // has room for one signal
}

// A job is what the base knows of one. All of it is under the base's lock.
type job struct {
	record *record
	design *design // nil until it is needed
	// failed is closed once the record has a failure, or is gone.
	failed chan struct{}
	// released is the result's first sequence that is still needed, and purged has that of each step that JetStream has been told, for tidy alone.
	released uint64
	purged   map[int]uint64
}

// NewBase connects, and makes sure that NATS has what the cluster needs.
func NewBase(ctx context.Context, access Access) (*Base, error) {
	b, err := dial(access, baseName)
	if err != nil {
		return nil, err
	}
	// A cluster of NATS servers may still be choosing its leader.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if err := b.persist(ctx, patience, b.provide); err != nil {
		b.conn.Close()
		return nil, fmt.Errorf("NATS cannot keep the cluster's data: %w\nhint: it needs JetStream, and if it is a cluster, three servers", err)
	}
	base := &Base{bus: b, jobs: map[string]*job{}, changed: make(chan struct{}, 1), roster: roster{heard: map[string]heard{}}}
	base.life, base.end = context.WithCancel(context.Background())
	return base, nil
}

// Attach implements engine.Cluster, as do the other exported methods.
func (b *Base) Attach(e *engine.Engine) (err error) {
	a := newAgent(b.bus, e, baseName, "")
	b.engine, a.seen = e, b.see
	if b.pulse, err = newPulse(a, nil); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(b.life, 4*death)
	defer cancel()
	if err = b.pulse.claim(ctx); errors.Is(err, ErrRefused) {
		return errors.New("another base is running on this NATS\nhint: give each cluster a NATS server or account of its own")
	} else if err != nil {
		return err
	}
	b.working.Go(func() { a.follow(b.life) })
	b.working.Go(func() { b.bus.watch(b.life, b.bus.members, b.hear) })
	b.working.Go(func() {
		if err := b.pulse.keep(b.life); err != nil {
			slog.Error("another base has started on this NATS, and this one places nothing more")
			b.end()
		}
	})
	b.working.Go(b.coordinate)
	return a.obey(b.life, b.admit)
}

func (b *Base) Close() {
	if b.pulse != nil {
		b.pulse.stop(b.end)
		b.pulse = nil
	}
	b.end()
	b.working.Wait()
	b.bus.conn.Close()
}

func (b *Base) admit(c command) error {
	name := strings.ToLower(c.Name)
	switch {
	case c.Version != Version:
		return fmt.Errorf("it speaks version %s, and the base %s\nhint: run the same release on all nodes", c.Version, Version)
	case name == baseName || name == "":
		return fmt.Errorf("a worker cannot be called %q", c.Name)
	}
	err := b.engine.Admit(c.Name, c.Type)
	for began := time.Now(); err == nil && c.Beating && !b.roster.of(name).up && time.Since(began) < death; {
		pace.Sleep(b.life, 5*time.Millisecond)
	}
	return err
}

func (b *Base) see(key string, r *record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.jobOf(key)
	if j.record = r; r == nil {
		delete(b.jobs, key)
	}
	if r == nil || r.Failure != "" {
		select {
		case <-j.failed:
		default:
			close(j.failed)
		}
	}
	signal(b.changed)
}

// jobOf is for a caller that holds the lock.
func (b *Base) jobOf(key string) *job {
	if b.jobs[key] == nil {
		b.jobs[key] = &job{failed: make(chan struct{}), purged: map[int]uint64{}}
	}
	return b.jobs[key]
}

func (b *Base) designOf(ctx context.Context, key string) (d *design, err error) {
	b.mu.Lock()
	if j := b.jobs[key]; j != nil {
		d = j.design
	}
	if b.mu.Unlock(); d != nil {
		return d, nil
	} else if d, err = get[*design](ctx, b.bus, key); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if j := b.jobs[key]; j != nil {
		j.design = d
	}
	return d, nil
}

// records returns the latest of each job.
func (b *Base) records() map[string]*record {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := map[string]*record{}
	for key, j := range b.jobs {
		if j.record != nil {
			all[key] = j.record
		}
	}
	return all
}
