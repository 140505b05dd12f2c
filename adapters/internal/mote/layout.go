// Package mote reads the packets of exported firmware, and writes the ones that set its clock and variables.
// docs/targets.md has the format, of which runtime/radio.c of the C target is the other end.
package mote

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Format is the name by which a source asks for this one.
const Format = "mote"

// Layout is the option of that name: all that one receiver needs to know of an export.
type Layout struct {
	// Seed begins each checksum, so that the packets of another export fail theirs.
	Seed uint16 `json:"seed"`
	// Node is the receiver's number, and Names has those of the motes that it hears from.
	Node    int            `json:"node"`
	Names   map[int]string `json:"names"`
	Streams []Stream       `json:"streams"`
	// Grace is how many nanoseconds older than the first record to come another mote's first may be.
	Grace     int64      `json:"grace"`
	Variables []Variable `json:"variables,omitempty"`
}

// Stream is the rows of one step. Records name it by its place in the layout.
type Stream struct {
	ID int `json:"id"`
	// Columns has a code for each: a letter of Types, or for a partial state the letters of what follows its count, in parentheses.
	Columns []string `json:"columns,omitempty"`
	Senders []int    `json:"senders,omitempty"`
}

// Variable has a letter of Types.
type Variable struct {
	Name string `json:"name"`
	Code string `json:"code"`
}

// The codes of columns that take no bytes, and that of a state's integer sum, which the engine keeps in 128 bits.
const (
	EventTime = "e"
	Sender    = "n"
	WideSum   = "w"
)

// Types has the type for each letter.
var Types = map[string]batch.Type{
	"b": batch.Bool, "i": batch.Int, "r": batch.Double, "t": batch.Text, "s": batch.Timestamp, "d": batch.Duration, EventTime: batch.Timestamp, Sender: batch.Int,
}

func isState(code string) bool {
	return strings.HasPrefix(code, "(") && strings.HasSuffix(code, ")") && strings.Trim(code[1:len(code)-1], "birt"+WideSum) == ""
}

// The columns that all rows have. One whose stream is NULL only tells its lane's time.
const (
	TimeColumn = iota
	LaneColumn
	StreamColumn
	NodeColumn
	firstOwn
)

// Schema returns the columns of the decoded rows. Each fills those of its own stream, which begin at its entry of starts.
func (l *Layout) Schema() (schema batch.Schema, starts []int) {
	schema = batch.Schema{{Name: "ts", Type: batch.Timestamp}, {Name: "lane", Type: batch.Text}, {Name: "stream", Type: batch.Int}, {Name: "node", Type: batch.Int}}
	for _, s := range l.Streams {
		starts = append(starts, len(schema))
		for i, code := range s.Columns {
			f := batch.Field{Name: fmt.Sprintf("s%d_%d", s.ID, i+1), Type: Types[code]}
			if isState(code) {
				f.Type = batch.Blob
			}
			schema = append(schema, f)
		}
	}
	return schema, starts
}

// LayoutOf reads a source's, and checks that its columns are those.
func LayoutOf(s *algebra.Source) (*Layout, error) {
	l := &Layout{}
	err := json.Unmarshal([]byte(s.Options.Get("layout")), l)
	for _, stream := range l.Streams {
		if slices.ContainsFunc(stream.Columns, func(code string) bool { return Types[code] == batch.Null && !isState(code) }) {
			err = errors.New("a column has an unknown code")
		}
	}
	if slices.ContainsFunc(l.Variables, func(v Variable) bool { return len(v.Code) != 1 || !strings.Contains("birtsd", v.Code) }) {
		err = errors.New("a variable has an unknown code")
	}
	const hint = "EXPORT writes the whole CREATE STREAM into the base's query.sql"
	if !s.Options.Has("layout") {
		return nil, &algebra.OptionError{Name: "format", Message: "the format mote needs the option layout", Hint: hint}
	} else if err != nil {
		return nil, &algebra.OptionError{Name: "layout", Message: "the layout cannot be read: " + err.Error(), Hint: hint}
	}
	schema, _ := l.Schema()
	if !slices.EqualFunc(s.Columns, schema, func(c algebra.SourceColumn, f batch.Field) bool { return c.Type == f.Type && c.Envelope == "" }) {
		return nil, &algebra.OptionError{Name: "layout", Message: "the columns are not those of the layout", Hint: hint}
	}
	return l, nil
}
