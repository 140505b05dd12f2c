package join

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// table reads all of its right input, then looks each left row up in it.
type table struct {
	out flow.Out
	// oneIsEnough says that only whether a row has a partner counts.
	oneIsEnough bool
	keyIsTest   bool
	rows        []int32
	keys        keyer
	prober      prober
	tableState
}

type tableState struct {
	Rows  state.Store
	ByKey state.Lists
	Whole bool
	// What IN needs to know, to tell false from unknown.
	HasRows, HasNull bool
}

func newTable(n *algebra.Node, spec *algebra.Join, out flow.Out) *table {
	return &table{
		out: out, oneIsEnough: spec.Kind == algebra.MarkJoin && spec.Cond == nil && spec.Test == nil, keyIsTest: spec.KeyIsTest,
		keys: newKeyer(spec), prober: newProber(n, spec, out),
		tableState: tableState{Rows: state.NewStore(n.Inputs[right].Schema.Types())},
	}
}

func (j *table) Wants() int {
	if j.Whole {
		return left
	}
	return right
}

func (j *table) Push(side int, b *batch.Batch) error {
	ids, err := j.keys.number(side, b, side == right)
	if err != nil {
		return err
	}
	if side == left && j.keyIsTest {
		return j.mark(b, ids)
	} else if side == left {
		return j.probe(b, ids)
	}
	for row, id := range ids {
		j.HasRows, j.HasNull = true, j.HasNull || id == 0
		if id != 0 && (!j.oneIsEnough || j.ByKey.First(id) == 0) {
			j.ByKey.Append(id, j.Rows.AddRow(b.Cols, row))
		}
	}
	return nil
}

// mark computes IN.
func (j *table) mark(b *batch.Batch, ids []int32) error {
	found := j.prober.expander.Added()[0]
	found.Resize(b.N)
	for row, id := range ids {
		if found.Ints[row] = int64(min(id, 1)); id == 0 && (j.HasNull || j.HasRows && j.keys.values[0].IsNull(row)) {
			found.SetNull(row)
		}
	}
	j.rows = flow.Count(j.rows[:0], 0, b.N)
	return j.prober.expander.Send(b, j.rows, b.N)
}

func (j *table) probe(b *batch.Batch, ids []int32) error {
	p := &j.prober
	p.begin(0)
	for row, id := range ids {
		for slot := j.ByKey.First(id); slot != 0; slot = j.ByKey.Next(slot) {
			if len(p.candidates.left) >= j.out.BatchRows {
				if err := p.flush(b, &j.Rows, row); err != nil {
					return err
				}
			}
			p.candidates.add(int32(row), slot)
		}
	}
	return p.flush(b, &j.Rows, b.N)
}

func (j *table) Advance(side int, t int64) error {
	if side == left {
		return j.out.Advance(t)
	}
	j.Whole = t == batch.EndOfTime
	return nil
}

func (j *table) State(c *state.Codec) {
	state.Keep(c, &j.keys.Keys)
	state.Keep(c, &j.tableState)
}

func (j *table) Size() int { return j.keys.Size() + j.Rows.Size() + j.ByKey.Size() }
