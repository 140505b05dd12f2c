package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/batch"
)

// A cursor reads bytes that cannot be trusted. Past their end it gives nothing, or zeros.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) uint32() uint32 {
	var word [4]byte
	copy(word[:], c.take(4))
	return le.Uint32(word[:])
}

func (c *cursor) uint64() uint64 {
	var word [8]byte
	copy(word[:], c.take(8))
	return le.Uint64(word[:])
}

var errShort = errors.New("it is cut short")

// readRows appends a guest's reply to out. times has that of each row which it was given.
func readRows(reply []byte, times []int64, schema batch.Schema, out *batch.Batch) error {
	c := &cursor{rest: reply}
	n, last := uint64(c.uint32()), uint32(0)
	for causes := c.take(4 * n); len(causes) > 0; causes = causes[4:] {
		cause := le.Uint32(causes)
		if uint64(cause) >= uint64(len(times)) {
			return fmt.Errorf("a row comes of row %d, in a batch of %d", cause, len(times))
		} else if cause < last {
			return errors.New("its rows are not in the order of those that caused them")
		}
		out.Time, last = append(out.Time, times[cause]), cause
	}
	if c.short {
		return errShort
	}
	for i, f := range schema {
		if err := readColumn(c, n, out.Cols[i]); err != nil {
			return fmt.Errorf("in the attribute %s, %w", f.Name, err)
		}
	}
	if out.N += int(n); len(c.rest) > 0 {
		return errors.New("it goes on after the last attribute")
	}
	return nil
}

func readColumn(c *cursor, n uint64, v *batch.Vector) error {
	nulls, words := c.take(n), c.take(8*n)
	for i := 0; i < len(nulls) && !c.short; i++ {
		switch word := le.Uint64(words[8*i:]); {
		case nulls[i] != 0:
			v.AppendNull()
		case v.Type == batch.Bool:
			v.Ints = append(v.Ints, int64(min(word, 1)))
		case v.Type.Layout() == batch.IntLayout:
			v.Ints = append(v.Ints, int64(word))
		case v.Type.Layout() == batch.FloatLayout:
			v.AppendFloat(math.Float64frombits(word))
		default:
			value := c.take(word)
			if !c.short && !wellFormed(v.Type, value) {
				return fmt.Errorf("a value is not valid %s", v.Type)
			}
			v.AppendBytes(value)
		}
	}
	if c.short {
		return errShort
	}
	return nil
}

func wellFormed(t batch.Type, value []byte) bool {
	switch t {
	case batch.Text:
		return utf8.Valid(value)
	case batch.JSON:
		return utf8.Valid(value) && json.Valid(value)
	case batch.Array:
		return len(value)%8 == 0
	}
	return true
}
