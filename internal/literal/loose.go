package literal

import (
	"errors"
	"strings"
	"time"
)

// Order is a set of ways to read the three numbers of a date such as 03/04/25.
type Order uint8

// The orders. YearFirst is only in doubt where the year has two digits.
const (
	DayFirst Order = 1 << iota
	MonthFirst
	YearFirst
	AnyOrder = DayFirst | MonthFirst | YearFirst
)

var orderFormats = map[string]Order{"day_first": DayFirst, "month_first": MonthFirst, "year_first": YearFirst}

// Format returns the time format that stands for one order, or "" for several.
func (o Order) Format() string {
	for name, order := range orderFormats {
		if order == o {
			return name
		}
	}
	return ""
}

// ErrAmbiguousDate is the error for a date that different orders give different meanings.
var ErrAmbiguousDate = errors.New("is a date that reads in more than one way")

// Loosen makes a parser of ISO 8601 also take the other spellings that have one meaning.
// With epochs it takes numbers too, if EpochFormat can tell their unit.
func (p *TimeParser) Loosen(epochs bool) {
	if p.pattern == "" && p.unit == 0 && p.order == 0 {
		p.order, p.epochs = AnyOrder, epochs
	}
}

// EpochFormat returns the unit in which a number is a time between 1989 and 2103, or "".
// The ranges leave out what else stands in a column of times: a spreadsheet's days, 20260131 and 202601310905.
func EpochFormat(number []byte) string {
	x, _ := ParseFloat(number)
	for _, format := range [...]string{"epoch_s", "epoch_ms", "epoch_us", "epoch_ns"} {
		if x >= 6e8 && x < 4.2e9 {
			return format
		}
		x /= 1000
	}
	return ""
}

// IsCompactHour reports whether a number reads as a year, month, day and hour, besides as seconds of the 2030s.
func IsCompactHour(number []byte) bool {
	c := cursor{rest: Trim(number)}
	t := civil{year: c.number(4, 4), month: c.number(2, 2), day: c.number(2, 2), hour: c.number(2, 2)}
	_, ok := t.wall()
	return ok && c.done() && t.year >= 1990 && t.year < 2100
}

func (p *TimeParser) parseAnyEpoch(b []byte) (int64, error) {
	if p.unit = epochUnits[EpochFormat(b)]; p.unit == 0 || IsCompactHour(b) {
		p.unit = 0
		return 0, p.mismatch
	}
	ns, err := p.parseEpoch(b)
	p.unit = 0
	return ns, err
}

// Date is one that is written as three numbers, of which the first is not a whole year.
type Date struct {
	Numbers [3]int64
	// Orders has those in which the calendar has it.
	Orders Order
	// Dotted dates have the day first wherever they are in use.
	Dotted    bool
	shortYear bool
}

// NumericDate returns the Date that a timestamp begins with. Its Orders is 0 if there is none.
func NumericDate(b []byte) Date {
	c := cursor{rest: Trim(b)}
	if d := c.looseDate(&civil{}); !c.failed {
		return d
	}
	return Date{}
}

func (d Date) read(order Order, t *civil) {
	n := d.Numbers
	switch order {
	case DayFirst:
		t.day, t.month, t.year = n[0], n[1], n[2]
	case MonthFirst:
		t.month, t.day, t.year = n[0], n[1], n[2]
	default:
		t.year, t.month, t.day = n[0], n[1], n[2]
	}
	if d.shortYear {
		t.year = fullYear(t.year)
	}
}

// settle fills in the one day that the allowed orders agree on.
func (d Date) settle(allowed Order, t *civil) (ambiguous bool) {
	if allowed == AnyOrder && d.Dotted {
		allowed = DayFirst
	}
	for order, found := DayFirst, false; order <= YearFirst; order <<= 1 {
		if allowed&d.Orders&order != 0 {
			before := *t
			d.read(order, t)
			ambiguous, found = ambiguous || found && before != *t, true
		}
	}
	// Unless the order is known, 13/04 is refused with 03/04, so that a feed does not work on some days only.
	return ambiguous || allowed == AnyOrder && d.Numbers[0] != d.Numbers[1]
}

func fullYear(twoDigits int64) int64 { return 1969 + (twoDigits+31)%100 }

func (c *cursor) atLetter() bool { return len(c.rest) > 0 && c.rest[0]|0x20-'a' < 26 }

func (c *cursor) acceptAny(set string) (b byte) {
	if len(c.rest) > 0 && strings.IndexByte(set, c.rest[0]) >= 0 {
		b, c.rest = c.rest[0], c.rest[1:]
	}
	return b
}

func (c *cursor) counted(most int) (x int64, digits int) {
	before := len(c.rest)
	x = c.number(1, most)
	return x, before - len(c.rest)
}

func (c *cursor) year() int64 {
	year, digits := c.counted(4)
	if c.require(digits%2 == 0); digits == 2 {
		return fullYear(year)
	}
	return year
}

// gap passes over what may stand next to a month's name.
func (c *cursor) gap() {
	c.acceptAny("-/.,")
	c.skipSpaces()
}

func (c *cursor) month() int64 {
	defer c.gap()
	if trial := *c; trial.acceptWord("Sept") && !trial.atLetter() {
		*c = trial
		return 9
	}
	return name(c, time.January, time.December, time.Month.String)
}

// looseDate fills in t, unless it returns a Date with Orders.
func (c *cursor) looseDate(t *civil) (d Date) {
	if trial := *c; c.atLetter() {
		if name(&trial, time.Sunday, time.Saturday, time.Weekday.String); !trial.failed {
			*c = trial
			c.gap()
		}
	}
	if c.atLetter() {
		t.month, t.day = c.month(), c.number(1, 2)
		c.gap()
		if len(c.rest) > 2 && c.rest[2] == ':' { // as C's ctime has it
			c.looseClock(t, false)
			c.skipSpaces()
		}
		t.year = c.year()
		return d
	}
	first, digits := c.counted(4)
	separator := c.acceptAny("-/. ")
	if c.require(digits != 3); separator == '.' && len(c.rest) > 1 && c.rest[0] == ' ' {
		c.skipSpaces()
	}
	if c.atLetter() && digits == 4 {
		t.year, t.month, t.day = first, c.month(), c.number(1, 2)
		return d
	} else if c.atLetter() {
		t.day, t.month, t.year = first, c.month(), c.year()
		return d
	}
	second, secondDigits := c.counted(2)
	c.require(separator > ' ' && c.accept(separator))
	if digits == 4 {
		t.year, t.month, t.day = first, second, c.number(1, 2)
		return d
	}
	last, lastDigits := c.counted(4)
	d = Date{Numbers: [3]int64{first, second, last}, Dotted: separator == '.', shortYear: lastDigits == 2}
	// 1.2.10 and 1-2-10 are more likely a version and a part.
	c.require(lastDigits == 4 || lastDigits == 2 && (separator == '/' || digits+secondDigits == 4 || len(c.rest) > 0))
	for order := DayFirst; order <= YearFirst; order <<= 1 {
		var day civil
		d.read(order, &day)
		if _, ok := day.wall(); ok && (order != YearFirst || d.shortYear && digits == 2) {
			d.Orders |= order
		}
	}
	c.require(d.Orders != 0)
	return d
}

func (c *cursor) looseClock(t *civil, isLast bool) {
	length := len(c.rest)
	t.hour = c.number(1, 2)
	separator := c.acceptAny(":.")
	t.minute = c.number(2, 2)
	if c.require(separator != 0); c.accept(separator) {
		if t.second = c.number(2, 2); c.acceptAny(".,") != 0 {
			t.nanos = c.fraction()
		}
	} else {
		c.require(separator == ':')
	}
	trial := *c
	trial.skipSpaces()
	trial.acceptWord("\u202f")
	if afternoon := trial.acceptWord("PM") || trial.acceptWord("p.m."); afternoon || trial.acceptWord("AM") || trial.acceptWord("a.m.") {
		*c = trial
		c.require(t.hour >= 1 && t.hour <= 12)
		if t.hour %= 12; afternoon {
			t.hour += 12
		}
	} else if isLast && separator == ':' {
		t.clockLength = length
	}
	if isLast {
		c.isoZone(t)
	}
}

// loose reads a date that may have a month's name or an order, and then any time of day.
func (c *cursor) loose(t *civil, allowed Order) (ambiguous bool) {
	if d := c.looseDate(t); d.Orders != 0 {
		ambiguous = d.settle(allowed, t)
	}
	if len(c.rest) > 0 && !c.failed {
		c.require(c.acceptAny("T ,:_") != 0)
		c.skipSpaces()
		c.looseClock(t, true)
	}
	return ambiguous
}
