package simulate

import (
	"fmt"
	"math"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

type node struct {
	placed.Use
	busy  int64 // how long after the start its radio is free
	down  bool
	lived float64 // seconds, once it is down; until then, up to its last spending
}

type losses struct {
	readings, rows int64
	warnings       []string
}

func (s *simulation) seconds() float64 { return float64(uint64(s.now-s.start)) / 1e9 }

// alive also finds out that idling has emptied a battery since the node last did anything.
func (s *simulation) alive(i int) bool {
	n, model := &s.nodes[i], &s.net.Nodes[i]
	if n.down || model.Battery == 0 {
		return !n.down
	}
	if left := model.Battery - n.RadioJoules - n.CPUJoules; left <= model.Type.IdleWatts*s.seconds() {
		if n.down, s.dying = true, append(s.dying, i); left > 0 {
			n.lived = max(n.lived, left/model.Type.IdleWatts)
		}
	}
	return !n.down
}

func (s *simulation) spend(i int, account *float64, joules float64) {
	if !s.nodes[i].down {
		*account, s.nodes[i].lived = *account+joules, s.seconds()
	}
}

func (s *simulation) compute(r *runner, rows int) {
	s.spend(r.node, &s.nodes[r.node].CPUJoules, float64(rows)*r.Cycles*s.net.Nodes[r.node].Type.CycleJoules)
}

const listedDeaths = 10

func (s *simulation) down() (down []bool, count int) {
	down = make([]bool, len(s.nodes))
	for i, n := range s.nodes {
		if down[i] = n.down; n.down {
			count++
		}
	}
	return down, count
}

// bury deals with the nodes that have gone down. What they held is lost, and nobody waits for them.
func (s *simulation) bury() {
	for len(s.dying) > 0 && s.err == nil {
		down, count := s.down()
		for k, i := range s.dying {
			if count-len(s.dying)+k < listedDeaths {
				when := literal.AppendTime(nil, s.start+int64(s.nodes[i].lived)*1e9, time.UTC)
				s.warn("the battery of the node %s ran out at %s, and what its operators held is lost", s.net.Nodes[i].Name, when)
			}
		}
		s.dying = nil
		before := s.runners
		s.replace(down)
		for _, key := range sortedInstances(before) {
			if r := before[key]; down[r.node] && !r.dead {
				s.kill(r)
			}
		}
	}
}

func (s *simulation) warn(format string, args ...any) {
	s.lost.warnings = append(s.lost.warnings, fmt.Sprintf(format, args...))
}

func (s *simulation) replace(down []bool) {
	if s.Replace == nil {
		return
	}
	plan, err := s.Replace(s.plan, down)
	if s.fail(s.ctx.Err()); err != nil {
		s.warn("the query could not be placed again, and ran on as it was: %v", err)
		s.Replace = nil
		return
	}
	s.plan = plan
	s.wire()
}

func (s *simulation) kill(r *runner) {
	r.dead, r.mark, r.flushed = true, batch.EndOfTime, batch.EndOfTime
	for _, c := range r.channels {
		s.lost.rows += rowsOf(c.rows)
		c.rows, c.waiting = nil, false
		for _, l := range c.lanes {
			s.arrive(l.issue(message{mark: batch.EndOfTime}))
		}
	}
}

// move takes a runner to another node. Its state is sent there, if its node is still up and has a route.
func (s *simulation) move(r *runner, to int) {
	tree, from := s.plan.Router.To(to), r.node
	if r.node = to; s.nodes[from].down || !tree.Reaches(from) {
		s.warn("a step started again without its state on the node %s", s.net.Nodes[to].Name)
		s.restart(r)
		return
	}
	for link := range tree.Route(from) {
		s.transmit(link, int(min(r.State, float64(r.operators.Size()))))
	}
}

func (s *simulation) outcome() *Outcome {
	o := &Outcome{Plan: s.plan}
	if s.now = s.lastSample; s.instants > 0 {
		// The last instant lasts as long as the others.
		o.Seconds = s.seconds() * float64(s.instants+1) / float64(s.instants)
	}
	for i := range s.nodes {
		s.alive(i)
	}
	s.Replace = nil
	s.bury()
	for i, n := range s.nodes {
		model, lifetime := &s.net.Nodes[i], math.Inf(1)
		if n.IdleJoules = model.Type.IdleWatts * o.Seconds; n.down {
			n.IdleJoules, lifetime = model.Type.IdleWatts*n.lived, n.lived
		} else if model.Battery > 0 && o.Seconds > 0 {
			lifetime = model.Battery / n.Joules() * o.Seconds
		}
		o.Use, o.Lifetimes = append(o.Use, n.Use), append(o.Lifetimes, lifetime)
	}
	var count int
	if o.Down, count = s.down(); count > listedDeaths {
		s.warn("%d batteries ran out in all; system.simulation tells when", count)
	}
	if s.lost.readings > 0 {
		s.warn("readings that were never taken, as their nodes were down or cut off: %d", s.lost.readings)
	}
	if s.lost.rows > 0 {
		s.warn("rows and partial states that were lost on the way: %d", s.lost.rows)
	}
	s.checkMemory()
	o.Warnings = s.lost.warnings
	return o
}
