package literal

import (
	"strings"
	"time"
)

// cursor reads the parts of a timestamp. After one mismatch it stays failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) done() bool { return !c.failed && len(c.rest) == 0 }

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) atDigit() bool { return len(c.rest) > 0 && isDigit(c.rest[0]) }

func (c *cursor) accept(b byte) bool {
	if len(c.rest) == 0 || c.rest[0] != b {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

func (c *cursor) acceptWord(word string) bool {
	if len(c.rest) < len(word) || !strings.EqualFold(view(c.rest[:len(word)]), word) {
		return false
	}
	c.rest = c.rest[len(word):]
	return true
}

func (c *cursor) skipSpaces() {
	for len(c.rest) > 0 && isSpace(c.rest[0]) {
		c.rest = c.rest[1:]
	}
}

func (c *cursor) number(fewestDigits, mostDigits int) int64 {
	var x int64
	n := 0
	for ; n < mostDigits && n < len(c.rest) && isDigit(c.rest[n]); n++ {
		x = x*10 + int64(c.rest[n]-'0')
	}
	c.rest = c.rest[n:]
	c.require(n >= fewestDigits)
	return x
}

var nanosPerDigit = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// fraction reads the digits after a decimal point, down to nanoseconds.
func (c *cursor) fraction() int64 {
	before := len(c.rest)
	nanos := c.number(1, 9)
	nanos *= nanosPerDigit[before-len(c.rest)]
	for c.atDigit() {
		c.rest = c.rest[1:]
	}
	return nanos
}

// offset reads Z, ±HH, ±HHMM, ±HH:MM or ±HH:MM:SS as seconds east.
func (c *cursor) offset() int64 {
	if c.accept('Z') || c.accept('z') {
		return 0
	}
	west := c.accept('-')
	c.require(west || c.accept('+'))
	var minutes, seconds int64
	hours := c.number(1, 2)
	if c.accept(':') || c.atDigit() {
		minutes = c.number(2, 2)
		if c.accept(':') {
			seconds = c.number(2, 2)
		}
	}
	c.require(hours < 24 && minutes < 60 && seconds < 60)
	seconds += 60 * (60*hours + minutes)
	if west {
		return -seconds
	}
	return seconds
}

// zone reads an offset, UTC, GMT or Area/City. It refuses abbreviations such as
// CST, which stand for several zones.
func (c *cursor) zone(t *civil) {
	named := c.acceptWord("UTC") || c.acceptWord("GMT")
	word, _, _ := strings.Cut(view(c.rest), " ")
	switch {
	case named && !strings.HasPrefix(word, "+") && !strings.HasPrefix(word, "-"):
		t.hasOffset = true
	case strings.Contains(word, "/"):
		zone, err := Zone(word)
		c.require(err == nil)
		t.zone, c.rest = zone, c.rest[len(word):]
	default:
		t.offset, t.hasOffset = c.offset(), true
	}
}

// name reads one of the English names, whole or cut to three letters, of from..to.
func name[T time.Month | time.Weekday](c *cursor, from, to T, text func(T) string) int64 {
	for x := from; x <= to; x++ {
		if word := text(x); c.acceptWord(word) || c.acceptWord(word[:3]) {
			return int64(x)
		}
	}
	c.failed = true
	return 0
}
