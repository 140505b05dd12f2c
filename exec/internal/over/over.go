// Package over computes the functions that are written with OVER. Rows leave
// in the order that they came, each as soon as its value is known.
package over

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/order"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// function works out the values of a partition's rows.
type function interface {
	// read looks at a batch whose rows have the given slots.
	read(b *batch.Batch, slots []int32) error
	// resolve takes in the partition's newest entry, if there is a new one, and
	// settles as many rows as it can. It returns the first entry that it still needs.
	resolve(id int32, p *partition) int64
	// finish stores the values of the rows that it has settled.
	finish() error
	state(c *state.Codec)
	size() int
}

type over struct {
	out      flow.Out
	spec     *algebra.Over
	keys     *flow.Keyer
	inputs   *flow.Exprs // the sort keys, then the arguments
	sortKeys order.Keys
	function function
	overState

	sorter        order.Sorter
	sortRows      *batch.Batch
	slots, argued []int32
	value         *batch.Vector
	rows          *batch.Batch
}

type overState struct {
	Rows    state.Queue
	Order   state.Deque[int32] // the slot of each of Rows
	Inputs  state.Store        // a slot lasts until its row has left and its partition is past it
	Slots   []slot
	Values  state.Column
	Held    []int32 // the slots not yet given to their partitions
	Parts   []partition
	Open    []int32 // the partitions with rows that are not settled; all with rows, where rows are held
	Bytes   int     // under Parts
	Now     int64   // the newest row's time
	Newest  int64   // its sort key, where rows are not held
	Passed  bool    // time has moved on since
	Started bool
}

type slot struct {
	Key     int32
	Users   int8
	Settled bool
}

// partition numbers its rows from 0 and keeps those from Base on.
type partition struct {
	Entries     state.Deque[entry]
	Base        int64
	Next        int64 // the first row that is not settled
	From, To    int64 // the function's own cursors
	Count       int64 // likewise
	Open, Ended bool
}

type entry struct {
	Slot int32
	// Peers numbers the runs of rows that tie, and First is the row that begins this one's.
	Peers, First int64
}

func (p *partition) rows() int64 { return p.Base + int64(p.Entries.Len()) }

func (p *partition) at(row int64) *entry { return p.Entries.At(int(row - p.Base)) }

// New returns the operator for an Over node.
func New(n *algebra.Node, spec *algebra.Over, out flow.Out) flow.Operator {
	inputs := slices.Concat(algebra.SortExprs(spec.OrderBy), spec.Call.Args)
	o := &over{
		out: out, spec: spec, keys: flow.NewKeyer(spec.PartitionBy), inputs: flow.Compile(inputs...),
		sortRows: batch.New(algebra.ExprTypes(inputs[:len(spec.OrderBy)])),
		value:    batch.NewVector(spec.Call.Field.Type), rows: batch.New(n.Schema.Types()),
	}
	for i, key := range spec.OrderBy {
		key.Expr = algebra.Column(i, key.Expr.Type)
		o.sortKeys = append(o.sortKeys, key)
	}
	o.Rows, o.Inputs = state.NewQueue(n.Input().Schema.Types()), state.NewStore(algebra.ExprTypes(inputs))
	o.Values.Type = spec.Call.Field.Type
	o.function = newFunction(o)
	return o
}

func (o *over) Push(_ int, b *batch.Batch) error {
	ids, err := o.keys.Number(b)
	if err != nil {
		return err
	}
	inputs, err := o.inputs.Eval(b)
	if err != nil {
		return err
	}
	o.Rows.Push(b)
	o.argued = o.Inputs.Add(o.argued[:0], inputs, b.N)
	o.Slots, o.Parts = state.Cover(o.Slots, o.Inputs.Slots.Bound()), state.Cover(o.Parts, o.keys.Bound())
	if err := o.function.read(b, o.argued); err != nil {
		return err
	}
	for row, s := range o.argued {
		o.Slots[s] = slot{Key: ids[row], Users: 2}
		o.Order.Push(s)
		if o.spec.Hold == algebra.HoldNone {
			o.feed(s)
			continue
		}
		if o.spec.Hold == algebra.HoldInstant && b.Time[row] != o.Now {
			o.endPartitions()
			o.Now = b.Time[row]
		}
		o.Held = append(o.Held, s)
	}
	if o.spec.Hold == algebra.HoldNone && len(o.sortKeys) > 0 {
		o.Now, o.Newest, o.Passed, o.Started = b.Time[b.N-1], inputs[0].Ints[b.N-1], false, true
		o.retry()
	}
	return o.send()
}

func (o *over) Advance(_ int, t int64) error {
	switch {
	case t == batch.EndOfTime || o.spec.Hold == algebra.HoldInstant && t > o.Now:
		o.endPartitions()
	case o.spec.Hold == algebra.HoldNone && t > o.Now && !o.Passed:
		o.Passed = true
		o.retry()
	}
	if err := o.send(); err != nil {
		return err
	}
	if o.Rows.Len() > 0 { // so the input has not ended, and is ordered
		t = min(t, o.Rows.Rows.Time[o.Rows.Head])
	}
	return o.out.Advance(t)
}

// feed gives a partition its next row.
func (o *over) feed(s int32) {
	id := o.Slots[s].Key
	p := &o.Parts[id]
	e := entry{Slot: s}
	if p.Entries.Len() > 0 {
		last := p.Entries.Back()
		if e.Peers, e.First = last.Peers, last.First; !o.tie(last.Slot, s) {
			e.Peers, e.First = last.Peers+1, p.rows()
		}
	}
	o.Bytes -= p.Entries.Size()
	p.Entries.Push(e)
	o.Bytes += p.Entries.Size()
	o.resolve(id)
	if !p.Open && (p.Next < p.rows() || o.spec.Hold != algebra.HoldNone) {
		p.Open, o.Open = true, append(o.Open, id)
	}
}

func (o *over) tie(a, b int32) bool {
	for i := range o.sortKeys {
		if o.Inputs.Columns[i].Compare(a, b) != 0 {
			return false
		}
	}
	return true
}

func (o *over) resolve(id int32) {
	p := &o.Parts[id]
	needed := min(o.function.resolve(id, p), p.Next)
	if p.Ended {
		needed = p.rows()
	} else {
		needed = min(needed, p.rows()-1) // to tell whether the next row ties
	}
	for ; p.Base < needed; p.Base++ {
		o.release(p.Entries.Pop().Slot)
	}
}

func (o *over) release(s int32) {
	if o.Slots[s].Users--; o.Slots[s].Users == 0 {
		o.Inputs.Slots.Retire(s)
	}
}

// retry looks again at the rows that wait, now that time has moved on.
func (o *over) retry() {
	o.Open = slices.DeleteFunc(o.Open, func(id int32) bool {
		o.resolve(id)
		p := &o.Parts[id]
		p.Open = p.Next < p.rows()
		return !p.Open
	})
}

// endPartitions feeds the held rows in order, and settles all.
func (o *over) endPartitions() {
	if len(o.sortKeys) > 0 && len(o.Held) > 1 {
		o.sortRows.Reset()
		for i, v := range o.sortRows.Cols {
			o.Inputs.Columns[i].Gather(v, o.Held)
		}
		o.sortRows.N = len(o.Held)
		o.slots = batch.Gather(o.slots[:0], o.Held, o.sorter.Sort(o.sortKeys, o.sortRows))
		copy(o.Held, o.slots)
	}
	for _, s := range o.Held {
		o.feed(s)
	}
	for _, id := range o.Open {
		o.Parts[id].Ended = true
		o.resolve(id)
		o.Parts[id] = partition{Entries: o.Parts[id].Entries}
	}
	o.Held, o.Open = o.Held[:0], o.Open[:0]
}

// settle gives a partition's next row the value that was just appended to o.value.
func (o *over) settle(p *partition) {
	s := p.at(p.Next).Slot
	o.Values.Put(s, o.value, 0)
	o.value.Reset()
	o.Slots[s].Settled = true
	p.Next++
}

func (o *over) send() error {
	if err := o.function.finish(); err != nil {
		return err
	}
	for {
		o.slots = o.slots[:0]
		for o.Order.Len() > 0 && o.Slots[*o.Order.Front()].Settled && len(o.slots) < o.out.BatchRows {
			o.slots = append(o.slots, o.Order.Pop())
			o.release(o.slots[len(o.slots)-1])
		}
		if len(o.slots) == 0 {
			break
		}
		if err := o.sendRows(); err != nil {
			return err
		}
	}
	o.Inputs.Slots.Recycle()
	if o.spec.Hold == algebra.HoldInstant {
		o.sweep()
	}
	return nil
}

func (o *over) sendRows() error {
	own, from := len(o.rows.Cols)-1, o.Rows.Head
	o.Rows.Head += len(o.slots)
	o.rows.Reset()
	view := batch.Batch{Cols: o.rows.Cols[:own], Time: o.rows.Time}
	view.AppendRange(o.Rows.Rows, from, o.Rows.Head)
	o.rows.N, o.rows.Time = view.N, view.Time
	o.Values.Gather(o.rows.Cols[own], o.slots)
	return o.out.Push(o.rows)
}

// sweep forgets the keys of instants that have passed.
func (o *over) sweep() {
	var held map[int32]bool
	o.keys.Sweep(func(id int32) bool {
		if held == nil {
			held = map[int32]bool{}
			for _, s := range o.Held {
				held[o.Slots[s].Key] = true
			}
		}
		return !held[id]
	})
}

func (o *over) State(c *state.Codec) {
	state.Keep(c, &o.keys.Keys)
	state.Keep(c, &o.overState)
	o.function.state(c)
}

func (o *over) Size() int {
	return o.keys.Size() + o.Rows.Size() + o.Order.Size() + o.Inputs.Size() + state.SizeOf(o.Slots) + o.Values.Size() +
		state.SizeOf(o.Held) + state.SizeOf(o.Parts) + o.Bytes + o.function.size()
}
