package borealis

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// longestText stops an expression whose tests for NULL double it at each level.
const longestText = 1 << 16

func (d *diagram) values(exprs []*algebra.Expr, in stream) []value {
	all := make([]value, len(exprs))
	for i, e := range exprs {
		all[i] = d.value(e, in)
	}
	return all
}

// holds writes the test that all the conditions are true.
func (d *diagram) holds(in stream, conditions ...*algebra.Expr) string {
	terms := make([]string, len(conditions))
	for i, e := range conditions {
		switch e.Op {
		case algebra.OpAnd:
			terms[i] = d.holds(in, e.Args...)
		case algebra.OpOr:
			terms[i] = never
			for _, arg := range e.Args {
				terms[i] = or(terms[i], d.holds(in, arg))
			}
		default:
			terms[i] = d.value(e, in).holds()
		}
	}
	return and(terms...)
}

func (d *diagram) value(e *algebra.Expr, in stream) value {
	args := d.values(e.Args, in)
	v := value{typ: e.Type, null: never}
	switch {
	case d.Lacking != "":
	case fieldTypes[e.Type] == "":
		d.Refuse("values of the type " + e.Type.String())
	case e.Op == algebra.OpColumn:
		return in.columns[e.Index]
	case e.Op == algebra.OpConst:
		return d.constant(e.Value)
	case e.Op == algebra.OpEventTime:
		if v.text = in.time; in.time == "" {
			d.Refuse("the time of a row inside a window")
		}
	case e.Op == algebra.OpAnd, e.Op == algebra.OpOr:
		v = logic(e.Op == algebra.OpOr, args)
	case e.Op == algebra.OpCase:
		for v = args[len(args)-1]; len(args) > 1; args = args[:len(args)-2] {
			v = either(args[len(args)-3].holds(), args[len(args)-2], v)
		}
	case e.Op == algebra.OpCoalesce:
		v = args[len(args)-1]
		for _, arg := range slices.Backward(args[:len(args)-1]) {
			v = value{typ: e.Type, text: choose(arg.null, v.text, arg.text), null: and(arg.null, v.null)}
		}
	case e.Op == algebra.OpCast && e.Type == batch.Double && args[0].typ == batch.Int:
		v.text, v.null = asDouble(args[0].text), args[0].null
	case e.Op == algebra.OpCast:
		d.Refuse("a cast from " + args[0].typ.String() + " to " + e.Type.String())
	default:
		v = d.call(e, args)
	}
	if d.trial && len(v.text)+len(v.null) > longestText {
		d.Refuse("room for the tests for NULL in so deep an expression")
	}
	return v
}

func asDouble(text string) string { return binary(text, "*", double(1)) }

func either(test string, a, b value) value {
	return value{typ: a.typ, text: choose(test, a.text, b.text), null: choose(test, a.null, b.null)}
}

func anyNull(args []value) string {
	null := never
	for _, arg := range args {
		null = or(null, arg.null)
	}
	return null
}

// logic is NULL where some term is and none decides.
func logic(isOr bool, terms []value) value {
	decided := never
	for _, term := range terms {
		if !isOr {
			term.text = not(term.text)
		}
		decided = or(decided, term.holds())
	}
	v := value{typ: batch.Bool, text: decided, null: and(anyNull(terms), not(decided))}
	if !isOr {
		v.text = not(decided)
	}
	return v
}

func (d *diagram) compare(a value, op string, b value) value {
	if a.typ == batch.Bool {
		a.text, b.text = choose(a.text, "1", "0"), choose(b.text, "1", "0")
	} else if a.typ == batch.Text && op != "=" && op != "!=" {
		d.Refuse("our order of strings")
	}
	return value{typ: batch.Bool, text: binary(a.text, op, b.text), null: or(a.null, b.null)}
}

// functions has Borealis's names for those of a DOUBLE.
var functions = map[string]string{
	"abs": "abs", "floor": "floor", "ceil": "ceil", "sqrt": "sqrt", "exp": "exp", "ln": "ln", "log10": "log", "sin": "sin", "cos": "cos", "tan": "tan",
}

func (d *diagram) call(e *algebra.Expr, args []value) value {
	v, name := value{typ: e.Type, null: anyNull(args)}, e.Name
	reals := slices.ContainsFunc(args, func(arg value) bool { return arg.typ == batch.Double })
	switch name {
	case "=", "<", "<=", ">", ">=":
		return d.compare(args[0], name, args[1])
	case "<>":
		return d.compare(args[0], "!=", args[1])
	case "in":
		var equals []value
		for _, arg := range args[1:] {
			equals = append(equals, d.compare(args[0], "=", arg))
		}
		return logic(true, equals)
	case "is null":
		v.text, v.null = args[0].null, never
	case "is distinct from":
		v.text, v.null = choose(v.null, not(and(args[0].null, args[1].null)), d.compare(args[0], "!=", args[1]).text), never
	case "nullif":
		v.text, v.null = args[0].text, or(args[0].null, d.compare(args[0], "=", args[1]).holds())
	case "not":
		v.text = not(args[0].text)
	case "neg":
		v.text = "(-" + args[0].text + ")"
	case "epoch_ns":
		v.text = args[0].text
	case "+", "-", "*", "/", "div", "%":
		if reals != (e.Type == batch.Double) || name == "/" && !reals || name == "%" && reals {
			d.Refuse("the operator " + name + " on " + args[0].typ.String() + " and " + args[1].typ.String())
		}
		v.text = binary(args[0].text, cmp.Or(map[string]string{"div": "/"}[name], name), args[1].text)
		if divisor := e.Args[1]; (name == "/" || name == "div" || name == "%") && (divisor.Op != algebra.OpConst || divisor.Value.Int == 0 && divisor.Value.Float == 0) {
			// Dividing a long by zero would end the process.
			isZero := binary(args[1].text, "=", zero(e.Type))
			v.text, v.null = choose(isZero, zero(e.Type), v.text), or(v.null, isZero)
		}
	default:
		switch {
		case functions[name] == "":
			d.Refuse("the function " + name)
		case reals || name == "abs":
			v.text = functions[name] + "(" + args[0].text + ")"
		default: // a whole number is its own floor and ceiling
			v.text = args[0].text
		}
		if name == "sqrt" || name == "ln" || name == "log10" {
			v.null = or(v.null, binary(args[0].text, "<", double(0)))
		}
	}
	return v
}
