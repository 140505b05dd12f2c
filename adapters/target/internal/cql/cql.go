// Package cql writes the partial query of a stream node: a script that declares its inputs and
// derives its outputs. The rules fill one SELECT with operators for as long as SQL's order of clauses allows.
package cql

import (
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

//go:embed query.cql.tmpl
var layout string

var page = template.Must(template.New("cql").Funcs(template.FuncMap{"join": strings.Join}).Parse(layout))

// Target is CQL.
type Target struct{}

// Lacks tries to write the step, so that it and Write cannot disagree.
func (Target) Lacks(step *algebra.Node) string { return translate(foreign.Alone(step)).Lacking }

// Write returns the script.
func (Target) Write(p *placed.Partial) ([]placed.File, error) {
	s := translate(foreign.Assemble(p, nil))
	if err := s.Err(); err != nil {
		return nil, err
	}
	var text strings.Builder
	err := page.Execute(&text, s)
	return []placed.File{{Name: "query.cql", Text: text.String()}}, err
}

// A script is what the template takes. Its texts are SQL, with their quotes.
type script struct {
	foreign.Refusal
	Title  string
	Inputs []declaration
	Views  []view

	names   foreign.Names
	readers map[*algebra.Node]int
	outputs map[*algebra.Node]*foreign.Output
	named   map[*algebra.Node]stream
	aliases int
}

type declaration struct {
	Note, Kind, Name, Time string
	Columns                []string
}

type view struct {
	Note, Kind, Name string
	Arms             []selection
}

// A stream is an input or a view.
type stream struct {
	name    string
	columns []string
	node    *algebra.Node
	clock   int // the column that is the event time, which may follow the node's, or -1
}

// bounds are no names for a column that is read, since a window would hide it.
const bounds = algebra.WindowStart + " " + algebra.WindowEnd

// placeholder names the column of rows that have none, which SQL does not allow.
const placeholder = "present"

func translate(part *foreign.Part) *script {
	s := &script{
		Title: part.Title, names: foreign.Names{},
		readers: map[*algebra.Node]int{}, outputs: map[*algebra.Node]*foreign.Output{}, named: map[*algebra.Node]stream{},
	}
	if s.Screen(part); s.Lacking != "" {
		return s
	}
	for _, in := range part.Inputs {
		s.declare(in)
	}
	seen := map[*algebra.Node]bool{}
	for _, out := range part.Outputs {
		for _, n := range out.Rows.Operators() {
			for _, input := range n.Inputs {
				if !seen[n] {
					s.readers[input]++
				}
			}
			seen[n] = true
		}
	}
	for _, out := range part.Outputs {
		if _, isInput := s.named[out.Rows]; isInput || s.outputs[out.Rows] != nil {
			s.define(out.Name, out.Note, out.Rows, foreign.Names{}, s.rows(out.Rows))
		} else {
			s.outputs[out.Rows] = out
			s.stream(out.Rows)
		}
	}
	return s
}

func (s *script) declare(in *foreign.Input) {
	n, taken := in.Rows, foreign.Reserved(bounds)
	st, types := stream{name: quote(s.names.Take(in.Name)), node: n, clock: clockOf(n)}, n.Schema.Types()
	names := in.Columns()
	if n.Timed && st.clock < 0 {
		st.clock, names, types = len(names), append(names, "event_time"), append(types, batch.Timestamp)
	} else if len(names) == 0 {
		names, types = []string{placeholder}, []batch.Type{batch.Bool}
	}
	d := declaration{Note: in.Note, Kind: "TABLE", Name: st.name}
	for i, name := range names {
		if name = taken.Take(name); i == st.clock {
			d.Kind, d.Time = "STREAM", literal.SQL(batch.BytesOf(batch.Text, name))
		}
		if types[i] == batch.Null {
			s.Refuse("columns of no type")
		}
		st.columns, d.Columns = append(st.columns, quote(name)), append(d.Columns, quote(name)+" "+types[i].String())
	}
	s.Inputs, s.named[n] = append(s.Inputs, d), st
}

func clockOf(n *algebra.Node) int { return append(slices.Clone(n.Clock), -1)[0] }

// stream returns n's rows under a name, which they get now if they have none.
func (s *script) stream(n *algebra.Node) stream {
	if st, ok := s.named[n]; ok {
		return st
	}
	var blocks []*block
	if _, ok := n.Op.(*algebra.Union); ok {
		if !n.Timed {
			s.Refuse("a union with a table")
		}
		for _, arm := range n.Inputs {
			blocks = append(blocks, s.rows(arm))
		}
	} else {
		blocks = append(blocks, s.rule(n))
	}
	name, note, taken := "rows", "", foreign.Reserved(bounds)
	if out := s.outputs[n]; out != nil {
		if name, note = out.Name, out.Note; s.readers[n] == 0 {
			taken = foreign.Names{}
		}
	}
	s.named[n] = s.define(name, note, n, taken, blocks...)
	return s.named[n]
}

// define adds the view that has the rows of the blocks, which are n's.
func (s *script) define(name, note string, n *algebra.Node, taken foreign.Names, arms ...*block) stream {
	st := stream{name: quote(s.names.Take(name)), node: n, clock: clockOf(n)}
	for _, f := range n.Schema {
		st.columns = append(st.columns, quote(taken.Take(f.Name)))
	}
	v := view{Note: note, Kind: "STREAM", Name: st.name}
	if !n.Timed {
		v.Kind = "VIEW"
	}
	for _, b := range arms {
		v.Arms = append(v.Arms, b.selection(st.columns))
	}
	s.Views = append(s.Views, v)
	return st
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
