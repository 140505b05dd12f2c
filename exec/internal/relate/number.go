package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/batch"
)

type number struct {
	passing
	next    int64
	numbers *batch.Vector
}

// NewNumber returns an operator that adds a column that counts the rows from 0.
func NewNumber(out flow.Out) flow.Operator {
	return &number{passing: passing{out: out}, numbers: batch.NewVector(batch.Int)}
}

func (n *number) Push(_ int, b *batch.Batch) error {
	n.numbers.Resize(b.N)
	numbers, first := n.numbers.Ints, n.next
	for i := range numbers {
		numbers[i] = first + int64(i)
	}
	n.next += int64(b.N)
	return n.pushWith(b, n.numbers)
}

func (n *number) State(c *state.Codec) { state.Keep(c, &n.next) }

func (*number) Size() int { return 0 }
