package draw

import (
	"iter"
	"math"
	"time"
)

const (
	day   = 24 * time.Hour
	week  = 7 * day
	month = 30 * day
	year  = 12 * month
)

// timeSteps are the distances between ticks from a second up. Months and years
// stand for the calendar's.
var timeSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, week, 2 * week, month, 2 * month, 3 * month, 6 * month,
	year, 2 * year, 5 * year, 10 * year, 20 * year, 50 * year, 100 * year,
}

type timeAxis struct {
	name     string
	zone     *time.Location
	from, to int64
}

// span makes the axis cover the lines.
func (a *timeAxis) span(lines []line) {
	a.from, a.to = math.MaxInt64, math.MinInt64
	for _, l := range lines {
		a.from, a.to = min(a.from, l.ts[0]), max(a.to, l.ts[len(l.ts)-1])
	}
}

// since is unsigned because timestamps may be further apart than an int64 holds.
func (a timeAxis) since(t int64) float64 { return float64(uint64(t - a.from)) }

func (a timeAxis) fraction(t int64) float64 {
	if a.from == a.to {
		return 0.5
	}
	return a.since(t) / a.since(a.to)
}

// ticks marks round local times, for an axis as long as so many characters.
func (a timeAxis) ticks(characters int) []tick {
	step := a.step(characters)
	first, last := time.Unix(0, a.from).In(a.zone), time.Unix(0, a.to)
	layout, dateLayout := layouts(step)
	var ticks []tick
	date, passed := "", first.Add(-1)
	for t := range roundTimes(first, step) {
		if t.After(last) || a.from == a.to {
			break
		}
		if !t.After(passed) {
			continue
		}
		passed = t
		mark := tick{at: a.fraction(t.UnixNano()), label: t.Format(layout)}
		if now := t.Format(dateLayout); now != date {
			mark.under, date = now, now
		}
		ticks = append(ticks, mark)
	}
	if len(ticks) == 0 {
		return []tick{{a.fraction(a.from), first.Format("15:04:05.999999999"), first.Format(time.DateOnly)}}
	}
	return ticks
}

// step is the least that leaves room between labels.
func (a timeAxis) step(characters int) time.Duration {
	var steps []time.Duration
	for unit := time.Nanosecond; unit < time.Second; unit *= 10 {
		steps = append(steps, unit, 2*unit, 5*unit)
	}
	for _, step := range append(steps, timeSteps...) {
		layout, _ := layouts(step)
		if float64(step)/a.since(a.to)*float64(characters) >= float64(len(layout)+4) {
			return step
		}
	}
	return timeSteps[len(timeSteps)-1]
}

func layouts(step time.Duration) (label, under string) {
	switch {
	case step < time.Microsecond:
		return "15:04:05.000000000", time.DateOnly
	case step < time.Millisecond:
		return "15:04:05.000000", time.DateOnly
	case step < time.Second:
		return "15:04:05.000", time.DateOnly
	case step < time.Minute:
		return time.TimeOnly, time.DateOnly
	case step < day:
		return "15:04", time.DateOnly
	case step < month:
		return "Jan 2", "2006"
	case step < year:
		return "Jan", "2006"
	}
	return "2006", ""
}

// roundTimes yields multiples of step on the local clock, from one that is not
// after t. Steps of up to an hour keep their length when the clocks change.
func roundTimes(t time.Time, step time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		// Truncate counts from the year 1, which began on a Monday.
		wall := wallClock(t).Truncate(step)
		if step <= time.Hour {
			for round := t.Add(wall.Sub(wallClock(t))); yield(round); {
				round = round.Add(step)
			}
			return
		}
		months := int(step / month)
		if months > 0 {
			index := 12*t.Year() + int(t.Month()) - 1
			wall = time.Date(0, time.Month(index-index%months+1), 1, 0, 0, 0, 0, time.UTC)
		}
		for {
			round := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), 0, 0, 0, t.Location())
			// A time that the clocks skipped stands for the first one after the gap.
			if !yield(round.Add(max(wall.Sub(wallClock(round)), 0))) {
				return
			}
			if months > 0 {
				wall = wall.AddDate(0, months, 0)
			} else {
				wall = wall.Add(step)
			}
		}
	}
}

// wallClock returns the instant at which UTC reads as t does in its own zone.
func wallClock(t time.Time) time.Time {
	_, east := t.Zone()
	return t.UTC().Add(time.Duration(east) * time.Second)
}
