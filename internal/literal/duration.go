package literal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	second = int64(time.Second)
	minute = int64(time.Minute)
	hour   = int64(time.Hour)
	day    = 24 * hour
)

// UnitNanos returns the length of a unit from ns to weeks, by its short or long
// name in any letter case. Months and years have no fixed length.
func UnitNanos(word string) (int64, bool) {
	switch strings.ToLower(word) {
	case "ns", "nanosecond", "nanoseconds":
		return 1, true
	case "us", "µs", "microsecond", "microseconds":
		return 1e3, true
	case "ms", "millisecond", "milliseconds":
		return 1e6, true
	case "s", "sec", "secs", "second", "seconds":
		return second, true
	case "min", "mins", "minute", "minutes":
		return minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return hour, true
	case "d", "day", "days":
		return day, true
	case "w", "week", "weeks":
		return 7 * day, true
	}
	return 0, false
}

// ParseDuration reads a sum of terms such as 250ms, 1.5h, '5 minutes' and
// 01:30:00. A sign holds for its own term and those joined to it with no space.
func ParseDuration(s string) (int64, error) {
	total, err := parseDuration([]byte(s))
	if err != nil {
		return 0, fmt.Errorf("%q %w", s, err)
	}
	return total, nil
}

var (
	errNotDuration   = errors.New("is not a DURATION such as 30s, 10min or 01:30:00")
	errDurationRange = errors.New("is out of range for a DURATION, which holds 292 years")
)

func parseDuration(b []byte) (int64, error) {
	var total int64
	var negative bool
	b = Trim(b)
	for first := true; first || len(b) > 0; first = false {
		if first || isSpace(b[0]) {
			b, negative = cutSign(Trim(b))
		}
		term, rest, err := durationTerm(b)
		if negative {
			term = -term
		}
		switch {
		case errors.Is(err, errOverflow), term > 0 && total > math.MaxInt64-term, term < 0 && total < -math.MaxInt64-term:
			return 0, errDurationRange
		case err != nil:
			return 0, errNotDuration
		}
		total, b = total+term, rest
	}
	return total, nil
}

func durationTerm(b []byte) (term int64, rest []byte, err error) {
	rest = bytes.TrimLeft(b, "0123456789.:")
	number := b[:len(b)-len(rest)]
	if bytes.IndexByte(number, ':') >= 0 {
		term, err = clockTerm(number)
		return term, rest, err
	}
	rest = Trim(rest)
	end := bytes.IndexAny(rest, "0123456789. \t")
	if end < 0 {
		end = len(rest)
	}
	unit, ok := UnitNanos(view(rest[:end]))
	if !ok {
		return 0, nil, errNotDuration
	}
	term, err = scaleDecimal(number, unit)
	return term, rest[end:], err
}

func clockTerm(b []byte) (int64, error) {
	var total int64
	for _, unit := range [...]int64{hour, minute, second} {
		number, rest, more := bytes.Cut(b, []byte{':'})
		part, err := scaleDecimal(number, unit)
		switch {
		case err != nil:
			return 0, err
		case unit != hour && part > 60*unit-1:
			return 0, errNotDuration
		case total > math.MaxInt64-part:
			return 0, errOverflow
		case !more:
			return total + part, nil
		}
		total, b = total+part, rest
	}
	return 0, errNotDuration
}

// AppendDuration writes a duration as 01:30:00, 2 days or 1 day 00:00:03.5.
func AppendDuration(dst []byte, ns int64) []byte {
	days, rest := ns/day, ns%day
	if days != 0 {
		dst = append(strconv.AppendInt(dst, days, 10), " day"...)
		if days != 1 && days != -1 {
			dst = append(dst, 's')
		}
		if rest == 0 {
			return dst
		}
		dst = append(dst, ' ')
	}
	if rest < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	return time.Unix(0, rest).UTC().AppendFormat(dst, "15:04:05.999999999")
}
