package literal

import (
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// expandPattern checks a strftime pattern and spells out its shorthands.
//
// Patterns are read here because timefmt's parser takes 31 February for a day in
// March, stops at microseconds and takes an unknown zone for UTC.
func expandPattern(format string) (string, error) {
	if !strings.Contains(format, "%") {
		return "", fmt.Errorf("%q is not a time format: use a strftime pattern such as '%%d/%%m/%%Y %%H:%%M:%%S', day_first, month_first, year_first, epoch_s, epoch_ms, epoch_us or epoch_ns", format)
	}
	pattern := strings.NewReplacer("%%", "%%", "%-", "%", "%:z", "%z", "%F", "%Y-%m-%d", "%x", "%Y-%m-%d", "%D", "%m/%d/%y",
		"%T", "%H:%M:%S", "%X", "%H:%M:%S", "%R", "%H:%M", "%c", "%Y-%m-%d %H:%M:%S").Replace(format)
	for rest := pattern; ; rest = rest[1:] {
		var more bool
		if _, rest, more = strings.Cut(rest, "%"); !more {
			return pattern, nil
		}
		if rest == "" || !strings.Contains("YymdejbBhaAHIMSfgnpzZs%", rest[:1]) {
			return "", fmt.Errorf("the time format %q has %%%.1s, which cannot be read: use %%Y %%y %%m %%b %%d %%j %%a %%H %%I %%p %%M %%S %%f %%z %%Z or %%s", format, rest)
		}
	}
}

func (c *cursor) pattern(pattern string, t *civil) {
	t.year, t.month, t.day = 1900, 1, 1
	var halfDay, afternoon bool
	dayOfYear := int64(-1)
	for i := 0; i < len(pattern) && !c.failed; i++ {
		if pattern[i] == ' ' {
			c.skipSpaces()
			continue
		}
		if pattern[i] != '%' {
			c.require(c.accept(pattern[i]))
			continue
		}
		switch i++; pattern[i] {
		case 'Y':
			t.year = c.number(4, 4)
		case 'y':
			t.year = fullYear(c.number(2, 2))
		case 'm':
			t.month = c.number(1, 2)
		case 'b', 'B', 'h':
			t.month = name(c, time.January, time.December, time.Month.String)
		case 'a', 'A':
			name(c, time.Sunday, time.Saturday, time.Weekday.String)
		case 'd', 'e':
			t.day = c.number(1, 2)
		case 'j':
			dayOfYear = c.number(1, 3)
		case 'H':
			t.hour = c.number(1, 2)
		case 'I':
			t.hour = c.number(1, 2)
			c.require(t.hour >= 1 && t.hour <= 12)
		case 'p':
			halfDay, afternoon = true, c.acceptWord("PM")
			c.require(afternoon || c.acceptWord("AM"))
		case 'M':
			t.minute = c.number(1, 2)
		case 'S':
			t.second = c.number(1, 2)
		case 'f', 'g', 'n':
			t.nanos = c.fraction()
		case 'z', 'Z':
			c.zone(t)
		case 's':
			t.setDate(time.Unix(0, 0).UTC())
			t.offset, t.hasOffset = -c.number(1, 12), true
		default:
			c.require(c.accept('%'))
		}
	}
	if halfDay {
		c.require(t.hour <= 12 || afternoon)
		if t.hour == 12 {
			t.hour = 0
		}
		if afternoon && t.hour < 12 {
			t.hour += 12
		}
	}
	if dayOfYear >= 0 {
		date := time.Date(int(t.year), time.January, int(dayOfYear), 0, 0, 0, 0, time.UTC)
		c.require(int64(date.Year()) == t.year)
		t.setDate(date)
	}
}

func (t *civil) setDate(date time.Time) {
	year, month, day := date.Date()
	t.year, t.month, t.day = int64(year), int64(month), int64(day)
}

// Strftime writes an instant by a strftime pattern. As in DuckDB, %g, %f and %n
// are milli-, micro- and nanoseconds, %c and %x are ISO, and %z is +01 or +05:30.
func Strftime(dst []byte, ns int64, format string, zone *time.Location) []byte {
	t := time.Unix(0, ns).In(zone)
	from := 0
	for i := 0; i+1 < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		i++
		if !strings.Contains("gncxz", format[i:i+1]) {
			continue
		}
		dst, from = timefmt.AppendFormat(dst, t, format[from:i-1]), i+1
		switch format[i] {
		case 'g':
			dst = fmt.Appendf(dst, "%03d", t.Nanosecond()/1e6)
		case 'n':
			dst = fmt.Appendf(dst, "%09d", t.Nanosecond())
		case 'c':
			dst = t.AppendFormat(dst, time.DateTime)
		case 'x':
			dst = t.AppendFormat(dst, time.DateOnly)
		case 'z':
			dst = timefmt.AppendFormat(dst, t, "%:::z")
		}
	}
	return timefmt.AppendFormat(dst, t, format[from:])
}
