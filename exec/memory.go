package exec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/algebra"
)

func (s *stage) spills() bool {
	_, sorts := s.node.Op.(*algebra.Sort)
	return sorts
}

// sortAllowance shares out what other operators leave of the limit. Half of it
// is kept back, for them to grow into and for the garbage collector.
func (r *run) sortAllowance() int { return int(max(0, r.env.MemoryLimit-int64(r.bytes))) / 2 / r.sorts }

// check counts the operator's memory, and fails if the run is over its limit or has been cancelled.
func (s *stage) check() error {
	r := s.run
	if s.node == nil {
		return nil
	}
	size := s.op.Size()
	if s.stats.PeakBytes = max(s.stats.PeakBytes, size); !s.spills() {
		r.bytes, s.bytes = r.bytes+size-s.bytes, size
	}
	if int64(r.bytes) <= r.env.MemoryLimit {
		return r.ctx.Err()
	}
	largest := slices.MaxFunc(r.stages, func(a, b *stage) int { return cmp.Compare(a.bytes, b.bytes) })
	return fmt.Errorf("the query needs more than its memory_limit of %s: the %s operator holds %s (%s)\n"+
		"hint: raise it, as in SET memory_limit = '%s', or use shorter windows or fewer keys",
		humanize.IBytes(uint64(r.env.MemoryLimit)), largest.node.Name(), humanize.IBytes(uint64(largest.bytes)),
		largest.node, humanize.IBytes(4*uint64(r.env.MemoryLimit)))
}
