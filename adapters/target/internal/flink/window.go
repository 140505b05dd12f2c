package flink

import (
	"fmt"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	millisecond = int64(time.Millisecond)
	day         = int64(24 * time.Hour)
	// longest is what an INTERVAL of Flink's can be.
	longest = 999 * day
	// ahead is the milliseconds, 400 years, by which the runner puts Flink's time forward. Flink loses rows from before 1970.
	ahead = 146_097 * (day / millisecond)
	// lastInstant is the event time of what a SLIDE or TUMBLING window reports.
	lastInstant = "mq_nanos(window_end) - 1"
)

var windowKinds = map[algebra.WindowKind]string{
	algebra.WholeWindow: "a window over the whole input", algebra.UnboundedWindow: "unbounded windows", algebra.LatestWindow: "a window of the latest firing",
	algebra.RowsWindow: "windows of rows", algebra.ValueWindow: "windows of values", algebra.SessionWindow: "session windows",
}

func (q *query) window(n *algebra.Node, w *algebra.Window, r relation) relation {
	switch {
	case windowKinds[w.Kind] != "":
		return q.lack(windowKinds[w.Kind])
	case r.stage != arriving:
		return q.lack("a window after another in one job")
	case !n.Input().Ordered:
		return q.lack("a window on rows that are not in time order")
	case w.Size.Unit == algebra.Months || w.Slide.Unit == algebra.Months:
		return q.lack("windows of months")
	case w.Size.Nanos() > longest:
		return q.lack("windows of more than 999 days")
	case w.Kind == algebra.PeriodicWindow:
		q.paceBy(w)
	}
	r.window = w
	return r
}

// paceBy checks that a SLIDE or TUMBLING window has a grid of Flink's, and makes that the job's.
func (q *query) paceBy(w *algebra.Window) {
	size, slide := w.Size.Nanos(), w.Slide.Nanos()
	schedule, err := algebra.NewSchedule(w)
	switch {
	case err != nil:
		q.lack("the time zone " + w.Zone)
	case w.Slide.Unit != algebra.Nanoseconds && w.Zone != "UTC":
		q.lack("calendar days in a zone other than UTC")
	case size%millisecond != 0 || slide%millisecond != 0:
		q.lack("windows that are not whole milliseconds")
	case size%slide != 0:
		q.lack("a RANGE that is no multiple of its SLIDE")
	case w.OnChange:
		q.lack("windows that fire only when they change")
	default:
		q.pace = pace{byTime: true, periodic: true, step: slide, offset: (schedule.End(0)%slide + slide) % slide, span: size}
	}
}

func (r relation) periodic() bool { return r.window != nil && r.window.Kind == algebra.PeriodicWindow }

// windowed is the table of a periodic relation's rows, once for each window that has them.
func (q *query) windowed(r relation) string {
	function, lengths := "TUMBLE", interval(q.pace.span)
	if q.pace.step != q.pace.span {
		function, lengths = "HOP", interval(q.pace.step)+", "+lengths
	}
	if offset := (q.pace.offset/millisecond + ahead) % (q.pace.step / millisecond); offset != 0 {
		lengths += ", " + interval(offset*millisecond)
	}
	return fmt.Sprintf("TABLE(%s(TABLE %s, DESCRIPTOR(%s), %s))", function, r.view, rowtime, lengths)
}

// interval writes whole milliseconds. A lone unit takes two digits at most.
func interval(nanos int64) string {
	d := time.Duration(nanos)
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d%unit == 0 && d/unit < 100 {
			return fmt.Sprintf("INTERVAL '%d' %s", d/unit, [...]string{"DAY", "HOUR", "MINUTE", "SECOND"}[i])
		}
	}
	return fmt.Sprintf("INTERVAL '%d %s' DAY(3) TO SECOND", nanos/day, time.Unix(0, nanos).UTC().Format("15:04:05.000"))
}

func (q *query) report(n *algebra.Node, op *algebra.Report, r relation) relation {
	out := relation{stage: reported, columns: columnsOf(n.Schema)}
	from, order, at, bounds := r.view, r.ordering(""), lastInstant, []string{"mq_nanos(window_start)", "mq_nanos(window_end)"}
	switch {
	case op.Mode > algebra.ReportAll || len(op.OrderBy) > 0:
		return q.lack("ISTREAM, DSTREAM and RSTREAM")
	case r.periodic() && op.Mode == algebra.ReportAll:
		from, order = q.windowed(r), r.sequence("")
	case r.stage == paired && op.Mode == algebra.ReportNew:
		at, bounds = eventTime, []string{cast("NULL", batch.Timestamp), eventTime}
	case r.stage != joined && r.stage != grouped:
		return q.lack("RANGE and NOW windows outside a join")
	}
	out.order = typesOf(order)
	out.view = q.define(n.String(), selection{Columns: out.list(at, order, append(r.values(""), bounds...)), From: from})
	return out
}
