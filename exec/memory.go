package exec

import (
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

func (s *stage) spills() bool {
	_, sorts := s.node.Op.(*algebra.Sort)
	return sorts
}

// allowance shares out what other operators leave of the limit, among sorts and shared
// pipes. Half of it is kept back, for them to grow into and for the garbage collector.
func (r *run) allowance() int { return int(max(0, r.env.MemoryLimit-r.bytes.Load())) / 2 / r.spillers }

// check counts the operator's memory, and fails if that takes the run over its limit, or on cancellation.
func (s *stage) check() error {
	if _, taps := s.op.(*cursor); taps || s.node == nil {
		return nil
	}
	size := s.op.Size()
	s.stats.PeakBytes = max(s.stats.PeakBytes, size)
	if grown := int64(size) - s.bytes.Load(); grown != 0 && !s.spills() {
		s.bytes.Store(int64(size))
		if s.run.bytes.Add(grown) > s.run.env.MemoryLimit && grown > 0 {
			return s.run.overLimit(s)
		}
	}
	return s.ctx.Err()
}

func (r *run) overLimit(largest *stage) error {
	most := largest.bytes.Load()
	for _, f := range r.fragments() {
		for _, s := range f.stages {
			if bytes := s.bytes.Load(); bytes > most {
				largest, most = s, bytes
			}
		}
	}
	return memoryError(r.env.MemoryLimit, largest.node, most)
}

func memoryError(limit int64, largest *algebra.Node, bytes int64) error {
	return fmt.Errorf("the query needs more than its memory_limit of %s: the %s operator holds %s (%s)\n"+
		"hint: raise it, as in SET memory_limit = '%s', or use shorter windows or fewer keys",
		humanize.IBytes(uint64(limit)), largest.Name(), humanize.IBytes(uint64(bytes)), largest, humanize.IBytes(4*uint64(limit)))
}

func (f *fragment) releaseMemory() {
	for _, s := range f.stages {
		f.run.bytes.Add(-s.bytes.Swap(0))
	}
}

type lockedSpiller struct {
	dataflow.Spiller
	mu sync.Mutex
}

func (s *lockedSpiller) Write(b *batch.Batch) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Spiller.Write(b)
}

func (s *lockedSpiller) Read(page int, into *batch.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Spiller.Read(page, into)
}
