package borealis

import (
	"slices"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// textSize is the bytes of a string field.
const textSize = 255

// keywords are those of Borealis's expressions.
const keywords = "true false if then else field delete insert into values select as from where update set and or not"

// Times are longs, in nanoseconds. No field can be a truth value.
var fieldTypes = map[batch.Type]string{
	batch.Bool: "int", batch.Int: "long", batch.Timestamp: "long", batch.Duration: "long", batch.Double: "double", batch.Text: "string",
}

type field struct {
	Name, Type string
	Size       int
}

// A stream is an arrow of the diagram, with how some node's columns and event time are read from its tuples.
type stream struct {
	name    string
	columns []value
	time    string
	// computed says that a column is more than a field, and would be computed anew by each reader.
	computed bool
}

// A tuple is the fields that a box gives, each with its expression.
type tuple struct {
	*diagram
	fields []field
	texts  []string
	taken  foreign.Names
	// side goes before a field's name where it is read.
	side string
}

func (d *diagram) newTuple() *tuple { return &tuple{diagram: d, taken: foreign.Reserved(keywords)} }

func (t *tuple) fieldNames() (names []string) {
	for _, f := range t.fields {
		names = append(names, f.Name)
	}
	return names
}

func (t *tuple) field(name string, typ batch.Type, text string) string {
	f := field{Name: t.taken.Take(foreign.Word(name)), Type: fieldTypes[typ]}
	if typ == batch.Text {
		f.Size = textSize
	} else if f.Type == "" {
		t.Refuse("values of the type " + typ.String())
	}
	t.fields, t.texts = append(t.fields, f), append(t.texts, text)
	return t.side + f.Name
}

// put adds a value's field, and one that flags NULL if it may be or if flagged asks for it. It returns how they are read.
// Under a flag the field is zero or empty, so that all NULLs are one group.
func (t *tuple) put(name string, v value, flagged bool) value {
	out, text := value{typ: v.typ, null: never, stored: true}, v.text
	switch {
	case v.typ == batch.Bool:
		text = choose(v.holds(), "1", "0")
	case !v.stored:
		text = choose(v.null, zero(v.typ), text)
	}
	if out.text = t.field(name, v.typ, text); v.typ == batch.Bool {
		out.text = binary(out.text, "!=", "0")
	}
	if flagged || v.null != never {
		out.null = binary(t.field(foreign.Word(name)+"_null", batch.Bool, choose(v.null, "1", "0")), "!=", "0")
	}
	return out
}

func (t *tuple) putLong(name, text string) string { return t.field(name, batch.Int, text) }

// carry lays out the rows of n. With flagged, the layout depends on n alone, as it must between nodes and in a union.
func (d *diagram) carry(n *algebra.Node, names []string, from stream, flagged bool) (*tuple, stream) {
	t := d.newTuple()
	return t, t.putRows(names, n.Clock, from, flagged)
}

func (t *tuple) putRows(names []string, clock []int, from stream, flagged bool) (out stream) {
	for i, v := range from.columns {
		isTime := slices.Contains(clock, i)
		if isTime {
			v.null = never
		}
		if out.columns = append(out.columns, t.put(names[i], v, flagged && !isTime)); isTime {
			out.time = out.columns[i].text
		}
	}
	if out.time == "" {
		out.time = t.putLong("event_time", from.time)
	}
	return out
}
