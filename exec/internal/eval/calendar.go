package eval

import (
	"fmt"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	second = int64(time.Second)
	day    = int64(24 * time.Hour)
)

var calendarKernels = kernelTable{
	"time_bucket(DURATION, TIMESTAMP)":      timeBucket,
	"month_bucket(INT, TIMESTAMP)":          timeBucket,
	"date_trunc(TEXT, TIMESTAMP)":           dateTrunc,
	"date_diff(TEXT, TIMESTAMP, TIMESTAMP)": dateDiff,
	"date_part(TEXT, TIMESTAMP)":            datePart,
	"date_part(TEXT, DURATION)":             durationPart,
}

// clockUnits has the length of each unit, and of the next one that its field counts within.
var clockUnits = map[string]struct{ length, within int64 }{
	"nanosecond": {1, 60 * second}, "microsecond": {1e3, 60 * second}, "millisecond": {1e6, 60 * second},
	"second": {second, 60 * second}, "minute": {60 * second, 3600 * second}, "hour": {3600 * second, day},
}

// monthsIn has the units that are whole months.
var monthsIn = map[string]int64{"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200, "millennium": 12000}

// localClock tells a zone's time. It remembers how long the last offset holds,
// since neighbouring rows nearly always share one.
type localClock struct {
	zone     *time.Location
	from, to int64 // seconds
	offset   int64 // seconds
}

// read returns the local time as seconds since 1970 on the zone's clocks.
func (c *localClock) read(t int64) int64 {
	seconds := algebra.FloorDiv(t, second)
	if seconds < c.from || seconds >= c.to {
		local := time.Unix(seconds, 0).In(c.zone)
		_, offset := local.Zone()
		from, to := local.ZoneBounds()
		c.from, c.to, c.offset = from.Unix(), to.Unix(), int64(offset)
		if to.IsZero() {
			c.to = batch.EndOfTime
		}
	}
	return seconds + c.offset
}

// since returns how much of a span, which divides a day, has passed on the clock.
func (c *localClock) since(t, span int64) int64 {
	return (floorMod(c.read(t), day/second)*second + floorMod(t, second)) % span
}

// date returns a time whose fields in UTC are the local ones.
func (c *localClock) date(t int64) time.Time { return time.Unix(c.read(t), 0).UTC() }

func (c *localClock) days(t int64) int64 { return algebra.FloorDiv(c.read(t), day/second) }

// months counts from the year 0.
func (c *localClock) months(t int64) int64 {
	year, month, _ := c.date(t).Date()
	return int64(year)*12 + int64(month-1)
}

func floorMod(a, b int64) int64 { return a%b + (a%b)>>63&b }

// bucketFinder remembers the last bucket that it found.
type bucketFinder struct {
	step     algebra.Extent
	grid     *algebra.Grid
	from, to int64
}

func (f *bucketFinder) start(at site, step algebra.Extent, a vectors, i int) (int64, error) {
	if step.Count <= 0 {
		return 0, fmt.Errorf("the width of a bucket must be positive, and %s is not", shown(a[0], i))
	}
	if step != f.step {
		grid, err := algebra.NewGrid(step, at.Zone)
		if err != nil {
			return 0, err
		}
		*f = bucketFinder{step: step, grid: grid}
	}
	if t := a[1].Ints[i]; t < f.from || t >= f.to {
		k := f.grid.Index(t)
		f.from, f.to = f.grid.At(k), f.grid.At(k+1)
	}
	if f.from == batch.NoTime {
		return 0, at.overflow(a, i)
	}
	return f.from, nil
}

func timeBucket(at site) kernel {
	var buckets bucketFinder
	return numberRows(func(a vectors, i int) (int64, error) {
		step := algebra.Extent{Count: a[0].Ints[i]}
		switch {
		case a[0].Type == batch.Int:
			step.Unit = algebra.Months
		case step.Count%(7*day) == 0:
			step = algebra.Extent{Count: step.Count / (7 * day), Unit: algebra.Weeks}
		case step.Count%day == 0:
			step = algebra.Extent{Count: step.Count / day, Unit: algebra.Days}
		}
		return buckets.start(at, step, a, i)
	})
}

func dateTrunc(at site) kernel {
	word, clock := at.Args[0].Value.Bytes, localClock{zone: at.zone}
	if unit, ok := clockUnits[word]; ok {
		return fitting(func(a vectors, i int) (int64, bool) {
			t := a[1].Ints[i]
			return add(t, -clock.since(t, unit.length))
		})(at)
	}
	step := algebra.Extent{Count: monthsIn[word], Unit: algebra.Months}
	switch word {
	case "day":
		step = algebra.Extent{Count: 1, Unit: algebra.Days}
	case "week":
		step = algebra.Extent{Count: 1, Unit: algebra.Weeks}
	case "century", "millennium":
		return truncateToAge(at, step.Count)
	}
	var buckets bucketFinder
	return numberRows(func(a vectors, i int) (int64, error) { return buckets.start(at, step, a, i) })
}

// truncateToAge is for the units of which 1970 is not a multiple.
func truncateToAge(at site, months int64) kernel {
	clock := localClock{zone: at.zone}
	grid, err := algebra.NewGrid(algebra.Extent{Count: 1, Unit: algebra.Months}, at.Zone)
	if err != nil {
		return failing(err)
	}
	return fitting(func(a vectors, i int) (int64, bool) {
		return grid.At(clock.months(a[1].Ints[i])/months*months - 1970*12), true
	})(at)
}

func dateDiff(at site) kernel {
	word := at.Args[0].Value.Bytes
	first, last := localClock{zone: at.zone}, localClock{zone: at.zone}
	unit, months := clockUnits[word].length, monthsIn[word]
	return fitting(func(a vectors, i int) (int64, bool) {
		switch from, to := a[1].Ints[i], a[2].Ints[i]; {
		case unit > second:
			start := func(c *localClock, t int64) int64 { return algebra.FloorDiv(t, second) - c.since(t, unit)/second }
			return (start(&last, to) - start(&first, from)) / (unit / second), true
		case unit > 0:
			return add(algebra.FloorDiv(to, unit), -algebra.FloorDiv(from, unit))
		case months > 0:
			return last.months(to)/months - first.months(from)/months, true
		case word == "week":
			return (last.days(to) - first.days(from)) / 7, true
		default:
			return last.days(to) - first.days(from), true
		}
	})(at)
}

var dateFields = map[string]func(local time.Time) int{
	"year":       time.Time.Year,
	"quarter":    func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"month":      func(t time.Time) int { return int(t.Month()) },
	"week":       func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"day":        time.Time.Day,
	"decade":     func(t time.Time) int { return t.Year() / 10 },
	"century":    func(t time.Time) int { return (t.Year() + 99) / 100 },
	"millennium": func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"dow":        func(t time.Time) int { return int(t.Weekday()) },
	"isodow":     func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"doy":        time.Time.YearDay,
	"isoyear":    func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"yearweek":   func(t time.Time) int { year, week := t.ISOWeek(); return 100*year + week },
}

var offsetFields = map[string]func(seconds int64) int64{
	"timezone":        func(seconds int64) int64 { return seconds },
	"timezone_hour":   func(seconds int64) int64 { return seconds / 3600 },
	"timezone_minute": func(seconds int64) int64 { return seconds / 60 % 60 },
}

func datePart(at site) kernel {
	word, clock := at.Args[0].Value.Bytes, localClock{zone: at.zone}
	if unit, ok := clockUnits[word]; ok {
		return afterField(func(t int64) int64 { return clock.since(t, unit.within) / unit.length })
	}
	if field, ok := dateFields[word]; ok {
		return afterField(func(t int64) int64 { return int64(field(clock.date(t))) })
	}
	field := offsetFields[word]
	return afterField(func(t int64) int64 { return field(clock.read(t) - algebra.FloorDiv(t, second)) })
}

func durationPart(at site) kernel {
	if unit, ok := clockUnits[at.Args[0].Value.Bytes]; ok {
		return afterField(func(d int64) int64 { return d % unit.within / unit.length })
	}
	return afterField(func(d int64) int64 { return d / day })
}

// afterField applies f to the argument that follows the name of the field.
func afterField(f func(int64) int64) kernel {
	apply := unary(f)
	return func(args vectors, n int, out *batch.Vector) error { return apply(args[1:], n, out) }
}
