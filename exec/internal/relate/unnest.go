package relate

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type unnest struct {
	passing
	flow.Stateless
	array    *flow.Exprs
	expander *flow.Expander
	rows     []int32
	numbers  []float64
}

// NewUnnest returns an operator that gives a row for each element of an array.
func NewUnnest(u *algebra.Unnest, schema batch.Schema, out flow.Out) flow.Operator {
	return &unnest{
		passing: passing{out: out}, array: flow.Compile(u.Array.Expr),
		expander: flow.NewExpander(out, schema, len(schema)-1),
	}
}

func (u *unnest) Push(_ int, b *batch.Batch) error {
	args, err := u.array.Eval(b)
	if err != nil {
		return err
	}
	arrays, elements := args[0], u.expander.Added()[0]
	u.rows = u.rows[:0]
	for row := range b.N {
		if len(u.rows) >= u.out.BatchRows {
			if err := u.expander.Send(b, u.rows, row); err != nil {
				return err
			}
			u.rows = u.rows[:0]
		}
		if !arrays.IsNull(row) {
			if err := u.appendElements(elements, arrays.Bytes(row)); err != nil {
				return err
			}
			u.rows = flow.Repeat(u.rows, int32(row), elements.Len()-len(u.rows))
		}
	}
	return u.expander.Send(b, u.rows, b.N)
}

func (u *unnest) appendElements(out *batch.Vector, array []byte) error {
	if out.Type == batch.Double {
		u.numbers = batch.Elements(u.numbers[:0], array)
		for _, x := range u.numbers {
			out.AppendFloat(x)
		}
		return nil
	}
	var elements []json.RawMessage
	if json.Unmarshal(array, &elements) != nil {
		return fmt.Errorf("UNNEST needs a JSON array, but got %.60s\nhint: pick the array with ->, as in UNNEST(payload -> 'samples')", array)
	}
	for _, element := range elements {
		if bytes.Equal(element, []byte("null")) {
			out.AppendNull()
		} else {
			out.AppendBytes(element)
		}
	}
	return nil
}
