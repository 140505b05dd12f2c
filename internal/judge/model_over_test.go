package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// endless, or its negative, is UNBOUNDED in a frame.
const endless = math.MaxInt32

type over struct {
	partition []*expr
	order     []ordering
	frame     string // ROWS, RANGE, or empty
	from, to  int    // negative is PRECEDING; for RANGE, in units
	unit      unit   // of a RANGE over timestamps
	hold      extent // the second argument of sustained
}

func (o *over) String() string {
	var parts []string
	if len(o.partition) > 0 {
		parts = append(parts, "PARTITION BY "+commas(o.partition, (*expr).String))
	}
	if len(o.order) > 0 {
		parts = append(parts, "ORDER BY "+commas(o.order, ordering.String))
	}
	if o.frame != "" {
		parts = append(parts, o.frame+" BETWEEN "+o.bound(o.from)+" AND "+o.bound(o.to))
	}
	return strings.Join(parts, " ")
}

func (o *over) bound(offset int) string {
	direction, n := " FOLLOWING", offset
	if offset < 0 {
		direction, n = " PRECEDING", -offset
	}
	switch {
	case n == 0:
		return "CURRENT ROW"
	case n == endless:
		return "UNBOUNDED" + direction
	case o.frame == "RANGE":
		return "INTERVAL " + extent{n, o.unit}.long() + direction
	}
	return fmt.Sprint(n, direction)
}

// framed returns the frame of row i of a sorted partition.
func (o *over) framed(rows []tuple, i int) []tuple {
	var frame []tuple
	for j, r := range rows {
		inside := orderOf(o.order)(r, rows[i]) <= 0
		switch o.frame {
		case "ROWS":
			inside = o.from <= j-i && j-i <= o.to
		case "RANGE":
			d, step := r.time-rows[i].time, int64(o.unit.length)
			inside = (o.from == -endless || int64(o.from)*step <= d) && (o.to == endless || d <= int64(o.to)*step)
		}
		if inside {
			frame = append(frame, r)
		}
	}
	return frame
}

// analyse computes a call with OVER for each of the rows, which are in time order.
func (c *call) analyse(rows []tuple) []value {
	numbered := slices.Clone(rows)
	for i := range numbered {
		numbered[i].id[0] = int32(i)
	}
	results := make([]value, len(rows))
	for _, partition := range groupBy(numbered, keyOf(c.over.partition)) {
		slices.SortStableFunc(partition, orderOf(c.over.order))
		for i, r := range partition {
			results[r.id[0]] = c.analyseRow(partition, i)
		}
	}
	return results
}

func (c *call) analyseRow(rows []tuple, i int) value {
	order := orderOf(c.over.order)
	ahead := keep(rows, func(r tuple) bool { return order(r, rows[i]) < 0 })
	nth := func(rows []tuple, n int) value {
		if n < 0 || n >= len(rows) {
			return null
		}
		return c.args[0].of(rows[n])
	}
	frame := c.over.framed(rows, i)
	switch c.name {
	case "row_number":
		return integer(int64(i + 1))
	case "rank":
		return integer(int64(len(ahead) + 1))
	case "dense_rank":
		return integer(int64(len(slices.CompactFunc(ahead, func(a, b tuple) bool { return order(a, b) == 0 })) + 1))
	case "lag":
		return nth(rows, i-int(c.args[1].of(rows[i]).Int))
	case "lead":
		return nth(rows, i+int(c.args[1].of(rows[i]).Int))
	case "first_value":
		return nth(frame, 0)
	case "last_value":
		return nth(frame, len(frame)-1)
	case "sustained":
		return c.sustained(rows[:i+1])
	}
	return c.aggregate(frame, false)
}

// sustained replays the alarm from the first row, and returns what it does on the last.
func (c *call) sustained(rows []tuple) value {
	holds, clears := c.args[0], not(c.args[0])
	if len(c.args) > 2 {
		clears = c.args[2]
	}
	raised, since, event := false, 0, null
	for i, r := range rows {
		event = null
		if !holds.passes(r) {
			since = i + 1
		}
		if raised && clears.passes(r) {
			raised, event = false, text("clear")
		} else if !raised && since <= i && r.time-rows[since].time >= c.over.hold.nanos() {
			raised, event = true, text("raise")
		}
	}
	return event
}
