package parquet

import (
	"bytes"
	"errors"

	"github.com/moteql/moteql/adapters/internal/scan"
)

// ReadMessage reads a file that is in memory. It fills b, which each must leave empty, for as long as there are rows.
func ReadMessage(plan *scan.Plan, payload []byte, b *scan.Block, each func() error) error {
	t, err := newTable("the message", bytes.NewReader(payload))
	if err != nil {
		return err
	}
	w := &worker{source: &source{plan: plan, table: t}, parsers: plan.NewParsers(), of: t}
	for err = w.bind(); err == nil && w.group < t.NumRowGroups(); w.group, w.firstRow = w.group+1, w.to {
		for err = w.openGroup(); err == nil && w.from < w.to; {
			var n int64
			if n, err = w.fill(b); err == nil {
				w.from, err = w.from+n, each()
			}
		}
		err = errors.Join(err, w.closeGroup())
	}
	return errors.Join(err, t.release())
}
