package aqlprint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/cql"
)

// A flow is the AQL for a node so far, and how the node's columns are made of what that gives.
type flow struct {
	sources, operators []string
	names              []string // of the columns that the operators give
	terms              []term   // for each column of the node
	formulas           []formula
	node               string // the node_column of the first source

	// window has the arguments of a window that is not written yet: the next Aggregate or Join may take it.
	window  string
	joining *joining
	// tested is the condition of the last operator, if that is a Filter over the same terms.
	tested *algebra.Expr
}

// A term is a column of the plan as SQL over those of a flow.
type term struct {
	name, text string
	column     string // the name of the flow's column, if it is just that
	call       bool   // the text needs no parentheses
	// missing says what it is, if AQL has no way to get it. That is a failure only if it is read.
	missing string
}

func (t term) computed() bool { return t.column == "" && t.missing == "" }

func plain(name string) term { return term{name: name, text: cql.QuoteName(name), column: name} }

func (t term) item() string {
	if t.column == t.name {
		return t.text
	}
	return t.text + " AS " + cql.QuoteName(t.name)
}

// gives notes that the operators give just the node's columns.
func (f *flow) gives(names []string) {
	f.names, f.terms, f.formulas = names, nil, nil
	for _, name := range names {
		f.terms = append(f.terms, plain(name))
	}
}

// givesRest is gives for a node that passes on any row numbers at the end of its input's columns.
func (f *flow) givesRest(n *algebra.Node) {
	var missing []term
	for i := len(f.terms) - 1; i >= 0 && f.terms[i].missing == rowNumbers; i-- {
		missing = f.terms[i:]
	}
	f.gives(n.Schema[:len(n.Schema)-len(missing)].Names())
	f.terms = append(f.terms, missing...)
}

// addMissing adds the columns of n that the flow has no terms for.
func (f *flow) addMissing(n *algebra.Node, what string) {
	for _, c := range n.Schema[len(f.terms):] {
		f.terms = append(f.terms, term{name: c.Name, missing: what})
	}
}

func (f *flow) add(operator string, args ...string) {
	if window := f.window; window != "" {
		f.window = ""
		f.add("Window", window)
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	text := operator + "(" + strings.Join(args, ", ") + ")"
	if len(text) > 96 {
		text = operator + "(" + strings.Join(args, ","+lineBreak+strings.Repeat(" ", len(operator)+1)) + ")"
	}
	f.operators, f.tested = append(f.operators, text), nil
}

// lineBreak stands for a newline of the layout until the end, so that those in users' strings are not indented.
const lineBreak = "\xff"

func indented(text string) string { return strings.ReplaceAll(text, lineBreak, lineBreak+"  ") }

func (f *flow) laidOut() string {
	separator := ", "
	if sources := strings.Join(f.sources, separator); len(sources) > 80 || strings.Contains(sources, lineBreak) {
		separator = "," + lineBreak
	}
	return strings.Join(f.sources, separator) + " :" + indented(lineBreak+strings.Join(f.operators, ","+lineBreak))
}

func (f *flow) String() string { return strings.ReplaceAll(f.laidOut(), lineBreak, "\n") }

// source writes the flow as an input of another.
func (f *flow) source() string {
	if len(f.operators) == 0 {
		return f.sources[0]
	}
	if line := strings.Join(f.sources, ", ") + " : " + strings.Join(f.operators, ", "); len(line) <= 80 && !strings.Contains(line, lineBreak) {
		return "(" + line + ")"
	}
	return "(" + strings.ReplaceAll(f.laidOut(), lineBreak, lineBreak+" ") + ")"
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// named writes an argument, or nothing for one with no value.
func named(parameter, value string) string {
	if value == "" {
		return ""
	}
	return parameter + "=" + quote(value)
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func freeName(taken []string, name string) string {
	free := name
	for n := 2; hasName(taken, free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	return free
}

// settle makes the operators give the node's columns, but for the missing ones.
func (p *printer) settle(f *flow) {
	p.close(f)
	var names, items []string
	same := 0 // how many columns at the start are the flow's own
	for i, t := range f.terms {
		if t.missing != "" {
			continue
		}
		t.name = freeName(names, t.name)
		if same == len(names) && same < len(f.names) && t.column == f.names[same] && t.name == t.column {
			same++
		}
		names, items, f.terms[i] = append(names, t.name), append(items, t.item()), plain(t.name)
	}
	switch {
	case same == len(f.names) && same == len(names):
		return
	case same == len(f.names) && same > 1:
		items = slices.Replace(items, 0, same, "*")
	}
	f.add("Map", quote(strings.Join(items, ", ")))
	f.names, f.formulas = names, nil
}

// complete is settle for an operator that takes whole rows. The numbers that a pipeline gives rows are no part of them.
func (p *printer) complete(f *flow) {
	p.settle(f)
	for _, t := range f.terms {
		if t.missing != rowNumbers {
			p.read(t)
		}
	}
}

const rowNumbers = "the operator Number rows"

func (p *printer) read(t term) string {
	if t.missing != "" {
		p.fail(t.missing, "")
	}
	return t.text
}

// compute adds a column that a call in a Map gives.
func (p *printer) compute(f *flow, name string, call func() string) {
	p.settle(f)
	f.terms = append(f.terms, term{name: name, text: call(), call: true})
}
