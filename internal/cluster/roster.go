package cluster

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/placed"
)

// A roster is the members as the base has heard them, by its own clock.
type roster struct {
	mu    sync.Mutex
	heard map[string]heard
	// since is from when the base has heard its own heartbeats without a break. Only then does another's silence mean anything.
	since time.Time
}

type heard struct {
	member
	at   time.Time
	left bool
}

// A standing is a member's. One that is neither up nor down has not had the time to be heard.
type standing struct {
	member
	up, down bool
}

func (s standing) available() bool { return s.up && !s.Leaving }

func (b *Base) hear(entry jetstream.KeyValueEntry) {
	if entry == nil {
		return
	}
	name, _ := hex.DecodeString(entry.Key()) // a key that is not ours names no node
	r, now := &b.roster, time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.heard[string(name)]
	h := heard{member: before.member, at: now, left: entry.Operation() != jetstream.KeyValuePut}
	if !h.left {
		h.member = member{}
		h.left = json.Unmarshal(entry.Value(), &h.member) != nil
	}
	if r.heard[string(name)] = h; string(name) == baseName && now.Sub(before.at) > death/2+heartbeat/2 {
		r.since = now
	}
	if h.left || h.Leaving || now.Sub(before.at) > death {
		signal(b.changed)
	}
}

func (r *roster) of(name string) standing {
	r.mu.Lock()
	defer r.mu.Unlock()
	h, own := r.heard[name], r.heard[baseName]
	if name == baseName {
		return standing{member: h.member, up: true}
	}
	listening := time.Since(own.at) < death/2+heartbeat/2 && time.Since(r.since) > death
	s := standing{member: h.member, down: h.left || listening && time.Since(h.at) > death}
	s.up = !s.down && !h.at.IsZero()
	return s
}

func (s standing) state() string {
	switch {
	case s.down:
		return "down"
	case !s.up:
		return "unknown"
	case s.Leaving:
		return "leaving"
	}
	return "up"
}

// members has the standing of the base and of each node that has ever joined.
func (b *Base) members() map[string]standing {
	all := map[string]standing{}
	for _, name := range append(b.engine.Members(), baseName) {
		all[name] = b.roster.of(name)
	}
	return all
}

func (b *Base) Workers() (workers []engine.Worker) {
	records := b.records()
	for name, s := range b.members() {
		w := engine.Worker{Name: name, State: s.state(), Cores: s.Cores, Load: s.Load, Battery: s.Battery}
		for _, r := range records {
			w.Steps += len(stepsOn(r.Sites, name))
		}
		workers = append(workers, w)
	}
	slices.SortFunc(workers, func(a, b engine.Worker) int { return strings.Compare(a.Name, b.Name) })
	return workers
}

func (b *Base) Steps(key string) (steps []engine.StepReport) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.jobs[key]
	for i := 0; j != nil && j.record != nil && j.design != nil && i < len(j.record.Sites); i++ {
		s := b.roster.of(j.record.Sites[i])
		report := s.Steps[key][i]
		if !s.up {
			report = engine.StepReport{State: report.State, Late: report.Late}
		}
		report.Node, report.Label = j.record.Sites[i], j.design.Steps[i].Label
		steps = append(steps, report)
	}
	return steps
}

func (b *Base) Parts(key string) (parts []placed.Part, sites []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.jobs[key]
	if j == nil || j.record == nil || j.design == nil {
		return nil, nil
	}
	for i, step := range j.design.Steps {
		plan, err := j.design.plan(i)
		if err != nil { // the job has failed for that
			return nil, nil
		}
		parts = append(parts, placed.Part{Plan: plan, Source: step.Source, Inputs: step.Inputs, Label: step.Label})
	}
	return parts, slices.Clone(j.record.Sites)
}

func (b *Base) Source(stream string) (engine.SourceReport, bool) {
	for name, s := range b.members() {
		if i := slices.IndexFunc(s.Sources, func(r engine.SourceReport) bool { return strings.EqualFold(r.Stream, stream) }); i >= 0 {
			report := s.Sources[i]
			if !s.up {
				report.State, report.Fault = "unknown", "the node "+name+" is "+s.state()
			}
			return report, true
		}
	}
	return engine.SourceReport{}, false
}
