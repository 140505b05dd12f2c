package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/pace"
)

// deployTime is how long a statement waits for NATS.
const deployTime = 15 * time.Second

func (b *Base) Install(ctx context.Context, key string, job engine.Job) error {
	var r *record
	b.installed.Store(key, true)
	brief, cancel := context.WithTimeout(ctx, deployTime)
	defer cancel()
	err := b.bus.persist(brief, patience, func(ctx context.Context) (err error) {
		r, _, err = b.bus.record(ctx, key)
		return err
	})
	if errors.Is(err, errGone) {
		r, err = b.create(ctx, key, job)
	}
	if err != nil || r.Started {
		return err
	}
	_, err = b.askAll(ctx, r.Sites, func(node string) command { return command{Verb: "install", Key: key, Steps: stepsOn(r.Sites, node)} })
	return err
}

// create places a job, and gives NATS all that its nodes need.
func (b *Base) create(ctx context.Context, key string, job engine.Job) (*record, error) {
	b.placing.Lock()
	defer b.placing.Unlock()
	parts, sites, err := b.newSchedule().first(ctx, job)
	if err != nil {
		return nil, err
	}
	d, r := &design{Job: job}, &record{Sites: sites, Epochs: map[string]int{}, Saved: make([]checkpoint, len(sites))}
	for i, part := range parts {
		plan, err := algebra.Marshal(part.Plan)
		if err != nil {
			return nil, err
		}
		d.Steps, r.Epochs[sites[i]] = append(d.Steps, stepDesign{plan, part.Source, part.Inputs, part.Label, algebra.ModulesOf(part.Plan)}), 1
	}
	ctx, cancel := context.WithTimeout(ctx, deployTime)
	defer cancel()
	// The record comes first, since it is by that that what follows is found and removed.
	data, _ := json.Marshal(r) // its type cannot fail
	err = b.bus.persist(ctx, patience, func(ctx context.Context) error {
		if _, err := b.bus.jobs.Put(ctx, key, data); err != nil {
			return err
		}
		_, err := b.bus.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: streamOf(key), Subjects: []string{"moteql.rows." + key + ".*"}, Replicas: b.bus.replicas()})
		return err
	})
	if err = errors.Join(err, put(ctx, b.bus, key, d), b.putModules(ctx, d)); err != nil {
		return nil, fmt.Errorf("NATS has not taken the query: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.jobOf(key)
	if j.design = d; j.record == nil {
		j.record = r
	}
	return r, nil
}

func (b *Base) putModules(ctx context.Context, d *design) error {
	for _, s := range d.Steps {
		for _, hash := range s.Modules {
			if _, err := b.bus.objects.GetInfo(ctx, hash); err == nil {
				continue
			} else if code, ok := b.engine.Module(hash); !ok {
				return errors.New("one of its transformers has been dropped")
			} else if err := put(ctx, b.bus, hash, code); err != nil {
				return err
			}
		}
	}
	return nil
}

// askAll gives some nodes a command each, at once.
func (b *Base) askAll(ctx context.Context, nodes []string, commandFor func(node string) command) (warnings []string, err error) {
	nodes = distinct(nodes)
	answers, errs := make([]answer, len(nodes)), make([]error, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() { answers[i], errs[i] = b.ask(ctx, node, commandFor(node)) })
	}
	asking.Wait()
	for i, a := range answers {
		for _, warning := range a.Warnings {
			warnings = append(warnings, "on the node "+nodes[i]+": "+strings.TrimPrefix(warning, "base."))
		}
	}
	return warnings, errors.Join(errs...)
}

// ask does not wait on for a node that has gone down.
func (b *Base) ask(ctx context.Context, node string, c command) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for pace.Sleep(ctx, heartbeat/4) && !b.roster.of(node).down {
		}
		cancel()
	}()
	a, err := b.bus.ask(ctx, node, c)
	if err != nil && !errors.Is(err, errNoAnswer) {
		err = fmt.Errorf("on the node %s: %w", node, err)
	}
	return a, err
}

func (b *Base) Start(ctx context.Context, key string) ([]string, error) {
	d, err := b.designOf(ctx, key)
	if err != nil {
		return nil, err
	}
	brief, cancel := context.WithTimeout(ctx, deployTime)
	defer cancel()
	r, err := b.bus.change(brief, key, func(r *record) error {
		r.Started = true
		return nil
	})
	var reading []string
	for i := 0; err == nil && d.Live && i < len(d.Steps); i++ {
		if d.Steps[i].Source {
			reading = append(reading, r.Sites[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return b.askAll(ctx, reading, func(string) command { return command{Verb: "begin", Key: key} })
}

func (b *Base) Read(ctx context.Context, key string, from engine.Offset, use func(engine.Delivery) error) (warnings []string, err error) {
	var d *design
	if err := b.bus.persist(ctx, transfer, func(ctx context.Context) (err error) {
		if _, _, err = b.bus.record(ctx, key); err == nil {
			d, err = b.designOf(ctx, key)
		}
		return err
	}); err != nil {
		return nil, err
	}
	plan, err := d.plan(len(d.Steps) - 1)
	if err != nil {
		return nil, &engine.Failure{Message: err.Error()}
	}
	b.mu.Lock()
	j := b.jobOf(key)
	j.design = d
	b.mu.Unlock()
	reading, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-j.failed:
			stop()
		case <-reading.Done():
		}
	}()
	// Frames that are waiting are put together, as each delivery costs the base a write.
	g, next, ended := gate{from}, engine.Delivery{Rows: batch.New(plan.Schema.Types()), Mark: batch.NoTime}, errors.New("ended")
	err = (&receiver{bus: b.bus, key: key, step: len(d.Steps) - 1, of: plan, next: from.Sequence}).receive(reading, func(a arrival) error {
		rows, err := g.pass(a.First, a.rows)
		if rows != nil {
			next.Rows.Append(rows)
		}
		g.Sequence, next.Mark = a.resume, max(next.Mark, a.Mark)
		if err != nil || a.more && usedBytes(next.Rows) < 4*frameBytes && next.Mark != batch.EndOfTime {
			return err
		}
		next.Next = g.Offset
		if err = use(next); err == nil && next.Mark == batch.EndOfTime {
			return ended
		}
		next.Rows.Reset()
		return err
	})
	if _, failed := errors.AsType[relayed](err); failed && next.Rows.N > 0 {
		next.Next = g.Offset
		err = cmp.Or(use(next), err)
	}
	if errors.Is(err, ended) {
		asking, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if r, _, err := b.bus.record(asking, key); err == nil {
			warnings = r.Warnings
		}
		return warnings, nil
	} else if ctx.Err() != nil || reading.Err() == nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if j.record == nil {
		return nil, errGone
	}
	return nil, &engine.Failure{Message: j.record.Failure}
}

func (b *Base) Release(key string, before engine.Offset) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if j := b.jobs[key]; j != nil {
		j.released = before.Sequence
	}
}

// Remove leaves what it cannot remove now to the coordinator, which finds that nothing wants it.
func (b *Base) Remove(key string) {
	defer b.installed.Delete(key)
	ctx, cancel := context.WithTimeout(b.life, patience)
	defer cancel()
	_, err := b.bus.change(ctx, key, func(r *record) error {
		r.Failure = "it is being removed"
		return nil
	})
	if errors.Is(err, errGone) {
		return
	} else if err == nil {
		err = b.bus.js.DeleteStream(ctx, streamOf(key))
	}
	if err == nil || errors.Is(err, jetstream.ErrStreamNotFound) {
		var objects []*jetstream.ObjectInfo
		if objects, err = b.bus.objects.List(ctx); errors.Is(err, jetstream.ErrNoObjectsFound) {
			err = nil
		}
		for _, o := range slices.DeleteFunc(objects, func(o *jetstream.ObjectInfo) bool { return !strings.HasPrefix(o.Name, key) }) {
			b.bus.discard(o.Name)
		}
	}
	if err == nil {
		err = b.bus.jobs.Purge(ctx, key)
	}
	if err != nil {
		slog.Debug("a job is not yet removed", "job", key, "cause", err)
	}
}

func (b *Base) Infer(ctx context.Context, node string, source *algebra.Source) ([]algebra.SourceColumn, error) {
	a, err := b.ask(ctx, strings.ToLower(node), command{Verb: "infer", Source: source})
	return a.Columns, err
}
