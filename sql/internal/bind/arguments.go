package bind

import (
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// arguments are those of one use of an operator in AQL or a pipeline.
type arguments struct {
	*binder
	op    syntax.Operator
	usage string
	given map[string]syntax.Argument
}

// placementParams are taken by every operator. They say where it runs and for how long, not what it gives.
var placementParams = []string{"node", "work"}

// arguments checks the names of op's arguments. One without a name is the parameter positional, if there is one.
func (b *binder) arguments(op syntax.Operator, usage, positional string, params ...string) *arguments {
	a := &arguments{binder: b, op: op, usage: usage, given: map[string]syntax.Argument{}}
	for _, arg := range op.Args {
		name := arg.Name.Text
		switch {
		case name == "" && positional == "":
			a.misuse(arg.Span, "%s takes its arguments as name=value", op.Name.Text)
		case name == "":
			name = positional
		case !slices.Contains(params, name):
			hint := "its parameters are " + strings.Join(params, ", ")
			if nearest := suggest.Nearest(name, params); nearest != "" {
				hint = "did you mean " + nearest + "? " + hint
			}
			b.fail(arg.Name.Span, "%s has no parameter %s", op.Name.Text, name).WithHint(hint)
		case (arg.Nested != nil) != (strings.HasPrefix(name, "window") && !slices.Contains(params, "field")):
			a.misuse(arg.Span, "%s is not written like this", name)
		}
		if a.has(name) {
			a.misuse(arg.Span, "%s gets %s twice", op.Name.Text, name)
		}
		a.given[name] = arg
	}
	if a.has("work") && a.duration("work") < 0 {
		b.fail(a.at("work"), "work cannot be negative")
	}
	return a
}

func (a *arguments) misuse(at syntax.Span, format string, args ...any) {
	a.fail(at, format, args...).WithHint("write " + a.usage)
}

func (a *arguments) has(name string) bool {
	_, ok := a.given[name]
	return ok
}

func (a *arguments) get(name string) string { return a.given[name].Value.Text }

// at returns the place of an argument's value, or that of the operator.
func (a *arguments) at(name string) syntax.Span {
	switch arg, ok := a.given[name]; {
	case !ok:
		return a.op.Span
	case arg.Nested != nil:
		return arg.Span
	default:
		return arg.Value.Span
	}
}

func (a *arguments) require(names ...string) {
	for _, name := range names {
		if !a.has(name) {
			a.misuse(a.op.Span, "%s needs %s", a.op.Name.Text, name)
		}
	}
}

// exclude refuses two parameters together.
func (a *arguments) exclude(one, other string) {
	if a.has(one) && a.has(other) {
		a.misuse(a.given[other].Span, "%s takes %s or %s, not both", a.op.Name.Text, one, other)
	}
}

// choice returns which of the choices an argument is, in any letter case. By default it is the first.
func (a *arguments) choice(name string, choices ...string) int {
	i := slices.IndexFunc(choices, func(choice string) bool { return sameName(choice, a.get(name)) })
	if i < 0 && a.has(name) {
		a.fail(a.at(name), "%s cannot be %s", name, a.get(name)).WithHint("choose from " + strings.Join(choices, ", "))
	}
	return max(i, 0)
}

// typed reads an argument as a value of a type. One that is not given is NULL. A bare number for a time is milliseconds.
func (a *arguments) typed(name string, t batch.Type) batch.Value {
	written := a.get(name)
	if !a.has(name) {
		return batch.NullOf(t)
	}
	if isNumber(written) && (t == batch.Duration || t == batch.Timestamp) {
		ns, err := literal.ParseDuration(written + "ms")
		if err != nil {
			a.fail(a.at(name), "%s milliseconds are out of range", written)
		}
		return batch.IntOf(t, ns)
	}
	e, err := algebra.Coerce(text(written), t, a.zone)
	if err == nil && (!e.Value.Valid || math.IsInf(e.Value.Float, 0)) {
		a.fail(a.at(name), "%s must be a finite number", name)
	} else if err != nil {
		mistake := a.failWith(a.at(name), err)
		mistake.Message = name + ": " + mistake.Message
		return batch.NullOf(t)
	}
	return e.Value
}

func isNumber(s string) bool {
	_, ok := literal.ParseFloat([]byte(s))
	return ok
}

func (a *arguments) duration(name string) int64 { return a.typed(name, batch.Duration).Int }

// count reads a whole number of rows, or returns otherwise.
func (a *arguments) count(name string, otherwise int64) int64 {
	v := a.typed(name, batch.Int)
	if !v.Valid {
		return otherwise
	} else if v.Int < 1 {
		a.fail(a.at(name), "%s must be 1 or more", name)
	}
	return v.Int
}

// extent reads a length of time. A bare number counts units.
func (a *arguments) extent(name, unit string) algebra.Extent {
	written := a.get(name)
	if isNumber(written) {
		written += " " + unit
	}
	e, err := cql.Embed(written, 0, false).Extent()
	if err != nil {
		a.failWith(a.at(name), err)
	}
	return e
}

func (a *arguments) embedded(name string) cql.Embedded {
	arg := a.given[name]
	offset := arg.Value.Span.From
	if arg.Quoted {
		offset++
	}
	return cql.Embed(arg.Value.Text, offset, a.inAQL)
}

// expr parses an argument that holds an expression.
func (a *arguments) expr(name string) *syntax.Expr {
	e, err := a.embedded(name).Expr()
	if err != nil {
		a.failInside(err)
		return &syntax.Expr{Kind: syntax.Literal}
	}
	return e
}

func (a *arguments) failInside(err error) {
	at := a.op.Span
	if mistake, ok := err.(*syntax.Error); ok {
		at = mistake.Span
	}
	a.failWith(at, err)
}

// items parses an argument that holds a select list. It returns none for one that is not given.
func (a *arguments) items(name string) []syntax.Item {
	if !a.has(name) {
		return nil
	}
	sql := a.embedded(name)
	items, err := sql.Items()
	if err != nil {
		a.failInside(err)
		return nil
	}
	for i, it := range items {
		if span := it.Expr.Span; it.Alias.Text == "" && it.Expr.Kind != syntax.ColumnRef && it.Expr.Kind != syntax.Star {
			items[i].Alias.Text = strings.Join(strings.Fields(sql.Text[span.From:span.To]), " ")
		}
	}
	return items
}
