package cql

import (
	"fmt"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
)

// window must come before WHERE, so rows that are filtered first come from a view.
func (s *script) window(input *algebra.Node, w *algebra.Window) *block {
	b := s.rowsIf(input, (*block).bare)
	var text string
	switch w.Kind {
	case algebra.NowWindow:
		text = "NOW"
	case algebra.UnboundedWindow:
		text = "UNBOUNDED"
	case algebra.PeriodicWindow, algebra.RangeWindow:
		text = "RANGE " + extent(w.Size)
	case algebra.RowsWindow:
		text = "ROWS " + extent(w.Size)
	case algebra.SessionWindow:
		s.Refuse("session windows")
	case algebra.ValueWindow:
		s.Refuse("windows on a column's values")
	default:
		s.Refuse("a window of the latest firing")
	}
	if w.Slide.Count > 0 {
		text += " SLIDE " + extent(w.Slide)
	}
	if len(w.PartitionBy) > 0 {
		text = "PARTITION BY " + list(s.inline(b, w.PartitionBy...)) + " " + text
	}
	b.from, b.windowed, b.reportsAll, b.time = b.from+" ["+text+"]", true, w.ReportsAll(), nil
	return b
}

func extent(e algebra.Extent) string {
	if e.Unit == algebra.Rows {
		return fmt.Sprint(e.Count)
	}
	for _, unit := range []string{"HOURS", "MINUTES", "SECONDS", "MILLISECONDS"} {
		if length, _ := literal.UnitNanos(unit); e.Nanos()%length == 0 {
			return fmt.Sprint(e.Nanos()/length, " ", unit)
		}
	}
	return fmt.Sprint(e.Nanos(), "ns")
}
