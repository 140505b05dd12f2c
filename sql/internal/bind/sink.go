package bind

import (
	"path/filepath"
	"slices"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A sink is where exec sends a pipeline's rows.
type sink struct{ kind, name string }

func (b *binder) bindSink(op syntax.Operator) *sink {
	kinds := []string{"logfile", "sink", "email", "db"}
	a := b.arguments(op, sinkUsage, "", slices.Concat(kinds, placementParams)...)
	a.exclude("logfile", "sink")
	var out *sink
	for _, kind := range kinds {
		if a.has(kind) && out != nil && out.kind != "sink" {
			a.exclude(out.kind, kind)
		} else if a.has(kind) {
			out = &sink{kind, a.get(kind)}
		}
	}
	if out != nil && out.kind == "logfile" {
		out.name = b.absolute(a.given["logfile"].Value)
		b.files = append(b.files, syntax.Name{Text: out.name, Span: a.at("logfile")})
	}
	return out
}

// command returns what sends a table's rows to the sink.
func (s *sink) command(b *binder, t table, at syntax.Span) *catalog.Command {
	switch s.kind {
	case "logfile":
		if readsFile(t.node, s.name, map[*algebra.Node]bool{}) {
			b.fail(at, "the query reads %s, which its Sink would replace", s.name).WithHint("choose another logfile")
		}
		return &catalog.Command{Verb: catalog.Copy, Plan: t.node, Name: s.name, Options: algebra.Options{}}
	case "sink":
		return b.load(b.insertable(syntax.Name{Text: s.name, Span: at}), t, at, false)
	}
	b.fail(at, "there is no connector for Sink[%s=…]", s.kind).WithHint("use " + sinkUsage)
	return nil
}

func readsFile(n *algebra.Node, path string, seen map[*algebra.Node]bool) bool {
	if scan, ok := n.Op.(*algebra.Scan); ok {
		matches, _ := filepath.Match(scan.Source.Options.Get("path"), path) // what is no pattern matches only itself
		return matches || scan.Source.Options.Get("path") == path
	}
	seen[n] = true
	return slices.ContainsFunc(n.Inputs, func(input *algebra.Node) bool { return !seen[input] && readsFile(input, path, seen) })
}
