package literal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// ErrTimeRange is the error for an instant that 64 bits of nanoseconds do not hold.
var ErrTimeRange = errors.New("is out of range for a TIMESTAMP, which holds the years 1678 to 2261")

// TimeParser reads timestamps of one format. It remembers the last one's date
// and zone offset, so each goroutine needs its own.
type TimeParser struct {
	pattern  string // with no shorthands; empty for ISO 8601 and epochs
	unit     int64  // of an epoch number
	order    Order  // those that dates may have; 0 where only ISO 8601 will do
	epochs   bool   // as Loosen has it
	mismatch error
	clock    wallClock
	repeat   int64
	sameDay  sameDay
}

var epochUnits = map[string]int64{"epoch_s": 1e9, "epoch_ms": 1e6, "epoch_us": 1e3, "epoch_ns": 1}

// NewTimeParser takes a strftime pattern, epoch_s, epoch_ms, epoch_us, epoch_ns,
// day_first, month_first, year_first, or "" for ISO 8601. Timestamps that name no zone are in zone.
func NewTimeParser(format string, zone *time.Location) (*TimeParser, error) {
	p := &TimeParser{clock: wallClock{zone: zone}, unit: epochUnits[strings.ToLower(format)], order: orderFormats[strings.ToLower(format)]}
	if format == "" {
		p.mismatch = errors.New("is not a TIMESTAMP")
		return p, nil
	}
	p.mismatch = fmt.Errorf("is not a TIMESTAMP in the format '%s'", format)
	if p.unit != 0 || p.order != 0 {
		return p, nil
	}
	var err error
	if p.pattern, err = expandPattern(format); err != nil {
		return nil, err
	}
	return p, nil
}

// Epoch reports whether the parser reads numbers.
func (p *TimeParser) Epoch() bool { return p.unit != 0 }

// Patterned reports whether the parser reads a strftime pattern.
func (p *TimeParser) Patterned() bool { return p.pattern != "" }

// Parse returns nanoseconds since the epoch. Of a local time that daylight
// saving repeats it returns the later instant; see Repeat.
func (p *TimeParser) Parse(b []byte) (int64, error) {
	p.repeat = 0
	if ns, ok := p.sameDay.parse(b); ok {
		return ns, nil
	}
	if p.unit != 0 {
		return p.parseEpoch(Trim(b))
	}
	return p.parseCivil(Trim(b))
}

func (p *TimeParser) parseCivil(b []byte) (int64, error) {
	c := cursor{rest: b}
	var t civil
	if p.pattern != "" {
		c.pattern(p.pattern, &t)
	} else {
		c.iso(&t)
	}
	var ambiguous bool
	if p.order != 0 && !c.done() {
		c, t = cursor{rest: b}, civil{}
		ambiguous = c.loose(&t, p.order)
	}
	wall, ok := t.wall()
	switch {
	case !c.done() && p.epochs:
		return p.parseAnyEpoch(b)
	case !ok || !c.done():
		return 0, p.mismatch
	case ambiguous:
		return 0, ErrAmbiguousDate
	}
	ns, err := p.resolve(wall, &t)
	// Only a day that is written in full, is far from the ends of time and has one offset will do.
	if t.clockLength == len(b)-clockAt && len(b) >= clockEnd && t.zoneLength <= 8 && t.zone == nil && err == nil && t.year > 1677 && t.year < 2262 {
		seconds := (t.hour*60+t.minute)*60 + t.second
		if midnight := wall - seconds; t.hasOffset || midnight >= p.clock.from && midnight+day/second <= p.clock.to {
			p.sameDay.learn(b, t.zoneLength, ns-seconds*second-t.nanos)
		}
	}
	return ns, err
}

// Local returns the instant at which the zone's clocks show wall, which counts
// nanoseconds from 1970 on those clocks.
func (p *TimeParser) Local(wall int64) (int64, error) {
	p.repeat = 0
	t := time.Unix(0, wall)
	return p.resolve(t.Unix(), &civil{nanos: int64(t.Nanosecond())})
}

// Repeat returns how long before the last result the clocks showed the same
// time. It is 0 unless they were put back in between.
func (p *TimeParser) Repeat() int64 { return p.repeat }

func (p *TimeParser) resolve(wall int64, t *civil) (int64, error) {
	at := wall - t.offset
	if !t.hasOffset {
		clock := &p.clock
		if t.zone != nil {
			clock = &wallClock{zone: t.zone}
		}
		var repeat int64
		var err error
		if at, repeat, err = clock.instant(wall); err != nil {
			return 0, err
		}
		p.repeat = repeat * second
	}
	const last = math.MaxInt64 / second
	ns := at*second + t.nanos
	if at >= last || at < -last {
		// In the first and last second, the sum may have wrapped or be an end of time.
		if at > last || at < -last-1 || (ns < 0) != (at < 0) || ns == math.MaxInt64 || ns == math.MinInt64 {
			return 0, ErrTimeRange
		}
	}
	return ns, nil
}

func (p *TimeParser) parseEpoch(b []byte) (int64, error) {
	if x, ok := ParseInt(b); ok && x >= 0 {
		if high, ns := bits.Mul64(uint64(x), uint64(p.unit)); high == 0 && ns < math.MaxInt64 {
			return int64(ns), nil
		}
	}
	number, negative := cutSign(b)
	ns, err := scaleDecimal(number, p.unit)
	if errors.Is(err, strconv.ErrSyntax) && bytes.ContainsAny(number, "eE") {
		if x, ok := ParseFloat(b); ok {
			ns, err = scaleDecimal(strconv.AppendFloat(nil, math.Abs(x), 'f', -1, 64), p.unit)
		}
	}
	switch {
	case errors.Is(err, errOverflow), ns == math.MaxInt64:
		return 0, ErrTimeRange
	case err != nil:
		return 0, p.mismatch
	case negative:
		return -ns, nil
	}
	return ns, nil
}

// civil is a timestamp as it is written.
type civil struct {
	year, month, day, hour, minute, second, nanos int64

	offset    int64
	hasOffset bool
	zone      *time.Location
	// How much of an ISO text was left at its time of day, and at its zone.
	clockLength, zoneLength int
}

// wall returns the local time in seconds since 1970, if the calendar has it.
// 24:00:00 and a leap second are the first instant of what follows them.
func (t *civil) wall() (int64, bool) {
	date := time.Date(int(t.year), time.Month(t.month), int(t.day), 0, 0, 0, 0, time.UTC)
	clock := (t.hour*60+t.minute)*60 + t.second
	ok := t.month >= 1 && t.month <= 12 && (t.day >= 1 && t.day <= 28 || int64(date.Day()) == t.day) &&
		(t.hour < 24 || clock == 24*60*60 && t.nanos == 0) && t.minute < 60 && (t.second < 60 || t.second == 60 && t.minute == 59)
	return date.Unix() + clock, ok
}

func (c *cursor) iso(t *civil) {
	t.year = c.number(4, 4)
	if c.atDigit() {
		t.month, t.day = c.number(2, 2), c.number(2, 2)
		c.require(c.accept('T'))
		t.hour, t.minute, t.second = c.number(2, 2), c.number(2, 2), c.number(2, 2)
		c.isoTail(t)
		return
	}
	separator := byte('-')
	if !c.accept(separator) {
		separator = '/'
		c.require(c.accept(separator))
	}
	t.month = c.number(1, 2)
	c.require(c.accept(separator))
	t.day = c.number(1, 2)
	if !c.accept('T') && !c.accept(' ') && !c.accept('t') {
		return
	}
	t.clockLength = len(c.rest)
	t.hour = c.number(1, 2)
	c.require(c.accept(':'))
	t.minute = c.number(2, 2)
	if c.accept(':') {
		t.second = c.number(2, 2)
		c.isoTail(t)
	} else {
		c.isoZone(t)
	}
}

// isoTail reads what may follow the seconds.
func (c *cursor) isoTail(t *civil) {
	if c.accept('.') || c.accept(',') {
		t.nanos = c.fraction()
	}
	c.isoZone(t)
}

func (c *cursor) isoZone(t *civil) {
	switch t.zoneLength = len(c.rest); {
	case len(c.rest) == 0:
	case len(c.rest) == 1 || c.rest[0] == '+' || c.rest[0] == '-':
		t.offset, t.hasOffset = c.offset(), true
	default:
		c.skipSpaces()
		c.zone(t)
	}
}

// AppendTime writes an instant in RFC 3339, with the digits of a second that it needs.
func AppendTime(dst []byte, ns int64, zone *time.Location) []byte {
	t := time.Unix(0, ns).In(zone)
	if _, offset := t.Zone(); offset%60 != 0 {
		return t.AppendFormat(dst, time.RFC3339Nano+":00") // local mean time, before zones were agreed
	}
	return t.AppendFormat(dst, time.RFC3339Nano)
}
