package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// An input is a stream or table with its rows, and the way they reach the engine.
type input struct {
	name     string
	fields   []column
	rows     []tuple // in the order of the file
	timed    bool
	format   string // a file extension, "glob" for two CSV files, or empty for INSERT
	lateness extent // applies to files, unless its unit is missing
	options  string // any others
	analysed bool
}

func (in *input) String() string    { return in.name }
func (in *input) columns() []column { return in.fields }
func (in *input) shape() shape      { return shape{timed: in.timed} }
func (in *input) sources() []source { return nil }
func (in *input) hasLateness() bool { return in.format != "" && in.lateness.unit != unit{} }

func (in *input) run() []tuple {
	newest := int64(math.MinInt64)
	rows := keep(in.rows, func(r tuple) bool {
		newest = max(newest, r.time)
		return !in.hasLateness() || r.time >= newest-in.lateness.nanos()
	})
	sortByTime(rows)
	return rows
}

func (in *input) declare(kind, name string) string {
	return "CREATE " + kind + " " + name + " (" + commas(in.fields, func(c column) string { return c.name + " " + c.typ.String() }) + ")"
}

func (in *input) insert(name string) string {
	if len(in.rows) == 0 {
		return ""
	}
	rows := each(in.rows, func(r tuple) string { return "(" + commas(r.values, quote) + ")" })
	return "\nINSERT INTO " + name + " VALUES\n  " + strings.Join(rows, ",\n  ") + ";"
}

// script creates the input. The engine itself writes the formats that are not text.
func (in *input) script() []block {
	kind, path := "TABLE", in.name+"."+in.format
	if in.timed {
		kind = "STREAM"
	}
	var blocks []block
	switch in.format {
	case "":
		declaration := in.declare(kind, in.name)
		if in.options != "" {
			declaration += " WITH (" + in.options + ")"
		}
		return []block{{text: declaration + ";" + in.insert(in.name)}}
	case "csv":
		blocks = []block{{file: path, text: in.csv(in.rows)}}
	case "glob":
		half := len(in.rows) / 2
		path = in.name + "-*.csv"
		blocks = []block{{file: in.name + "-2.csv", text: in.csv(in.rows[half:])}, {file: in.name + "-1.csv", text: in.csv(in.rows[:half])}}
	case "jsonl":
		blocks = []block{{file: path, text: strings.Join(each(in.rows, in.jsonLine), "\n")}}
	default:
		staged := in.name + "_rows"
		blocks = []block{{text: in.declare("TABLE", staged) + ";" + in.insert(staged) + "\nCOPY " + staged + " TO '" + path + "';"}}
	}
	options := "path = '" + path + "'"
	if in.options != "" {
		options += ", " + in.options
	}
	if in.hasLateness() {
		options += ", lateness = '" + in.lateness.long() + "'"
	}
	return append(blocks, block{text: in.declare(kind, in.name) + " WITH (" + options + ");"})
}

func (in *input) csv(rows []tuple) string {
	lines := []string{strings.Join(each(in.fields, func(c column) string { return c.name }), ",")}
	for _, r := range rows {
		cells := make([]string, len(r.values))
		for i, v := range r.values {
			switch {
			case v.Type == batch.Text:
				cells[i] = `"` + strings.ReplaceAll(v.Bytes, `"`, `""`) + `"`
			case v.Valid:
				cells[i] = spell(v)
			case in.fields[i].typ == batch.Double && (i%2 == 0 || !in.timed):
				cells[i] = "NaN"
			}
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n")
}

func (in *input) jsonLine(r tuple) string {
	var members []string
	for i, v := range r.values {
		s := spell(v)
		if v.Type == batch.Text || v.Type == batch.Timestamp || infinite(v.Float) {
			quoted, _ := json.Marshal(s) // a string always encodes
			s = string(quoted)
		}
		if !v.Valid {
			s = "null"
		}
		if v.Valid || i%2 == 0 {
			members = append(members, fmt.Sprintf("%q:%s", in.fields[i].name, s))
		}
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}
