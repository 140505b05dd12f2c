package bind

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// exportedName is that of exported('plan', input, …) in FROM, by which the script of an EXPORT has the rest of a placed plan.
const exportedName = "exported"

const exportAgain = "use the statement as EXPORT wrote it, or export the query again"

// exported takes nothing on trust from the plan: all that it reads or runs is found by name, as in any statement.
func (b *binder) exported(from *syntax.From) table {
	data, err := base64.StdEncoding.DecodeString(from.Inputs[0].File.Text)
	var plan *algebra.Node
	if err == nil {
		plan, err = algebra.Unmarshal(data)
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		b.fail(from.Inputs[0].Span, "this is no exported plan: %s", cause).WithHint(exportAgain)
		return standIn()
	}
	b.spendItems(len(plan.Operators()), from.Span)
	inputs := b.inputsOf(from.Inputs[1:])
	// All is checked before any node is built on a new input, since that may count on its traits.
	replaced := map[*algebra.Node]*algebra.Node{}
	for _, n := range plan.Operators() {
		switch op := n.Op.(type) {
		case *algebra.Receive:
			if op.Input < 0 || op.Input >= len(inputs) || op.Traits.Relation {
				b.fail(from.Span, "the exported plan has an input that is not given").WithHint(exportAgain)
			} else if b.err == nil {
				replaced[n] = b.received(op, inputs[op.Input], from)
			}
		case *algebra.Scan, *algebra.Reorder:
			b.fail(from.Span, "an exported plan cannot have the operator %s", n.Name()).WithHint(exportAgain)
		}
	}
	for _, n := range plan.Operators() {
		if b.err == nil && replaced[n] == nil {
			replaced[n] = b.relinked(n.MapInputs(func(input *algebra.Node) *algebra.Node { return replaced[input] }), from)
		}
	}
	if b.err == nil && plan.Relation {
		b.fail(from.Span, "the exported plan ends within a window").WithHint(exportAgain)
	}
	if b.err != nil {
		return standIn()
	}
	return tableOf(replaced[plan])
}

func (b *binder) received(op *algebra.Receive, f flow, from *syntax.From) *algebra.Node {
	if op.Traits.Timed {
		f = b.inTimeOrder(f, syntax.Operator{Span: from.Span, Name: from.Name})
	}
	var columns []algebra.Named
	for _, wanted := range op.Schema {
		i := slices.IndexFunc(f.fields, func(c field) bool { return sameName(c.name, wanted.Name) })
		if i < 0 || f.column(i).Type != wanted.Type {
			b.fail(f.span, "the exported plan reads a column %s %s of this, which has none", wanted.Name, wanted.Type).WithHint("export the query again")
			return nil
		}
		columns = append(columns, algebra.Named{Name: wanted.Name, Expr: f.column(i)})
	}
	return algebra.Projected(f.node, columns)
}

// relinked gives an operator this database's transformer and variables.
func (b *binder) relinked(n *algebra.Node, from *syntax.From) *algebra.Node {
	if op, ok := n.Op.(*algebra.Transform); ok {
		t := b.transformerNamed(syntax.Name{Text: op.Name, Span: from.Span})
		if t != nil && t.Module != op.Module {
			b.fail(from.Span, "the transformer %s has been replaced since the plan was exported", op.Name).WithHint("export the query again")
		} else if t != nil {
			b.noteUse(t)
			return algebra.New(&t.Transform, n.Inputs...)
		}
	}
	return n.WithParts(func(e *algebra.Expr) *algebra.Expr {
		name := e.ExportedVariable()
		if name == "" {
			return nil
		}
		if b.Variable(name, b.live) == nil && e.Args[0].Op == algebra.OpConst {
			b.Presume(name, e.Args[0].Value)
		}
		value := b.Variable(name, b.live)
		switch {
		case value == nil || value.Type == batch.Null:
			return e.Args[0]
		case value.Type == batch.Double && e.Type == batch.Int: // a running query has a whole number so
			return &algebra.Expr{Op: algebra.OpCast, Type: batch.Int, Args: []*algebra.Expr{value}}
		}
		value, err := algebra.Coerce(value, e.Type, b.zone)
		if err != nil {
			b.fail(from.Span, "the exported plan reads @%s as %s", name, e.Type)
			return e.Args[0]
		}
		return value
	})
}
