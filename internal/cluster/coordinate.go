package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/pace"
)

const (
	// period is how often jobs are placed again with no other cause.
	period = time.Minute
	// overload is the share of a machine's time from which that is a cause.
	overload = 0.9
)

// coordinate places the jobs again whenever the members' standing changes, and keeps JetStream tidy.
func (b *Base) coordinate() {
	select {
	case <-b.engine.Resumed:
	case <-b.life.Done():
		return
	}
	b.working.Go(b.tidy)
	for last, placed := "", time.Now(); b.life.Err() == nil; {
		now, jobs := b.outline(), b.records()
		stranded := slices.ContainsFunc(slices.Collect(maps.Values(jobs)), func(r *record) bool { return r.Next != nil })
		if now != "" && (now != last || stranded || time.Since(placed) > period) {
			if _, err := b.Rebalance(b.life); err == nil {
				last, placed = now, time.Now()
			} else if b.life.Err() == nil {
				slog.Warn("cannot place the jobs again, and goes on trying", "cause", err)
				pace.Sleep(b.life, heartbeat)
			}
		}
		select {
		case <-b.changed:
		case <-time.After(heartbeat / 4):
		case <-b.life.Done():
		}
	}
}

// outline changes when a node joins, leaves, becomes overloaded, or has used a quarter of what its battery had. It is "" while any has yet to be heard.
func (b *Base) outline() (text string) {
	members := b.members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		m := members[name]
		if !m.up && !m.down {
			return ""
		}
		text += fmt.Sprintln(name, m.state(), m.Load > overload, math.Floor(math.Log(m.Battery)/math.Log(0.75)))
	}
	return text
}

// Rebalance gives the jobs of the highest priority the first choice of nodes.
func (b *Base) Rebalance(ctx context.Context) (moves []engine.Move, err error) {
	if b.outline() == "" {
		return nil, errors.New("the base has only just started or connected, and has not heard from all nodes yet")
	}
	b.placing.Lock()
	defer b.placing.Unlock()
	s, records, designs := b.newSchedule(), b.records(), map[string]*design{}
	clear(s.booked)
	for key, r := range records {
		if r.Started && r.Failure == "" {
			if designs[key], err = b.designOf(ctx, key); err != nil {
				return nil, err
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(designs), func(x, y string) int {
		return cmp.Or(cmp.Compare(designs[y].Priority, designs[x].Priority), cmp.Compare(x, y))
	}) {
		own, fault := s.replace(ctx, key, designs[key], records[key])
		if moves = append(moves, own...); !errors.Is(fault, errGone) {
			err = errors.Join(err, fault)
		}
	}
	return moves, err
}

func (s *schedule) replace(ctx context.Context, key string, d *design, r *record) (moves []engine.Move, err error) {
	if !d.Live {
		if i := slices.IndexFunc(r.Sites, func(site string) bool { return s.members[site].down }); i >= 0 {
			return nil, s.bus.fail(ctx, key, "the node "+r.Sites[i]+" has gone down")
		}
		return nil, nil
	}
	sites := r.Next // of a move that the base did not live to finish
	if sites == nil {
		if _, sites, err = s.place(ctx, d.Job, key, r); err != nil {
			if slices.ContainsFunc(r.Sites, func(site string) bool { return !s.members[site].available() }) {
				slog.Warn("a job has no other place, and waits for its node", "job", key, "cause", err)
			}
			return nil, ctx.Err()
		}
	}
	sites = slices.Clone(sites)
	gains := map[string][]int{}
	for i, from := range r.Sites {
		if d.Steps[i].Source || !s.members[from].available() && d.tied(i, r.Sites) && r.Next == nil {
			sites[i] = from
		} else if sites[i] != from {
			gains[sites[i]], moves = append(gains[sites[i]], i), append(moves, engine.Move{Key: key, Step: i, Label: d.Steps[i].Label, From: from, To: sites[i]})
		}
	}
	if r.Next == nil && moves == nil {
		return nil, nil
	} else if r.Next == nil {
		// The new nodes get ready while the old ones still run.
		if _, err := s.askAll(ctx, slices.Collect(maps.Keys(gains)), func(node string) command { return command{Verb: "install", Key: key, Steps: gains[node]} }); err != nil {
			return nil, err
		}
	}
	if err := s.move(ctx, key, sites); err != nil {
		return nil, err
	}
	for _, m := range moves {
		slog.Info("a step has moved", "job", key, "step", m.Step+1, "operators", m.Label, "from", m.From, "to", m.To)
	}
	return moves, nil
}

// handOverTime is how long a move waits for checkpoints. Without them the steps go on from their last ones, which only takes longer.
const handOverTime = 5 * time.Second

func (b *Base) move(ctx context.Context, key string, sites []string) error {
	ctx, cancel := context.WithTimeout(ctx, handOverTime+deployTime)
	defer cancel()
	r, err := b.bus.change(ctx, key, func(r *record) error {
		r.Next = sites
		return nil
	})
	busy := func(node string) bool {
		return r.changes(node) && !slices.Contains(r.Stopped, node) && !b.roster.of(node).down
	}
	for began := time.Now(); err == nil && r.Failure == "" && slices.ContainsFunc(r.Sites, busy) && time.Since(began) < handOverTime && pace.Sleep(ctx, 2*time.Millisecond); {
		b.mu.Lock()
		if j := b.jobs[key]; j != nil && j.record != nil && j.record.Next != nil {
			r = j.record
		}
		b.mu.Unlock()
	}
	if err != nil {
		return err
	}
	r, err = b.bus.change(ctx, key, func(r *record) error {
		if r.Next == nil {
			return errUnchanged
		}
		// A node that has stopped for its own reasons meanwhile must start again too.
		for _, node := range distinct(r.Sites, r.Next) {
			if r.changes(node) || slices.Contains(r.Stopped, node) {
				r.Epochs[node]++
			}
		}
		r.Sites, r.Next, r.Stopped = r.Next, nil, nil
		return nil
	})
	// The next placement must not go by an older record.
	for err == nil && pace.Sleep(ctx, time.Millisecond) {
		if now := b.records()[key]; now == nil || now.Next == nil && maps.Equal(now.Epochs, r.Epochs) {
			break
		}
	}
	return err
}

// tidy deletes the rows that no checkpoint needs, and the jobs that nothing reads.
func (b *Base) tidy() {
	for round := 0; pace.Sleep(b.life, heartbeat); round++ {
		records, wanted := b.records(), b.engine.Jobs()
		for key, r := range records {
			if _, own := b.installed.Load(key); !own && !wanted[key] {
				b.Remove(key)
			} else if d, err := b.designOf(b.life, key); err == nil && r.Started {
				b.purge(key, d, r)
			}
		}
		if round%60 == 59 {
			b.discardModules()
		}
		if round%600 == 599 {
			ctx, cancel := context.WithTimeout(b.life, patience)
			_ = b.bus.jobs.PurgeDeletes(ctx) // or else the next time
			cancel()
		}
	}
}

// discardModules deletes those that no job has.
func (b *Base) discardModules() {
	b.placing.Lock()
	defer b.placing.Unlock()
	ctx, cancel := context.WithTimeout(b.life, patience)
	defer cancel()
	var used []string
	for key := range b.records() {
		d, err := b.designOf(ctx, key)
		if err != nil {
			return
		}
		for _, s := range d.Steps {
			used = append(used, s.Modules...)
		}
	}
	objects, _ := b.bus.objects.List(ctx) // or else the next time
	for _, o := range objects {
		if len(o.Name) == 2*sha256.Size && !slices.Contains(used, o.Name) {
			b.bus.discard(o.Name)
		}
	}
}

func (b *Base) purge(key string, d *design, r *record) {
	b.mu.Lock()
	j := b.jobOf(key)
	needed := map[int]uint64{len(d.Steps) - 1: j.released}
	b.mu.Unlock()
	for reader, s := range d.Steps {
		for input, from := range s.Inputs {
			var at engine.Offset
			if saved := r.Saved[reader].Inputs; saved != nil {
				at = saved[input]
			}
			// A reader on the same node needs nothing of JetStream once it has caught up.
			if old, known := needed[from]; (r.Sites[reader] != r.Sites[from] || at.Rows < r.Saved[from].Rows) && (!known || at.Sequence < old) {
				needed[from] = at.Sequence
			}
		}
	}
	ctx, cancel := context.WithTimeout(b.life, patience)
	defer cancel()
	for step, sequence := range needed {
		if sequence <= max(j.purged[step], 1) {
			continue
		}
		stream, err := b.bus.js.Stream(ctx, streamOf(key))
		if err == nil && stream.Purge(ctx, jetstream.WithPurgeSubject(subjectOf(key, step)), jetstream.WithPurgeSequence(sequence)) == nil {
			j.purged[step] = sequence
		}
	}
}
