package planner

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// dropIdleWindows removes a window whose rows are each reported as they enter.
//
//	Report new rows ← Filter ← Window [NOW] ← s   →   Project *, NULL AS window_start, time AS window_end ← Filter ← s
//
// An aggregate needs its window:
//
//	SELECT count(*) FROM s [ROWS 10]
func dropIdleWindows(plan *algebra.Node) *algebra.Node {
	return rewrite(plan, func(n *algebra.Node) *algebra.Node {
		if r, ok := n.Op.(*algebra.Report); !ok || r.Mode != algebra.ReportNew {
			return n
		}
		window := n.Input().Origin()
		w, ok := window.Op.(*algebra.Window)
		if !ok || w.Kind != algebra.NowWindow && w.Kind != algebra.UnboundedWindow && (w.Kind != algebra.RowsWindow || w.ReportsAll()) {
			return n
		}
		rows := withOrigin(n.Input(), window.Input())
		return algebra.Projected(rows, append(algebra.NamedColumns(rows.Schema),
			algebra.Named{Name: algebra.WindowStart, Expr: algebra.Const(batch.NullOf(batch.Timestamp))},
			algebra.Named{Name: algebra.WindowEnd, Expr: algebra.EventTime()}))
	})
}
