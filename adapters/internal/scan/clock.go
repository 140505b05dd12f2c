package scan

import (
	"time"

	"github.com/moteql/moteql/internal/batch"
)

// clock follows a column of timestamps, to tell which of its two meanings a
// local time has in the hour that daylight saving repeats.
type clock struct {
	started bool
	last    int64
	step    int64 // from the time before last to last
	// run counts the rows at last, and lastRun those at the time before.
	run, lastRun int
	// trend sums the recent steps, and is well below zero where the newest rows come
	// first. No one step, such as that to the next sensor's rows, turns it.
	trend int64
}

func (j *Judge) settleTimes(b *Block) {
	if j.plan.Rules.Zone() == time.UTC {
		return
	}
	for i, v := range j.out.Cols {
		if v.Type != batch.Timestamp {
			continue
		}
		c, repeats := &j.clocks[i], b.Notes[i].Repeats
		for row := range v.Ints {
			if len(repeats) > 0 && repeats[0].Row == row {
				v.Ints[row] = c.choose(v.Ints[row]-repeats[0].By, v.Ints[row])
				repeats = repeats[1:]
			}
			if !v.IsNull(row) {
				c.see(v.Ints[row])
			}
		}
	}
}

func (c *clock) see(t int64) {
	const hour = int64(time.Hour)
	if c.started && t != c.last {
		c.step, c.lastRun, c.run = t-c.last, c.run, 0
		c.trend = min(max(c.trend+min(max(c.step, -hour), hour), -4*hour), 4*hour)
	}
	c.started, c.last = true, t
	c.run++
}

// choose takes the meaning that the file's order comes to first, unless the
// rows have already passed it.
func (c *clock) choose(early, late int64) int64 {
	gap := late - early
	jitter := gap / 12
	first, second, direction := early, late, int64(1)
	if c.trend < -jitter {
		first, second, direction = late, early, -1
	}
	passed := func(t int64) bool { return c.started && (c.last-t)*direction > jitter }
	// Hourly readings show the same time twice running; several sensors do so every hour.
	hourIsFull := c.last == first && c.step == gap*direction && c.run >= c.lastRun
	if hourIsFull || passed(first) && !passed(second) {
		return second
	}
	return first
}
