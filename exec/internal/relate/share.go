package relate

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

type share struct {
	passing
	flow.Stateless
	keys   *flow.Exprs
	of     int
	shares *batch.Vector
}

// NewShare returns the operator for a Share node.
func NewShare(spec *algebra.Share, out flow.Out) flow.Operator {
	return &share{passing: passing{out: out}, keys: flow.Compile(spec.Keys...), of: spec.Of, shares: batch.NewVector(batch.Int)}
}

func (s *share) Push(_ int, b *batch.Batch) error {
	keys, err := s.keys.Eval(b)
	if err != nil {
		return err
	}
	s.shares.Resize(b.N)
	state.Deal(s.shares.Ints, keys, s.of)
	return s.pushWith(b, s.shares)
}
