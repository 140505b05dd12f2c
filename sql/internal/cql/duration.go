package cql

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/syntax"
	"github.com/moteql/moteql/sql/internal/token"
)

const (
	day  = int64(24 * time.Hour)
	week = 7 * day
	// maxMonths is the number of months that surely fit in a DURATION.
	maxMonths = math.MaxInt64 / (31 * day)
	numerals  = "0123456789."
	unitsHint = "the units are ns, us, ms, s, min, h, d and w, or words from MILLISECOND to MONTH"
)

var (
	monthsIn  = map[string]int64{"MONTH": 1, "MONTHS": 1, "QUARTER": 3, "QUARTERS": 3, "YEAR": 12, "YEARS": 12}
	unitWords = strings.Fields(`NANOSECONDS MICROSECONDS MILLISECONDS SECONDS MINUTES HOURS DAYS WEEKS MONTHS YEARS
		NANOSECOND MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH YEAR`)
)

func isUnit(word string) bool {
	_, fixed := literal.UnitNanos(word)
	return fixed || monthsIn[strings.ToUpper(word)] > 0
}

func unitHint(word string) string {
	if strings.EqualFold(word, "m") {
		return "write min for minutes, ms for milliseconds, or MONTH"
	}
	if nearest := suggest.Nearest(word, unitWords); nearest != "" && len(word) > 2 {
		return "did you mean " + nearest + "?"
	}
	return unitsHint
}

// unit reads a unit of time.
func (p *parser) unit() string {
	if t := p.peek(); t.Kind != token.Word || !isUnit(t.Key) {
		p.failAt(p.pos, "expected a unit of time, found %s", p.describe(p.pos)).WithHint(unitHint(t.Key))
	}
	return p.take().Text
}

// period reads a length of time: 5min, 5 MINUTES, '5 minutes' or '5' MINUTE.
func (p *parser) period() algebra.Extent {
	first := p.pos
	negative := p.acceptSign()
	kind := p.peek().Kind
	if kind != token.Number && kind != token.Quantity && kind != token.String {
		p.expected("a length of time such as 10 MINUTES or 30s")
	}
	text := strings.TrimSpace(p.take().Text)
	if kind != token.String {
		text = strings.ReplaceAll(text, "_", "")
	}
	if kind == token.Number || text != "" && strings.Trim(text, "+-"+numerals) == "" {
		text += " " + p.unit()
	}
	extent := p.extentOf(text, p.span(p.since(first)))
	if negative {
		extent.Count = -extent.Count
	}
	return extent
}

// extentOf keeps a whole number of days, weeks or months in that unit.
func (p *parser) extentOf(text string, at syntax.Span) algebra.Extent {
	unit := strings.TrimLeft(text, "+-"+numerals)
	count, countErr := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64)
	unit = strings.TrimSpace(unit)
	if months := monthsIn[strings.ToUpper(unit)]; months > 0 {
		if countErr != nil || count > maxMonths/months || count < -maxMonths/months {
			p.fail(at, "expected a whole number of months, up to %d, found %s", maxMonths, Shorten(text))
		}
		return algebra.Extent{Count: count * months, Unit: algebra.Months}
	}
	nanos, err := literal.ParseDuration(text)
	switch unitNanos, known := literal.UnitNanos(unit); {
	case err != nil && !known && token.IsWord(unit) && !strings.ContainsAny(unit, numerals):
		p.fail(at, "unknown unit of time %s", Shorten(unit)).WithHint(unitHint(unit))
	case err != nil:
		p.fail(at, "'%s' %v", Shorten(text), errors.Unwrap(err))
	case unitNanos == day && nanos%day == 0:
		return algebra.Extent{Count: nanos / day, Unit: algebra.Days}
	case unitNanos == week && nanos%week == 0:
		return algebra.Extent{Count: nanos / week, Unit: algebra.Weeks}
	}
	return algebra.Extent{Count: nanos}
}

// duration reads a period as an expression.
func (p *parser) duration() *syntax.Expr {
	first := p.pos
	extent := p.period()
	at := p.span(p.since(first))
	switch extent.Unit {
	case algebra.Months:
		return call("months", at, at, constant(batch.IntOf(batch.Int, extent.Count), at))
	case algebra.Weeks:
		extent.Count *= week
	case algebra.Days:
		extent.Count *= day
	}
	return constant(batch.IntOf(batch.Duration, extent.Count), at)
}

// amount reads an expression at a place where 5 MINUTES needs no INTERVAL.
func (p *parser) amount() *syntax.Expr {
	if p.peek().Kind == token.Number && isUnit(p.token(p.pos+1).Key) {
		return p.duration()
	}
	return p.expr()
}

// liftInterval reads INTERVAL and what follows, unless the word is a column's name here.
func (d *draft) liftInterval() bool {
	first, next := d.pos, d.token(d.pos+1)
	signed := (next.Key == "-" || next.Key == "+") && d.token(d.pos+2).Kind == token.Number && isUnit(d.token(d.pos+3).Key)
	switch {
	case signed || next.Kind == token.String || d.numberAt(d.pos+1):
		d.skip(1)
		d.holdExpr(first, d.duration())
	case next.Key == "(" || next.Kind == token.Parameter:
		d.skip(1)
		count := d.operand()
		unit := d.unit()
		at := d.span(d.since(first))
		nanos, _ := literal.UnitNanos(unit)
		e := call("*", at, at, count, constant(batch.IntOf(batch.Duration, nanos), at))
		switch months := monthsIn[strings.ToUpper(unit)]; {
		case months == 1:
			e = call("months", at, at, count)
		case months > 1:
			e.Args[1].Value = batch.IntOf(batch.Int, months)
			e = call("months", at, at, e)
		}
		d.holdExpr(first, e)
	default:
		return false
	}
	return true
}
