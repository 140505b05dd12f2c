package relate

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/fold"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// aggregate groups a relation. The rows that one pane has of one group are a
// part, which has a slot of the fold. A part takes rows until a firing sees it,
// then joins its group, and leaves with its pane.
type aggregate struct {
	out    flow.Out
	spec   *algebra.Aggregate
	scoped bool
	timed  bool
	// always says that the one group has a row even while it is empty.
	always bool
	keys   *flow.Exprs
	fold   *fold.Fold
	aggregateState

	keyCols []*batch.Vector
	scopeOf batch.Vector
	ids     []int32
	slots   []int32 // of the rows that the fold has yet to take
	taken   int     // rows of the batch that it has taken
	touched []int32
	results []int32 // the group of each output row
	rows    *batch.Batch
}

type aggregateState struct {
	Keys   state.Keys // under a scoped window, the scope comes last
	Groups []group
	Parts  []part  // by slot
	Panes  []int32 // each pane's newest part
	Scopes []scope
	Bytes  int // under Scopes
	Log    flow.Log
}

type group struct {
	OpenPane, OpenPart int32
	Parts              int32
	Shown              int32 // the pane of its row, under EmitChanges
	Listed, Touched    bool
}

type part struct{ Group, Next int32 }

type scope struct {
	Open   []int32 // the parts that no firing has seen
	Groups []int32 // under EmitAll: all that have rows, and some that had
	Sorted bool
}

// NewAggregate returns the operator for an Aggregate node.
func NewAggregate(n *algebra.Node, spec *algebra.Aggregate, out flow.Out) flow.Operator {
	keys := algebra.Exprs(spec.Keys)
	a := &aggregate{
		out: out, spec: spec, scoped: n.Input().Scoped, timed: n.Timed,
		always: len(keys) == 0 && (!n.Timed || spec.Emit == algebra.EmitChanges),
		keys:   flow.Compile(keys...), fold: fold.NewPhase(spec), rows: batch.New(n.Schema.Types()),
	}
	types := algebra.ExprTypes(keys)
	if a.scoped {
		types, a.scopeOf.Type = append(types, batch.Int), batch.Int
	}
	a.Keys = state.NewKeys(types)
	if a.always {
		a.Keys.Intern(nil, nil, 1)
	}
	return a
}

func (a *aggregate) Push(_ int, b *batch.Batch) error {
	if err := a.number(b); err != nil {
		return err
	}
	if err := a.fold.Read(b); err != nil {
		return err
	}
	a.taken = 0
	row, deletes := int32(0), int32(0)
	for i := range b.Changes.Firings {
		f := &b.Changes.Firings[i]
		a.assign(b.Changes, row, f.Rows)
		if err := a.fire(f, b.Changes.Deletes[deletes:f.Deletes]); err != nil {
			return err
		}
		row, deletes = f.Rows, f.Deletes
	}
	a.assign(b.Changes, row, int32(b.N))
	err := a.flush()
	if !a.always {
		a.Keys.Sweep(func(id int32) bool { return a.Groups[id] == group{} })
	}
	return err
}

func (a *aggregate) number(b *batch.Batch) error {
	keys, err := a.keys.Eval(b)
	if err != nil {
		return err
	}
	if a.scoped {
		a.scopeOf.Resize(b.N)
		for i, scope := range b.Changes.Scopes {
			a.scopeOf.Ints[i] = int64(scope)
		}
		a.keyCols = append(append(a.keyCols[:0], keys...), &a.scopeOf)
		keys = a.keyCols
	}
	a.ids = a.Keys.Intern(a.ids, keys, b.N)
	a.Groups = state.Cover(a.Groups, a.Keys.Bound())
	a.fold.Cover(a.Keys.Bound())
	return nil
}

// assign finds the part of each row in [from, to).
func (a *aggregate) assign(c *batch.Changes, from, to int32) {
	ids, groups, first := a.ids[from:to], a.Groups, len(a.slots)
	a.slots = slices.Grow(a.slots, len(ids))[:first+len(ids)]
	slots, panes := a.slots[first:][:len(ids)], c.Panes[from:][:len(ids)]
	for i, id := range ids {
		g := &groups[id]
		if g.OpenPart == 0 || g.OpenPane != panes[i] {
			var scope int32
			if a.scoped {
				scope = c.Scopes[int(from)+i]
			}
			g.OpenPane, g.OpenPart = panes[i], a.open(id, panes[i], scope)
		}
		slots[i] = g.OpenPart
	}
}

func (a *aggregate) open(id, pane, scope int32) int32 {
	slot := a.fold.Open()
	if int(slot) >= len(a.Parts) || int(pane) >= len(a.Panes) {
		a.Parts, a.Panes = state.Cover(a.Parts, int(slot)+1), state.Cover(a.Panes, int(pane)+1)
	}
	a.Parts[slot], a.Panes[pane] = part{id, a.Panes[pane]}, slot
	a.note(&a.scope(scope).Open, slot)
	return slot
}

func (a *aggregate) scope(n int32) *scope {
	if int(n) >= len(a.Scopes) {
		a.Scopes = state.Cover(a.Scopes, int(n)+1)
	}
	return &a.Scopes[n]
}

func (a *aggregate) note(list *[]int32, x int32) {
	room := cap(*list)
	if *list = append(*list, x); cap(*list) != room {
		a.Bytes += 4 * (cap(*list) - room)
	}
}

func (a *aggregate) fire(f *batch.Firing, deletes []int32) error {
	s := a.scope(f.Scope)
	deletes = a.evictOld(s, deletes)
	a.admit(s)
	for _, pane := range deletes {
		a.evict(pane)
	}
	a.Log.Next.Time, a.Log.Next.Start, a.Log.Next.End = f.Time, f.Start, f.End
	if err := a.emit(a.due(s)); err != nil {
		return err
	}
	a.Log.Fire(batch.Firing{Time: f.Time, Start: f.Start, End: f.End}, len(a.results))
	if len(a.Log.Firings) > 2*a.out.BatchRows {
		return a.flush()
	}
	return nil
}

// evictOld evicts panes up to the first that has an open part, and returns the rest. If old parts left only
// after new ones had entered, the firings of other groups would bear on how a group's sum is rounded.
func (a *aggregate) evictOld(s *scope, panes []int32) []int32 {
	mark := func() { // by the sign of their groups
		for _, slot := range s.Open {
			a.Parts[slot].Group *= -1
		}
	}
	if len(panes) == 0 {
		return nil
	}
	mark()
	for len(panes) > 0 && (int(panes[0]) >= len(a.Panes) || a.Parts[a.Panes[panes[0]]].Group >= 0) {
		a.evict(panes[0])
		panes = panes[1:]
	}
	mark()
	return panes
}

func (a *aggregate) admit(s *scope) {
	for _, slot := range s.Open {
		id := a.Parts[slot].Group
		g := &a.Groups[id]
		g.OpenPane, g.OpenPart = 0, 0
		if g.Parts++; a.spec.Combine == algebra.CombineRunning {
			g.Parts = 1
		}
		a.fold.Add(id, slot)
		if a.spec.Emit != algebra.EmitAll {
			a.touch(id)
		} else if !g.Listed {
			g.Listed, s.Sorted = true, false
			a.note(&s.Groups, id)
		}
	}
	s.Open = s.Open[:0]
}

func (a *aggregate) evict(pane int32) {
	if int(pane) >= len(a.Panes) {
		return
	}
	for slot := a.Panes[pane]; slot != 0; slot = a.Parts[slot].Next {
		id := a.Parts[slot].Group
		a.Groups[id].Parts--
		a.fold.Remove(id, slot)
		if a.spec.Emit == algebra.EmitChanges {
			a.touch(id)
		}
	}
	a.Panes[pane] = 0
}

func (a *aggregate) touch(id int32) {
	if g := &a.Groups[id]; !g.Touched {
		g.Touched, a.touched = true, append(a.touched, id)
	}
}

// due returns, in key order, the groups that this firing concerns.
func (a *aggregate) due(s *scope) []int32 {
	const only = 1
	if a.always && a.Groups[only].Shown == 0 {
		a.touch(only)
	} else if a.spec.Emit == algebra.EmitAll {
		s.Groups = slices.DeleteFunc(s.Groups, func(id int32) bool {
			a.Groups[id].Listed = a.Groups[id].Parts > 0
			return !a.Groups[id].Listed
		})
		if !s.Sorted {
			a.Keys.Values.Sort(s.Groups)
			s.Sorted = true
		}
		return s.Groups
	}
	due := a.touched
	if a.touched = due[:0]; len(due) > 1 {
		a.Keys.Values.Sort(due)
	}
	return due
}

func (a *aggregate) emit(due []int32) error {
	changes, pane := a.spec.Emit == algebra.EmitChanges, int32(0)
	if !changes {
		pane = a.Log.Replace()
	}
	for _, id := range due {
		g := &a.Groups[id]
		if g.Touched = false; g.Shown != 0 {
			a.Log.Delete(g.Shown)
			g.Shown = 0
		}
		if g.Parts == 0 && !a.always {
			continue
		}
		if changes {
			pane = a.Log.Numbers.Take()
			g.Shown = pane
		}
		if len(a.results) >= a.out.BatchRows {
			if err := a.flush(); err != nil {
				return err
			}
		}
		a.fold.Result(id)
		a.results, a.Log.Panes = append(a.results, id), append(a.Log.Panes, pane)
		if a.timed {
			a.rows.Time = append(a.rows.Time, a.Log.Next.Time)
		}
	}
	return nil
}

// flush lets the fold catch up, and sends the results so far.
func (a *aggregate) flush() error {
	if err := a.fold.Update(a.slots, a.taken); err != nil {
		return err
	}
	a.taken, a.slots = a.taken+len(a.slots), a.slots[:0]
	keys := len(a.spec.Keys)
	if err := a.fold.Finish(a.rows.Cols[keys:]); err != nil {
		return err
	}
	for i := range keys {
		a.Keys.Values.Columns[i].Gather(a.rows.Cols[i], a.results)
	}
	a.rows.N = len(a.results)
	err := a.Log.Send(a.out, a.rows)
	a.rows.Reset()
	a.results, a.Log.Panes = a.results[:0], a.Log.Panes[:0]
	return err
}

func (a *aggregate) Advance(_ int, t int64) error { return a.out.Advance(t) }

func (a *aggregate) State(c *state.Codec) {
	state.Keep(c, &a.aggregateState)
	a.fold.State(c)
}

func (a *aggregate) Size() int {
	return a.Keys.Size() + state.SizeOf(a.Groups) + state.SizeOf(a.Parts) + state.SizeOf(a.Panes) +
		state.SizeOf(a.Scopes) + a.Bytes + a.Log.Size() + a.fold.Size()
}
