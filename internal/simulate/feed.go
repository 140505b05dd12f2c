package simulate

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// A feed replays a source's log: it has each row sampled on its node at its time.
type feed struct {
	*placed.Source
	step  int
	nodes []int // as first placed
	beats *algebra.Grid

	next  func() (*batch.Batch, bool)
	stop  func()
	rows  *batch.Batch // nil at the end
	row   int
	named map[string]int
}

var errStopped = errors.New("the simulation is over")

func (s *simulation) openFeeds() {
	s.start = batch.EndOfTime
	for i, step := range s.plan.Steps {
		if step.Source == nil {
			continue
		}
		f := &feed{Source: step.Source, step: i, nodes: step.Nodes, beats: s.gridOf(step.Beat), named: map[string]int{}}
		f.next, f.stop = iter.Pull(func(yield func(*batch.Batch) bool) {
			if err := s.Read(f.Log, func(b *batch.Batch) error {
				if !yield(b) {
					return errStopped
				}
				return nil
			}); !errors.Is(err, errStopped) {
				s.fail(err)
			}
		})
		if f.rows, _ = f.next(); f.rows != nil && f.Log.Timed {
			s.start = min(s.start, f.rows.Time[0])
		}
		s.feeds = append(s.feeds, f)
	}
	if s.start == batch.EndOfTime {
		s.start = 0
	}
	s.now, s.lastSample = s.start, s.start
	for _, f := range s.feeds {
		s.at(s.start, func() { s.sample(f, false) })
	}
}

func (s *simulation) gridOf(beat *algebra.Window) *algebra.Grid {
	if beat == nil {
		return nil
	}
	grid, err := algebra.NewGrid(beat.Slide, beat.Zone)
	s.fail(err)
	return grid
}

func (s *simulation) closeFeeds() {
	for _, f := range s.feeds {
		f.stop()
	}
}

// sample gives each node its rows of this instant. On a beat, the others see from their clocks that they have none.
func (s *simulation) sample(f *feed, beat bool) {
	var nodes []int
	for f.rows != nil && s.err == nil && (!f.Log.Timed || f.rows.Time[f.row] == s.now) {
		node := s.nodeOf(f)
		if r := s.runners[s.key(placed.Instance{Step: f.step, Node: node})]; r == nil || !s.alive(node) {
			s.lost.readings++
		} else {
			if r.rows.N == 0 {
				nodes = append(nodes, node)
			}
			r.rows.AppendRange(f.rows, f.row, f.row+1)
		}
		if s.lastSample < s.now {
			s.instants, s.lastSample = s.instants+1, s.now
		}
		if f.row++; f.row == f.rows.N {
			f.rows, _ = f.next()
			f.row = 0
		}
	}
	mark := s.now + 1
	if f.rows == nil {
		mark = batch.EndOfTime
	}
	if beat || f.rows == nil {
		nodes = f.nodes
	}
	for _, node := range nodes {
		if r := s.runners[s.key(placed.Instance{Step: f.step, Node: node})]; r != nil && (r.rows.N > 0 || s.alive(node)) {
			s.compute(r, r.rows.N)
			r.mark = mark
			s.flush(r)
		}
	}
	if f.rows != nil {
		s.scheduleSample(f)
	}
}

// mostBeats bounds those that all of a source's nodes make between two of its rows.
const mostBeats = 20_000_000

func (s *simulation) scheduleSample(f *feed) {
	t, beat := f.rows.Time[f.row], false
	// The base has no radio to spend on telling the time.
	if f.beats != nil && !slices.Equal(f.nodes, []int{network.Base}) {
		k := f.beats.Index(s.now) + 1
		if beats := float64(f.beats.Index(t)) - float64(k); beats*float64(len(f.nodes)) > mostBeats {
			s.fail(fmt.Errorf("%s has no rows until %s, and its nodes would tell the time more than %d times before then\n"+
				"hint: simulate a stretch without such a gap, or use longer windows or a longer heartbeat", f.Name, literal.AppendTime(nil, t, time.UTC), mostBeats))
		}
		t, beat = min(t, f.beats.At(k)), f.beats.At(k) <= t
	}
	s.at(t, func() { s.sample(f, beat) })
}

func (s *simulation) nodeOf(f *feed) int {
	if !f.ByNode {
		return f.nodes[0]
	}
	names := f.rows.Cols[len(f.rows.Cols)-1]
	node, known := f.named[names.View(f.row)]
	if known {
		return node
	}
	name := names.Value(f.row)
	if node, known = s.plan.Router.Find(name.Bytes); known && slices.Contains(f.nodes, node) {
		f.named[name.Bytes] = node
	} else {
		s.fail(fmt.Errorf("a row of %s starts at the node %s, which has no route to the base\nhint: every row needs a node of the network in its node_column", f.Name, literal.SQL(name)))
	}
	return node
}
