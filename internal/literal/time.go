package literal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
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
	mismatch error
	clock    wallClock
	repeat   int64

	// The last "YYYY-MM-DD HH:MM" that was read, and its local time in seconds.
	prefix     [2]uint64
	prefixWall int64
	hasPrefix  bool
}

var epochUnits = map[string]int64{"epoch_s": 1e9, "epoch_ms": 1e6, "epoch_us": 1e3, "epoch_ns": 1}

// NewTimeParser takes a strftime pattern, epoch_s, epoch_ms, epoch_us, epoch_ns,
// or "" for ISO 8601. Timestamps that name no zone are in zone.
func NewTimeParser(format string, zone *time.Location) (*TimeParser, error) {
	p := &TimeParser{clock: wallClock{zone: zone}, unit: epochUnits[strings.ToLower(format)]}
	if format == "" {
		p.mismatch = errors.New("is not a TIMESTAMP")
		return p, nil
	}
	p.mismatch = fmt.Errorf("is not a TIMESTAMP in the format '%s'", format)
	if p.unit != 0 {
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

// Parse returns nanoseconds since the epoch. Of a local time that daylight
// saving repeats it returns the later instant; see Repeat.
func (p *TimeParser) Parse(b []byte) (int64, error) {
	p.repeat = 0
	if p.hasPrefix && len(b) >= 19 && p.prefix == prefixOf(b) && b[16] == ':' && b[17]-'0' <= 5 && isDigit(b[18]) {
		c := cursor{rest: b[19:]}
		t := civil{second: int64(b[17]-'0')*10 + int64(b[18]-'0')}
		if c.isoTail(&t); c.done() {
			return p.resolve(p.prefixWall+t.second, &t)
		}
	}
	c := cursor{rest: Trim(b)}
	var t civil
	switch {
	case p.unit != 0:
		return p.parseEpoch(c.rest)
	case p.pattern != "":
		c.pattern(p.pattern, &t)
	default:
		c.iso(&t)
	}
	wall, ok := t.wall()
	if !ok || !c.done() {
		return 0, p.mismatch
	}
	if len(b) >= 19 && t.secondsAt == len(b)-17 && !isSpace(b[len(b)-1]) && t.hour < 24 {
		p.prefix, p.prefixWall, p.hasPrefix = prefixOf(b), wall-t.second, true
	}
	return p.resolve(wall, &t)
}

func prefixOf(b []byte) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])}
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
	secondsAt int // how much of an ISO text was left at its seconds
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
	t.hour = c.number(1, 2)
	c.require(c.accept(':'))
	t.minute = c.number(2, 2)
	if c.accept(':') {
		t.secondsAt = len(c.rest)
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
	switch {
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
