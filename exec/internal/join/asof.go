package join

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// asOf joins each left row with the latest right row of its key. A left row waits
// until the right input has passed its time.
type asOf struct {
	out    flow.Out
	keys   keyer
	prober prober
	asOfState
	slots []int32
}

type asOfState struct {
	Left     state.Queue
	LeftKeys state.Deque[int32]
	Right    state.Store
	Coming   state.Deque[arrival] // right rows that no left row has reached yet
	Latest   []int32              // by key
	Marks    [2]int64
}

type arrival struct {
	Time      int64
	Key, Slot int32
}

func newAsOf(n *algebra.Node, spec *algebra.Join, out flow.Out) *asOf {
	return &asOf{out: out, keys: newKeyer(spec), prober: newProber(n, spec, out), asOfState: asOfState{
		Left:  state.NewQueue(n.Inputs[left].Schema.Types()),
		Right: state.NewStore(n.Inputs[right].Schema.Types()),
		Marks: [2]int64{batch.NoTime, batch.NoTime},
	}}
}

func (j *asOf) Push(side int, b *batch.Batch) error {
	ids, err := j.keys.number(side, b, true)
	if err != nil {
		return err
	}
	j.Latest = state.Cover(j.Latest, j.keys.Bound())
	if side == left {
		j.Left.Push(b)
		for _, id := range ids {
			j.LeftKeys.Push(id)
		}
	} else {
		j.slots = j.Right.Add(j.slots[:0], b.Cols, b.N)
		for row, id := range ids {
			j.Coming.Push(arrival{b.Time[row], id, j.slots[row]})
		}
	}
	return j.Advance(side, b.Time[b.N-1])
}

func (j *asOf) Advance(side int, t int64) error {
	j.Marks[side] = max(j.Marks[side], t)
	rows, row := j.Left.Rows, j.Left.Head
	j.prober.begin(row)
	for ; row < rows.N && rows.Time[row] < j.Marks[right]; row++ {
		if j.Coming.Len() > 0 && j.Coming.Front().Time <= rows.Time[row] {
			j.reach(rows.Time[row])
		}
		if slot := j.Latest[j.LeftKeys.Pop()]; slot != 0 {
			j.prober.candidates.add(int32(row), slot)
		}
	}
	if row > j.Left.Head {
		if err := j.prober.flush(rows, &j.Right, row); err != nil {
			return err
		}
	}
	mark := j.Marks[left]
	if j.Left.Head = row; row < rows.N {
		mark = rows.Time[row]
	}
	j.reach(mark)
	j.Right.Slots.Recycle()
	// The right input is read to its end, so that none of its faults goes unseen.
	if mark == batch.EndOfTime {
		mark = j.Marks[right]
	}
	return j.out.Advance(mark)
}

// reach makes the right rows up to t the latest of their keys.
func (j *asOf) reach(t int64) {
	for j.Coming.Len() > 0 && j.Coming.Front().Time <= t {
		a := j.Coming.Pop()
		if a.Key != 0 {
			j.Latest[a.Key], a.Slot = a.Slot, j.Latest[a.Key]
		}
		if a.Slot != 0 {
			j.Right.Slots.Retire(a.Slot)
		}
	}
}

func (j *asOf) State(c *state.Codec) {
	state.Keep(c, &j.keys.Keys)
	state.Keep(c, &j.asOfState)
}

func (j *asOf) Size() int {
	return j.keys.Size() + j.Left.Size() + j.LeftKeys.Size() + j.Right.Size() + j.Coming.Size() + state.SizeOf(j.Latest)
}
