// Package fold computes aggregates over sets of rows that change.
//
// Every aggregate keeps partial states in numbered slots and has three steps:
// take rows into a slot, merge two slots, and finish a slot. A Fold lets its
// user add and remove whole slots of rows, group by group, and ask for results.
// It works out once, for all aggregates, which merges that takes, and writes
// them down as a program. Each aggregate then runs the program in one typed
// loop. Nothing is ever subtracted, so a value that has left leaves no trace.
package fold

import (
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// merge sets slot dst to the rows of older followed by those of newer. Slot 0 is always empty.
type merge struct{ dst, older, newer int32 }

// edit is what the user asked for. Aggregates whose states grow with their rows,
// and so are dear to merge, follow the edits instead of the merges.
type edit struct {
	kind        editKind
	group, slot int32
}

type editKind uint8

const (
	addEdit editKind = iota
	removeEdit
	restartEdit
	resultEdit
)

type program struct {
	merges []merge
	edits  []edit
}

// accumulator holds one aggregate's partial states.
type accumulator interface {
	// prepare makes sure that there are n slots, and empties the given ones.
	prepare(n int, empty []int32)
	// update takes row from+i of args into slots[i].
	update(slots []int32, args []*batch.Vector, from int) error
	run(p *program) error
	// finish appends each slot's result to out.
	finish(slots []int32, out *batch.Vector) error
	state(c *state.Codec)
	size() int
}

// Fold holds the states of some aggregates for numbered groups.
type Fold struct {
	combine      algebra.Combining
	calls        []algebra.Call
	accumulators []accumulator
	args         []*flow.Exprs
	values       [][]*batch.Vector
	edits        bool
	phase        algebra.Phase
	spare        int32 // a slot that states are read into

	slots  state.Numbers
	groups groups

	program program
	opened  []int32
	asked   int // results since the last Finish
}

type groups struct {
	Queues []queue
	Trees  []tree
	Leaves []int32 // for each slot in a tree, its place there
	Bytes  int     // under Queues and Trees
	// Results have slots of their own. The others then come and go in the order of
	// time, and stay neighbours in memory however long the window is.
	Results []int32
}

// New returns a fold with no rows.
func New(calls []algebra.Call, combine algebra.Combining) *Fold {
	f := &Fold{combine: combine, calls: calls, values: make([][]*batch.Vector, len(calls))}
	for _, call := range calls {
		a, followsEdits := newAccumulator(call)
		f.accumulators, f.edits = append(f.accumulators, a), f.edits || followsEdits
		f.args = append(f.args, flow.Compile(call.Args...))
	}
	return f
}

// NewPhase returns the fold of an Aggregate, which may take or give partial states.
func NewPhase(spec *algebra.Aggregate) *Fold {
	f := New(spec.Calls, spec.Combine)
	if f.phase = spec.Phase; f.phase.TakesStates() {
		f.spare = f.slots.Take()
	}
	for i, call := range spec.Calls {
		if f.phase.TakesStates() {
			f.args[i] = flow.Compile(algebra.Column(len(spec.Keys)+i, batch.Blob))
		} else if spec.Origin != nil && call.BreaksTies() {
			f.args[i] = flow.Compile(call.Args[0], call.Args[1], spec.Origin)
		}
	}
	return f
}

// Open returns an empty slot, to be given rows with Update and then added to a group.
func (f *Fold) Open() int32 {
	slot := f.slots.Take()
	f.opened = append(f.opened, slot)
	return slot
}

// OpenAll fills a list with what Open returns.
func (f *Fold) OpenAll(slots []int32) {
	f.slots.TakeAll(slots)
	f.opened = append(f.opened, slots...)
}

// Read evaluates the aggregates' arguments for Update.
func (f *Fold) Read(b *batch.Batch) (err error) {
	for i, args := range f.args {
		if f.values[i], err = args.Eval(b); err != nil {
			return err
		}
	}
	return nil
}

// Update takes row from+i of the batch last read into slots[i]. It may come after
// the slot's Add, as long as it comes before the next Finish.
func (f *Fold) Update(slots []int32, from int) error {
	f.prepare()
	for i, a := range f.accumulators {
		if len(slots) == 0 {
			break
		}
		var err error
		if f.phase.TakesStates() {
			err = f.absorb(a, slots, f.values[i][0], from)
		} else {
			err = a.update(slots, f.values[i], from)
		}
		if err != nil {
			return f.blame(i, err)
		}
	}
	return nil
}

func (f *Fold) prepare() {
	for _, a := range f.accumulators {
		a.prepare(f.slots.Bound(), f.opened)
	}
	f.opened = f.opened[:0]
}

func (f *Fold) blame(call int, err error) error {
	return fmt.Errorf("%s: %w", f.calls[call].Function.Name, err)
}

// Cover makes sure that there are n groups.
func (f *Fold) Cover(n int) {
	if f.combine == algebra.CombineTree {
		f.groups.Trees = state.Cover(f.groups.Trees, n)
	} else {
		f.groups.Queues = state.Cover(f.groups.Queues, n)
	}
}

// Add makes a slot's rows the newest of a group.
func (f *Fold) Add(group, slot int32) {
	f.note(addEdit, group, slot)
	if f.combine == algebra.CombineTree {
		f.addLeaf(&f.groups.Trees[group], slot)
	} else {
		f.enqueue(&f.groups.Queues[group], slot)
	}
}

// Remove takes a slot's rows out of its group again.
func (f *Fold) Remove(group, slot int32) {
	f.note(removeEdit, group, slot)
	if f.combine == algebra.CombineTree {
		f.removeLeaf(&f.groups.Trees[group], slot)
	} else {
		f.dequeue(&f.groups.Queues[group])
	}
	f.slots.Retire(slot)
}

// Restart empties a group whose slots are never removed.
func (f *Fold) Restart(group int32) {
	f.note(restartEdit, group, 0)
	if q := &f.groups.Queues[group]; q.Back != 0 {
		f.slots.Retire(q.Back)
		q.Back = 0
	}
}

// Result asks for a group's aggregates as they are now. Finish gives them.
func (f *Fold) Result(group int32) {
	var older, newer int32
	if f.combine == algebra.CombineTree {
		older = f.groups.Trees[group].root()
	} else {
		older, newer = f.groups.Queues[group].halves()
	}
	if f.asked == len(f.groups.Results) {
		f.groups.Results = append(f.groups.Results, f.slots.Take())
	}
	slot := f.groups.Results[f.asked]
	f.asked++
	f.merge(slot, older, newer)
	f.note(resultEdit, group, slot)
}

func (f *Fold) merge(dst, older, newer int32) {
	f.program.merges = append(f.program.merges, merge{dst, older, newer})
}

func (f *Fold) note(kind editKind, group, slot int32) {
	if f.edits {
		f.program.edits = append(f.program.edits, edit{kind, group, slot})
	}
}

// Finish does all that was asked, and appends the results to out, a vector for each aggregate.
func (f *Fold) Finish(out []*batch.Vector) error {
	f.prepare()
	for i, a := range f.accumulators {
		if err := a.run(&f.program); err != nil {
			return f.blame(i, err)
		}
		if f.phase.GivesStates() {
			appendStates(a, f.groups.Results[:f.asked], out[i])
		} else if err := a.finish(f.groups.Results[:f.asked], out[i]); err != nil {
			return f.blame(i, err)
		}
	}
	f.slots.Recycle()
	f.program.merges, f.program.edits, f.asked = f.program.merges[:0], f.program.edits[:0], 0
	return nil
}

// State lists the fold's state, which is whole after Finish.
func (f *Fold) State(c *state.Codec) {
	state.Keep(c, &f.slots)
	state.Keep(c, &f.groups)
	for _, a := range f.accumulators {
		a.state(c)
	}
}

// Size returns the bytes held.
func (f *Fold) Size() int {
	g := &f.groups
	size := f.slots.Size() + state.SizeOf(g.Queues) + state.SizeOf(g.Trees) + state.SizeOf(g.Leaves) + state.SizeOf(g.Results) + g.Bytes
	for _, a := range f.accumulators {
		size += a.size()
	}
	return size
}
