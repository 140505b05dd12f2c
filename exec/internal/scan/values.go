package scan

import (
	"github.com/moteql/moteql/exec/internal/eval"
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type values struct {
	out  flow.Out
	spec *algebra.Values
	next int
	rows *batch.Batch
}

// NewValues returns the operator for a Values node.
func NewValues(spec *algebra.Values, out flow.Out) flow.Operator {
	return &values{out: out, spec: spec, rows: batch.New(spec.Schema.Types())}
}

func (v *values) Pump() error {
	if v.next == len(v.spec.Rows) {
		return v.out.Advance(batch.EndOfTime)
	}
	for v.rows.Reset(); v.next < len(v.spec.Rows) && v.rows.N < v.out.BatchRows; v.next++ {
		for i, e := range v.spec.Rows[v.next] {
			value := e.Value
			if e.Op != algebra.OpConst {
				var err error
				if value, err = eval.Constant(e); err != nil {
					return err
				}
			}
			v.rows.Cols[i].AppendValue(value)
		}
		v.rows.N++
	}
	return v.out.Push(v.rows)
}

func (*values) Push(int, *batch.Batch) error { return nil }
func (*values) Advance(int, int64) error     { return nil }
func (v *values) State(c *state.Codec)       { state.Keep(c, &v.next) }
func (*values) Size() int                    { return 0 }
