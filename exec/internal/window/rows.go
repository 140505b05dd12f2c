package window

import (
	"github.com/moteql/moteql/exec/internal/flow"
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// rows is a count window. A pane begins with each window's first row, and after each firing.
type rows struct {
	emitter
	size, slide int64
	scoped      bool
	keys        *flow.Keyer
	partitions  partitions[int64] // Until counts the key's rows up to the pane's first
}

func newRows(w *algebra.Window, e emitter) *rows {
	return &rows{
		emitter: e, size: w.Size.Count, slide: max(1, w.Slide.Count),
		scoped: w.ReportsAll() && len(w.PartitionBy) > 0, keys: flow.NewKeyer(w.PartitionBy),
	}
}

func (w *rows) Push(_ int, b *batch.Batch) error {
	ids, err := w.keys.Number(b)
	if err != nil {
		return err
	}
	w.partitions.Keys = state.Cover(w.partitions.Keys, w.keys.Bound())
	panes := w.begin(b)
	if w.scoped {
		w.log.Scopes = append(w.log.Scopes, ids...)
	}
	firstAt := (w.slide - w.size%w.slide) % w.slide
	for row, id := range ids {
		p, phase := &w.partitions.Keys[id], int64(0)
		if w.slide > 1 {
			phase = p.Rows % w.slide
		}
		if phase == 0 || phase == firstAt {
			w.partitions.push(p, stay[int64]{p.Rows, w.log.Numbers.Take()})
		}
		panes[row] = p.Panes.Back().Pane
		if p.Rows++; phase != w.slide-1 {
			continue
		}
		for p.Panes.Front().Until < p.Rows-w.size {
			w.log.Delete(p.Panes.Pop().Pane)
		}
		f := at(b.Time[row])
		if w.scoped {
			f.Scope = id
		}
		if err := w.fire(f, row+1); err != nil {
			return err
		}
	}
	return w.end()
}

func (w *rows) Advance(_ int, t int64) error { return w.out.Advance(t) }

func (w *rows) State(c *state.Codec) {
	state.Keep(c, &w.log)
	state.Keep(c, &w.keys.Keys)
	state.Keep(c, &w.partitions)
}

func (w *rows) Size() int { return w.log.Size() + w.keys.Size() + w.partitions.size() }
