// Package flink writes steps as Flink SQL, and runs them on a Flink cluster.
//
// Timestamps and durations are BIGINT nanoseconds there, and Flink's own time is only the event time in whole
// milliseconds, which decides windows of whole milliseconds exactly. Every row carries the columns by which
// the engine's order is restored. The Java in runner/ submits the SQL, and has the functions named mq_.
package flink

import (
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"text/template"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

var (
	//go:embed runner/runner.jar
	runnerJar string
	//go:embed flink.tmpl
	templateText string
)

func render[T script | submission](name string, data T) (string, error) {
	t, err := template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(templateText)
	var text strings.Builder
	if err == nil {
		err = t.ExecuteTemplate(&text, name, data)
	}
	return text.String(), err
}

// Target is a placed.Runner.
type Target struct{}

// Lacks implements placed.Target.
func (Target) Lacks(step *algebra.Node) string {
	if _, reads := step.Op.(*algebra.Scan); reads {
		return ""
	}
	return translate(step, "", numbered).lacking
}

func numbered(input int) relation { return counted(fmt.Sprint("input_", input+1)) }

// Job implements placed.Runner.
func (Target) Job(name string, plan *algebra.Node, node *network.Node) (algebra.RemoteJob, error) {
	q := translate(plan, "", numbered)
	if q.lacking != "" {
		return nil, fmt.Errorf("the node %s lacks %s", node.Name, q.lacking)
	}
	text, err := render("views", script{Queries: []*query{q}})
	return &job{name: name, node: *node, query: q, script: text}, err
}

// A script is what the templates of SQL are given.
type script struct {
	Title   string
	Tables  []table
	Queries []*query
}

// source returns the table of that name, which an earlier query of the script may fill.
func (s script) source(name string) relation {
	if i := slices.IndexFunc(s.Queries, func(q *query) bool { return q.Output.Name == name }); i >= 0 {
		return relation{view: name, order: s.Queries[i].order}
	}
	return counted(name)
}

type submission struct{ Options string }

// Write implements placed.Target.
func (t Target) Write(p *placed.Partial) ([]placed.File, error) {
	pieces, sent := piecesOf(p), p.Sent()
	placed.Fuse(pieces, t, func(from, _ int) bool { return !slices.Contains(sent, from) && len(p.Steps[from].Nodes) == 1 })
	s := script{Title: comment(fmt.Sprintf("The part of %s on the node %s.", p.Query, p.Here().Name))}
	stream := func(step int) string { return fmt.Sprint("stream_", p.Steps[step].ID()) }
	declare := func(t table) {
		if !slices.ContainsFunc(s.Tables, func(other table) bool { return other.Name == t.Name }) {
			s.Tables = append(s.Tables, t)
		}
	}
	for step, piece := range pieces {
		if piece.Plan == nil {
			continue
		}
		q := translate(piece.Plan, stream(step), func(input int) relation { return s.source(stream(piece.Inputs[input])) })
		if q.lacking != "" {
			return nil, fmt.Errorf("it lacks %s", q.lacking)
		}
		for _, input := range q.inputs {
			declare(input)
		}
		declare(q.Output)
		s.Queries = append(s.Queries, q)
	}
	sql, err := render("script", s)
	if err != nil {
		return nil, err
	}
	submit, err := render("submit", submission{clientOptions(p.Here())})
	return []placed.File{{Name: "query.sql", Text: sql}, {Name: "submit.sh", Text: submit}, {Name: "runner.jar", Text: runnerJar}}, err
}

// piecesOf has a piece for each step of the plan, which is empty unless the node computes that.
func piecesOf(p *placed.Partial) []placed.Piece {
	pieces := make([]placed.Piece, len(p.Steps))
	for _, step := range p.Own {
		if len(p.Steps[step].Operators) == 0 {
			continue // the result, at a base
		}
		pieces[step].Plan = p.Steps[step].Plan
		for input := 0; len(p.Feeds(step, input)) > 0; input++ {
			pieces[step].Inputs = append(pieces[step].Inputs, p.Feeds(step, input)[0].From.Step)
		}
	}
	return pieces
}

// clientOptions are those of Flink's command line, quoted for the shell.
func clientOptions(node *network.Node) (options string) {
	if u, err := url.Parse(node.URL); err == nil && u.Host != "" {
		options = " -m '" + strings.ReplaceAll(u.Host, "'", `'\''`) + "'"
	}
	if node.Parallelism > 0 {
		options += fmt.Sprint(" -p ", node.Parallelism)
	}
	return options
}
