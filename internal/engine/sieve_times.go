package engine

import "github.com/moteql/moteql/internal/algebra"

// badTimes makes one bad row of an event time that cannot be read. The decoder
// knows why and calls it a bad cell, and the scan then finds only that it is missing.
type badTimes struct {
	sieve  *sieve
	reject func(message int, bad *algebra.BadRow)
	told   map[int]int // rows that the scan has yet to meet, by message
}

func (t *badTimes) isOfTime(bad *algebra.BadRow) bool {
	scan := t.sieve.scan.Op.(*algebra.Scan)
	return scan.Time >= 0 && bad.Column == scan.Columns[scan.Time].Name
}

func (t *badTimes) decoded(message int, bad *algebra.BadRow) {
	if t.isOfTime(bad) {
		if bad.Hint != "" {
			bad.Cause, bad.Hint = bad.Cause+"; "+bad.Hint, ""
		}
		if t.told == nil {
			t.told = map[int]int{}
		}
		if !t.sieve.source.Skips(bad) {
			bad.WholeRow = true
			t.told[message]++
		}
	}
	t.reject(message, bad)
}

func (t *badTimes) scanned(message int, bad *algebra.BadRow) {
	if t.isOfTime(bad) && t.told[message] > 0 {
		t.told[message]--
	} else {
		t.reject(message, bad)
	}
}
