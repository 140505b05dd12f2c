package bind

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A series is a group's readings of one value. Since each row knows the reading
// before it, the sensor functions are formulas of aggregates that can be merged.
type series struct {
	*block
	at                     syntax.Span
	x                      *algebra.Expr
	previous, previousTime *algebra.Expr
}

// sensorFormula spells out increase, integral or time_avg.
func (b *block) sensorFormula(f *algebra.Function, x *algebra.Expr, at syntax.Span) *algebra.Expr {
	counter := f.Name == "increase"
	switch {
	case b.streams == 0:
		b.fail(at, "%s needs rows with an event time, and a table has none", f.Name).WithHint("read the rows as a stream with a TIMESTAMP column")
	case !b.windowed():
	case len(b.windows) == 0 || b.windows[0].window.Slide.Count == 0 || b.windows[0].window.Kind == algebra.RowsWindow && !counter:
		b.fail(at, "%s needs a SLIDE or TUMBLING time window, or no window", f.Name).WithHint("as in [RANGE 1 HOUR SLIDE 1 MINUTE]")
	case b.streams > 1 || b.keepsTableRows:
		b.fail(at, "%s follows one stream's readings, and this join repeats them", f.Name).WithHint("compute it in a subquery, and join that")
	}
	s := b.seriesOf(x, at)
	if counter {
		rise := b.op("if", b.op(">=", x, s.previous), b.op("-", x, s.previous), x)
		return s.of("sum", b.op("if", b.present(s.previous), rise, b.when(b.present(x), integer(0))))
	}
	area, from, to := s.integral()
	if f.IsSum() {
		return area
	}
	return b.op("coalesce", b.op("/", area, s.seconds(from, to)), s.of("last", x))
}

// looksBack reports whether an aggregate needs the reading before each row.
func (b *block) looksBack() bool { return len(b.series) > 0 }

func (b *block) seriesOf(x *algebra.Expr, at syntax.Span) series {
	if i := slices.IndexFunc(b.series, func(s series) bool { return s.x.Equal(x) }); i >= 0 {
		return b.series[i]
	}
	s := series{block: b, at: at, x: x}
	provide := func(ref **algebra.Expr) *slot {
		return &slot{kind: derivedSlot, needs: []*algebra.Expr{x}, provide: func(f *frame) *algebra.Expr {
			op := &algebra.Previous{Keys: f.lowerAll(f.keys), Value: f.lower(x)}
			f.add(op)
			f.at[s.previous.Index], f.at[s.previousTime.Index] = f.column(-2), f.column(-1)
			return f.at[(*ref).Index]
		}}
	}
	s.previous = b.newSlot(provide(&s.previous), x.Type, at)
	s.previousTime = b.newSlot(provide(&s.previousTime), batch.Timestamp, at)
	b.series = append(b.series, s)
	return s
}

// integral returns value × seconds, and the times between which some reading held.
func (s series) integral() (area, from, to *algebra.Expr) {
	area = s.computed(algebra.Call{Function: algebra.Area, Args: []*algebra.Expr{s.x, s.time}, Field: batch.Field{Type: batch.Double}}, "area", s.at)
	first, last := s.of("min", s.onReadings(s.time)), s.of("max", s.onReadings(s.time))
	if !s.windowed() {
		return area, first, last
	}
	carried := s.op("<", s.of("min", s.onReadings(s.previousTime)), s.start)
	head := s.op("*", s.of("first", s.onReadings(s.previous)), s.seconds(s.start, first))
	tail := s.op("*", s.of("last", s.x), s.seconds(last, s.end))
	head = s.op("if", s.op("and", carried, s.op(">", first, s.start)), head, integer(0))
	return s.op("+", s.op("+", head, area), tail), s.op("if", carried, s.start, first), s.end
}

func (s series) onReadings(e *algebra.Expr) *algebra.Expr { return s.when(s.present(s.x), e) }

func (s series) seconds(from, to *algebra.Expr) *algebra.Expr {
	return s.op("epoch", s.op("-", to, from))
}

// of calls a built-in aggregate.
func (s series) of(name string, arg *algebra.Expr) *algebra.Expr {
	c, err := algebra.NewAggregate(algebra.FunctionNamed(name), []*algebra.Expr{arg}, false, s.time, s.zone)
	if err != nil {
		s.failWith(s.at, err)
		return null()
	}
	return s.computed(c, name, s.at)
}
