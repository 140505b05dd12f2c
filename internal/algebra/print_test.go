package algebra

import (
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

func TestFormat(t *testing.T) {
	built := func(e *Expr, err error) *Expr {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	call := func(name string, args ...*Expr) *Expr { return built(callNamed(name, "UTC", args...)) }
	n := func(x int64) *Expr { return Const(batch.IntOf(batch.Int, x)) }
	a, x, p, doc := Column(0, batch.Int), Column(1, batch.Double), Column(2, batch.Bool), Column(3, batch.JSON)
	for want, e := range map[string]*Expr{
		"a - 1 - (a - 2)":                    call("-", call("-", a, n(1)), call("-", a, n(2))),
		"(a + 1) * a DIV 2 + a":              call("+", call("div", call("*", call("+", a, n(1)), a), n(2)), a),
		"-(-1) - -a":                         call("-", call("neg", n(-1)), call("neg", a)),
		"x > 30.0 AND (p OR NOT a = 2)":      call("and", call(">", x, n(30)), call("or", p, call("not", call("=", a, Const(batch.DoubleOf(2)))))),
		"(a < x) = p":                        call("=", call("<", a, x), p),
		"a + 1 IS NOT NULL":                  call("not", call("is null", call("+", a, n(1)))),
		"a IN (1, 2)":                        call("in", a, n(1), n(2)),
		"a = 1 OR a = x":                     call("in", a, n(1), x),
		"doc -> 'it''s' ->> 0":               call("->>", call("->", doc, textConstant("it's")), n(0)),
		"[x, CAST(a AS DOUBLE)][1]":          call("subscript", call("list_value", x, a), n(1)),
		"CASE WHEN p THEN a END":             built(NewCase([]*Expr{p, a}, "")),
		"coalesce(TRY_CAST(x AS INT), a, 0)": call("ifnull", call("coalesce", built(NewCast(x, batch.Int, true, "")), a), n(0)),
	} {
		if got := e.Format([]string{"a", "x", "p", "doc"}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEveryFunctionIsDocumentedOnce(t *testing.T) {
	for _, f := range Functions() {
		if f.Usage == "" || f.Doc == "" || f.Example == "" {
			t.Errorf("%s lacks a usage, a description or an example", f.Name)
		}
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if FunctionNamed(name) != f {
				t.Errorf("two functions are called %s", name)
			}
		}
	}
}
