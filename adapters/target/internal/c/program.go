// Package c writes a mote's partial query as C99 with no heap. Each operator has a rule, which
// declares its state and fills a template. The same rules tell the planner what a step needs.
package c

import (
	"cmp"
	"embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

//go:embed runtime query.tmpl
var embedded embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Option("missingkey=error").ParseFS(embedded, "query.tmpl"))
})

// A program is the C of some steps. After its first fault it goes on, and its text is of no use.
type program struct {
	lacking string
	// memory is an upper bound on all boards, as each field counts for as much as the widest.
	memory float64

	names     int
	types     []string
	state     []string
	parts     []part
	streams   []*stream
	shapes    []kind
	variables []*algebra.Expr
}

// A part is a template with its arguments. It is filled only if the text is wanted.
type part struct {
	template string
	with     args
}

type args map[string]string

func (p *program) lacks(format string, a ...any) {
	p.lacking = cmp.Or(p.lacking, fmt.Sprintf(format, a...))
}

func (p *program) emit(template string, with args) { p.parts = append(p.parts, part{template, with}) }

func (p *program) name(prefix string) string {
	p.names++
	return fmt.Sprint(prefix, p.names)
}

// A kind is the letter of a type in mote.h, or a partial state's in parentheses.
type kind string

const (
	boolKind kind = "b"
	intKind  kind = "i"
	realKind kind = "r"
	textKind kind = "t"
)

func (k kind) isState() bool { return k[0] == '(' }

// fields returns the kinds of what follows a state's count.
func (k kind) fields() (all []kind) {
	for _, letter := range strings.ReplaceAll(strings.Trim(string(k), "()"), "w", "i") {
		all = append(all, kind(letter))
	}
	return all
}

func (k kind) ctype() string {
	if k.isState() {
		return "state_" + strings.Trim(string(k), "()")
	}
	return map[kind]string{boolKind: "mq_bool", intKind: "mq_int", realKind: "mq_real", textKind: "mq_text"}[k]
}

func (k kind) size() float64 {
	size := 8.0
	if k == textKind {
		size = 16
	} else if k.isState() {
		for _, f := range k.fields() {
			size += f.size()
		}
	}
	return size
}

func (p *program) kindOf(t batch.Type) kind {
	switch t {
	case batch.Bool, batch.Null:
		return boolKind
	case batch.Double:
		return realKind
	case batch.Text:
		return textKind
	case batch.Int, batch.Timestamp, batch.Duration:
	default:
		p.lacks("the type %s", t)
	}
	return intKind
}

type field struct {
	name string
	kind kind
}

// numbered returns fields such as c0, c1.
func numbered(prefix string, kinds []kind) (fields []field) {
	for i, k := range kinds {
		fields = append(fields, field{fmt.Sprint(prefix, i), k})
	}
	return fields
}

// A record is a struct type.
type record struct {
	name string
	size float64
}

func (p *program) record(name string, fields ...field) record {
	r, text := record{name: name}, ""
	for _, f := range fields {
		if f.kind.isState() && !slices.Contains(p.shapes, f.kind) {
			p.shapes = append(p.shapes, f.kind)
			p.record(f.kind.ctype(), append([]field{{"n", intKind}}, numbered("f", f.kind.fields())...)...)
		}
		r.size, text = r.size+f.kind.size(), text+f.kind.ctype()+" "+f.name+"; "
	}
	p.types = append(p.types, fmt.Sprintf("typedef struct { %s} %s;", text, name))
	return r
}

// wrapped returns the type that has a row, and then some fields.
func (p *program) wrapped(name string, row record, fields ...field) record {
	r := p.record(name, fields...)
	last := &p.types[len(p.types)-1]
	*last, r.size = strings.Replace(*last, "{ ", "{ "+row.name+" row; ", 1), r.size+row.size
	return r
}

func (p *program) variable(name string, k kind, initial string) {
	if initial != "" {
		initial = " = " + initial
	}
	p.state, p.memory = append(p.state, fmt.Sprintf("static %s %s%s;", k.ctype(), name, initial)), p.memory+k.size()
}

// table declares an array with room for so many, and its count.
func (p *program) table(name string, of record, room float64) {
	const slack = 1e-9 // of a product that should be whole
	if room = max(1, math.Ceil(room-slack)); room > math.MaxUint16 {
		p.memory = math.Inf(1)
	}
	p.state = append(p.state, fmt.Sprintf("static %s %s[%.0f];\nstatic uint16_t %[2]s_n;", of.name, name, room))
	p.memory += room*of.size + 8
}

// comparison defines one for a table, by some fields.
func (p *program) comparison(name string, of record, by []field) string {
	p.emit("comparison", args{"name": name, "type": of.name, "steps": each(by, func(f field) string {
		return fmt.Sprintf("if ((order = mq_order_%s(a->%s, b->%[2]s)) != 0) return order;", f.kind, f.name)
	})})
	return name
}

// each returns a line of a function's body for each item.
func each[T any](items []T, line func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return strings.Join(lines, "\n")
}

// A stream is an operator's output: a row type, and the functions NAME_row and NAME_mark, which call its readers'.
type stream struct {
	record
	columns     []kind
	rows, marks []string
	// window is that of a relation.
	window *window
	// These bound its rows: in a second, in an instant, and the seconds that one may have to wait for another stream.
	rate, burst, wait float64
	keys              func([]*algebra.Expr) float64
}

// like returns a new stream with the bounds of another.
func (p *program) like(in *stream, columns []kind) *stream {
	out := &stream{columns: columns, window: in.window, rate: in.rate, burst: in.burst, wait: in.wait, keys: in.keys}
	out.record = p.record(p.name("s"), append([]field{{"t", intKind}}, numbered("c", columns)...)...)
	p.streams = append(p.streams, out)
	return out
}

func (s *stream) feeds(row, mark string) {
	s.rows = append(s.rows, row)
	if mark != "" {
		s.marks = append(s.marks, mark)
	}
}

// waiting returns the room for rows that wait for other streams.
func (s *stream) waiting() float64 { return s.burst + max(s.burst, s.rate*s.wait) }

// copies assigns the columns of a row to those of another from some number on.
func copies(to string, first int, from string, n int) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%sc%d = %sc%d;", to, first+i, from, i)
	}
	return strings.Join(lines, "\n")
}

// comment keeps a user's text from ending a comment, or from meaning anything in one.
func comment(text string) string {
	text = strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' || c == '\\' || c == '?' {
			return '_'
		}
		return c
	}, text)
	return strings.ReplaceAll(strings.ReplaceAll(text, "*/", "* /"), "/*", "/ *")
}

func fill(name string, with args) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, with); err != nil {
		return "#error " + comment(err.Error())
	}
	return text.String()
}

// text returns the declarations and the functions.
func (p *program) text() string {
	var heads, bodies []string
	for _, part := range p.parts {
		bodies = append(bodies, fill(part.template, part.with))
	}
	for _, s := range p.streams {
		bodies = append(bodies, fill("stream", args{"name": s.name,
			"rows": each(s.rows, func(f string) string { return f + "(r);" }), "marks": each(s.marks, func(f string) string { return f + "(t);" })}))
	}
	body := strings.Join(bodies, "\n")
	for line := range strings.Lines(body) {
		if head, _, ok := strings.Cut(line, " {"); ok && strings.HasPrefix(line, "MQ_LOCAL ") {
			heads = append(heads, head+";")
		}
	}
	return strings.Join([]string{strings.Join(p.types, "\n"), strings.Join(p.state, "\n"), strings.Join(heads, "\n"), body}, "\n\n")
}

// indented lays code out by its braces, and leaves blank lines only between definitions.
func indented(code string) string {
	var out strings.Builder
	depth, blank := 0, true
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); line == "" && (depth > 0 || blank) {
			continue
		} else if strings.HasPrefix(line, "}") {
			depth--
		}
		if blank = line == ""; !blank {
			out.WriteString(strings.Repeat("  ", max(0, depth)))
		}
		if out.WriteString(line + "\n"); strings.HasSuffix(line, "{") {
			depth++
		}
	}
	return out.String()
}
