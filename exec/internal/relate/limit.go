package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type limit struct {
	passing
	rest algebra.Limit
	sel  []int32
}

// NewLimit returns an operator that ends its output as soon as it has given enough rows.
func NewLimit(l *algebra.Limit, out flow.Out) flow.Operator {
	return &limit{passing: passing{out: out}, rest: *l, sel: []int32{}}
}

func (l *limit) Push(_ int, b *batch.Batch) error {
	from := min(l.rest.Offset, int64(b.N))
	n := int64(b.N) - from
	l.rest.Offset -= from
	if l.rest.Count >= 0 {
		n = min(n, l.rest.Count)
		l.rest.Count -= n
	}
	l.sel = flow.Count(l.sel[:0], int(from), int(from+n))
	if err := l.pushSelected(b, l.sel); err != nil || l.rest.Count != 0 {
		return err
	}
	return l.out.Advance(batch.EndOfTime)
}

func (l *limit) State(c *state.Codec) { state.Keep(c, &l.rest) }

func (*limit) Size() int { return 0 }
