package judge

import (
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// A grade says how far a value can be relied on, and so what a query may do with it.
type grade int

const (
	// tame numbers are small multiples of a power of two: their sums are exact in any order.
	tame grade = iota
	// wild values are exact, but arithmetic on them rounds or overflows.
	wild
	// rounded values depend on the order of arithmetic, or are unspecified. They are only shown.
	rounded
)

// traits are what is known of a column or an expression without running it.
type traits struct {
	typ       batch.Type
	grade     grade
	key       bool // takes few values
	rising    bool // never falls from row to row
	eventTime bool
}

type column struct {
	name string
	traits
}

// A scope is what an expression can see.
type scope struct {
	row        []value
	start, end value
	results    map[*call]value
}

// An expr is SQL text together with its meaning.
type expr struct {
	traits
	sql   string
	eval  func(scope) value
	calls []*call
}

func (e *expr) String() string     { return e.sql }
func (e *expr) of(row tuple) value { return e.eval(scope{row: row.values}) }

// holds reports whether a condition, which may be absent, lets a row pass.
func (e *expr) holds(s scope) bool { return e == nil || isTrue(e.eval(s)) }

func (e *expr) passes(row tuple) bool { return e.holds(scope{row: row.values}) }

func keyOf(exprs []*expr) func(tuple) []value {
	return func(row tuple) []value { return each(exprs, func(e *expr) value { return e.of(row) }) }
}

var (
	windowStart = &expr{traits: traits{typ: batch.Timestamp}, sql: "window_start", eval: func(s scope) value { return s.start }}
	windowEnd   = &expr{traits: traits{typ: batch.Timestamp, key: true}, sql: "window_end", eval: func(s scope) value { return s.end }}
	truth       = traits{typ: batch.Bool, key: true}
)

// references names the columns of an item of FROM that begin at offset in the joined row.
func references(prefix string, columns []column, offset int) []*expr {
	var refs []*expr
	for i, c := range columns {
		refs = append(refs, &expr{traits: c.traits, sql: prefix + c.name, eval: func(s scope) value { return s.row[offset+i] }})
	}
	return refs
}

func constant(v value) *expr {
	return &expr{traits: traits{typ: v.Type}, sql: quote(v), eval: func(scope) value { return v }}
}

func operation(t traits, format string, f func(v []value) value, args ...*expr) *expr {
	e := &expr{traits: t, sql: fmt.Sprintf(format, each(args, func(a *expr) any { return a.sql })...)}
	for _, a := range args {
		e.calls = append(e.calls, a.calls...)
	}
	e.eval = func(s scope) value { return f(each(args, func(a *expr) value { return a.eval(s) })) }
	return e
}

// strict makes f give NULL for any NULL argument.
func strict(f func(v []value) value) func(v []value) value {
	return func(v []value) value {
		if slices.ContainsFunc(v, func(x value) bool { return !x.Valid }) {
			return null
		}
		return f(v)
	}
}

func comparison(a *expr, op string, b *expr) *expr {
	return operation(truth, "%s "+op+" %s", strict(func(v []value) value {
		c := compare(v[0], v[1])
		return batch.BoolOf(c < 0 && op[0] == '<' || c == 0 && op[len(op)-1] == '=' || c > 0 && (op[0] == '>' || op == "<>"))
	}), a, b)
}

func apply[T int64 | float64](a T, op string, b T) T {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	}
	return a * b
}

func arithmetic(a *expr, op string, b *expr) *expr {
	t := traits{typ: batch.Double}
	if a.typ == batch.Int && b.typ == batch.Int {
		t.typ = batch.Int
	}
	return operation(t, "(%s "+op+" %s)", strict(func(v []value) value {
		if t.typ == batch.Int {
			return integer(apply(v[0].Int, op, v[1].Int))
		}
		return double(apply(number(v[0]), op, number(v[1])))
	}), a, b)
}

func parity(a *expr) *expr {
	return operation(traits{typ: batch.Int, key: true}, "(%s %% 2)", strict(func(v []value) value { return integer(v[0].Int % 2) }), a)
}

func later(ts *expr, by extent) *expr {
	return operation(traits{typ: batch.Timestamp}, "%s + INTERVAL "+by.long(),
		strict(func(v []value) value { return timestamp(v[0].Int + by.nanos()) }), ts)
}

// connective is AND when FALSE decides it, and OR when TRUE does.
func connective(word string, decider bool, a, b *expr) *expr {
	return operation(truth, "(%s "+word+" %s)", func(v []value) value {
		if slices.Contains(v, batch.BoolOf(decider)) {
			return batch.BoolOf(decider)
		}
		return strict(func([]value) value { return batch.BoolOf(!decider) })(v)
	}, a, b)
}

// and joins two conditions, of which the first may be absent.
func and(a, b *expr) *expr {
	if a == nil {
		return b
	}
	return connective("AND", false, a, b)
}

func or(a, b *expr) *expr { return connective("OR", true, a, b) }

func not(a *expr) *expr {
	return operation(truth, "NOT (%s)", strict(func(v []value) value { return batch.BoolOf(!isTrue(v[0])) }), a)
}

func isNull(a *expr) *expr {
	return operation(truth, "%s IS NULL", func(v []value) value { return batch.BoolOf(!v[0].Valid) }, a)
}

// oneOf is a IN (list), where list is the SQL that gives members.
func oneOf(a *expr, list string, members func() []value) *expr {
	return operation(truth, "%s IN ("+list+")", func(v []value) value {
		switch values := members(); {
		case len(values) == 0:
			return batch.BoolOf(false)
		case v[0].Valid && slices.Contains(values, v[0]):
			return batch.BoolOf(true)
		case !v[0].Valid || slices.Contains(values, null):
			return null
		}
		return batch.BoolOf(false)
	}, a)
}

func choice(when, then, otherwise *expr) *expr {
	return operation(traits{typ: then.typ}, "CASE WHEN %s THEN %s ELSE %s END", func(v []value) value {
		if isTrue(v[0]) {
			return v[1]
		}
		return v[2]
	}, when, then, otherwise)
}

// An ordering is an item of ORDER BY.
type ordering struct {
	by                     *expr
	descending, nullsFirst bool
}

func (o ordering) String() string {
	s := o.by.sql
	if o.descending {
		s += " DESC"
	}
	if o.nullsFirst {
		s += " NULLS FIRST"
	}
	return s
}

func orderOf(items []ordering) func(a, b tuple) int {
	return func(a, b tuple) int {
		for _, o := range items {
			x, y := o.by.of(a), o.by.of(b)
			c := compare(x, y)
			if both := x.Valid && y.Valid; both && o.descending || !both && o.nullsFirst {
				c = -c
			}
			if c != 0 {
				return c
			}
		}
		return 0
	}
}
