// Package simulate runs a placed plan over a model of its network. Every instance
// of a step is the real operators with a state of its own. The clock is the event
// time of the sources' rows, and a seed decides which transmissions are lost.
package simulate

import (
	"container/heap"
	"context"
	"math/rand/v2"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// Config is what a run depends on besides its plan.
type Config struct {
	Seed    uint64
	Retries int // for each packet on each link; negative for no limit
	Curfew  time.Duration

	BatchRows   int
	MemoryLimit int64 // for each instance
	// Read runs a source's log.
	Read func(log *algebra.Node, emit func(*batch.Batch) error) error
	// Replace, unless nil, places the plan again when a battery runs out.
	Replace func(old *placed.Plan, down []bool) (*placed.Plan, error)
}

// Outcome is what a run used and lost.
type Outcome struct {
	// Plan is the last one.
	Plan *placed.Plan
	Use  []placed.Use // by node, in all
	// Lifetimes has the seconds that each battery lasted, or would at this rate. It is +Inf on the mains.
	Lifetimes []float64
	Down      []bool
	// Seconds is the time that the sources' rows cover.
	Seconds  float64
	Warnings []string
}

type simulation struct {
	Config
	ctx  context.Context
	plan *placed.Plan
	net  *network.Network
	dice *rand.Rand
	emit func(*batch.Batch) error
	err  error // the first

	start, now int64
	events     queue[event]
	scheduled  int64
	instants   int64 // at which anything was sampled
	lastSample int64

	nodes   []node
	dying   []int
	runners map[placed.Instance]*runner
	result  *runner
	feeds   []*feed
	lost    losses
}

type event struct {
	at, number int64
	do         func()
}

// Run gives emit the rows that reach the base.
func Run(ctx context.Context, plan *placed.Plan, config Config, emit func(*batch.Batch) error) (*Outcome, error) {
	s := &simulation{
		Config: config, ctx: ctx, plan: plan, net: plan.Router.Network, dice: rand.New(rand.NewPCG(config.Seed, 0)), emit: emit,
		nodes: make([]node, len(plan.Router.Nodes)), runners: map[placed.Instance]*runner{},
		events: queue[event]{less: func(a, b event) bool { return a.at < b.at || a.at == b.at && a.number < b.number }},
	}
	defer s.closeFeeds()
	s.openFeeds()
	s.wire()
	// A result may end early because all its senders are down, and then what others still send is to be counted as lost.
	for turn := 0; s.err == nil && s.events.Len() > 0 && (!s.result.ended() || len(s.lost.warnings) > 0); turn++ {
		next := heap.Pop(&s.events).(event)
		s.now = next.at
		if next.do(); turn%1024 == 0 {
			s.fail(ctx.Err())
		}
		s.bury()
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.outcome(), nil
}

func (s *simulation) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *simulation) at(t int64, do func()) {
	s.scheduled++
	heap.Push(&s.events, event{t, s.scheduled, do})
}

// A queue is a heap.Interface.
type queue[T any] struct {
	items []T
	less  func(a, b T) bool
	moved func(item T, to int) // may be nil
}

func (q *queue[T]) Len() int { return len(q.items) }

func (q *queue[T]) Less(i, j int) bool { return q.less(q.items[i], q.items[j]) }

func (q *queue[T]) Swap(i, j int) {
	if q.items[i], q.items[j] = q.items[j], q.items[i]; q.moved != nil {
		q.moved(q.items[i], i)
		q.moved(q.items[j], j)
	}
}

func (q *queue[T]) Push(x any) {
	if q.items = append(q.items, x.(T)); q.moved != nil {
		q.moved(x.(T), len(q.items)-1)
	}
}

func (q *queue[T]) Pop() any {
	var zero T
	n := len(q.items) - 1
	last := q.items[n]
	q.items[n], q.items = zero, q.items[:n]
	return last
}
