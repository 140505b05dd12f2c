package draw

import (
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
	date := ""
	for t := floor(first, step); !t.After(last) && a.from < a.to; t = next(t, step) {
		if t.Before(first) {
			continue
		}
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

// floor returns a round local time that is not after t. Weeks begin on Monday.
func floor(t time.Time, step time.Duration) time.Time {
	y, m, d := t.Date()
	switch {
	case step >= year:
		y, m, d = y-y%int(step/year), time.January, 1
	case step >= month:
		m, d = m-(m-1)%time.Month(step/month), 1
	case step >= week:
		d -= (int(t.Weekday()) + 6) % 7
	case step <= time.Hour:
		_, east := t.Zone()
		offset := time.Duration(east) * time.Second
		return t.Add(offset).Truncate(step).Add(-offset)
	}
	return time.Date(y, m, d, 0, 0, 0, 0, t.Location())
}

// next keeps to round local times across a change of daylight saving.
func next(t time.Time, step time.Duration) time.Time {
	if step <= time.Hour {
		return t.Add(step)
	}
	// A round time that the clocks skipped may have come out an hour early.
	y, m, d := t.Add(time.Hour).Date()
	switch {
	case step >= month:
		return time.Date(y, m+time.Month(step/month), 1, 0, 0, 0, 0, t.Location())
	case step >= day:
		return time.Date(y, m, d+int(step/day), 0, 0, 0, 0, t.Location())
	}
	hours := int(step / time.Hour)
	for hour := 0; ; hour += hours {
		if round := time.Date(y, m, d, hour, 0, 0, 0, t.Location()); round.After(t) {
			return round
		}
	}
}
