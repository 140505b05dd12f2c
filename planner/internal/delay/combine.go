package delay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/moteql/moteql/internal/algebra"
)

// A side is an input of a join or a merge, as far as it has come.
type side struct {
	*trace
	// newest is the index of its latest row or firing, or -1 if it has none to offer.
	newest int
	// life is how long a row can find a partner, or 0 if it can until another takes its place.
	life int64
	// once says that a row is used up by the first result.
	once bool
}

func (a *analysis) sideOf(n *algebra.Node, k int) side {
	input := n.Inputs[k]
	join, joins := n.Op.(*algebra.Join)
	s := side{trace: a.input(input, n), newest: -1, once: !joins || input.Periodic}
	for input.Relation && input.RowByRow() {
		input = input.Input()
	}
	if w, ok := input.Op.(*algebra.Window); ok && w.Kind == algebra.RangeWindow {
		s.life = w.Size.Nanos()
	} else if joins && (input.Instant || k == 0 && join.Method == algebra.AsOfJoin) {
		s.life = 1
	}
	return s
}

func (s *side) offers(now int64) bool {
	return s.newest >= 0 && (s.life == 0 || now-s.rows[s.newest].time < s.life)
}

// entered returns the oldest sample behind the rows that a firing brought.
func (s *side) entered(firing int) int64 {
	if s.shown == nil {
		return s.rows[firing].caused
	}
	return s.shown[firing][0].caused
}

// oldest returns the oldest sample behind the rows that are still there.
func (s *side) oldest(now int64) int64 {
	if s.life <= 1 {
		return s.rows[s.newest].caused
	}
	return s.entered(sort.Search(s.newest, func(i int) bool { return now-s.rows[i].time < s.life }))
}

// interleaves reports whether an operator is traced as giving each row of each input.
func interleaves(n *algebra.Node) bool {
	switch n.Op.(type) {
	case *algebra.Union, *algebra.Transform:
		return true
	}
	return false
}

// combine traces an operator with several inputs.
func (a *analysis) combine(n *algebra.Node) *trace {
	type arrival struct {
		row
		side, index int
	}
	var all []arrival
	out, sides := &trace{}, make([]side, len(n.Inputs))
	for k := range sides {
		sides[k] = a.sideOf(n, k)
		for i, r := range sides[k].rows {
			all = append(all, arrival{r, k, i})
		}
		out.lag = max(out.lag, sides[k].lag)
	}
	slices.SortStableFunc(all, func(x, y arrival) int { return cmp.Compare(x.time, y.time) })
	unites := interleaves(n)
	for i, now := range all {
		sides[now.side].newest = now.index
		switch {
		case unites:
			out.rows = append(out.rows, now.row)
		case i+1 < len(all) && all[i+1].time == now.time:
		case !slices.ContainsFunc(sides, func(s side) bool { return !s.offers(now.time) }):
			out.pair(now.row, sides, n.Relation)
		}
	}
	return out
}

// pair adds the firing of an instant at which every side has rows. A new pair has a new row
// of one side and any of the other, whereas an aggregate sees the oldest of both.
func (t *trace) pair(now row, sides []side, relation bool) {
	fresh, arrived := now, 0
	for _, s := range sides {
		if s.rows[s.newest].time == now.time {
			arrived++
		}
	}
	fresh.caused, now.caused = now.time, now.time
	for k := range sides {
		s := &sides[k]
		newest, oldest := s.rows[s.newest], s.oldest(now.time)
		now.caused, now.ready = min(now.caused, oldest), max(now.ready, newest.ready)
		if arrived == 1 && newest.time == now.time {
			oldest = s.entered(s.newest)
		}
		if fresh.caused = min(fresh.caused, oldest); s.once {
			s.newest = -1
		}
	}
	if t.rows = append(t.rows, now); relation {
		t.shown, t.held = append(t.shown, []row{fresh}), append(t.held, []row{now})
	}
}
