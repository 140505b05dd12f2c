package eval

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// The tests write expressions in Go's syntax, since the SQL parser lies above this
// package. A type's name is a cast, try_INT a TRY_CAST, When a CASE, and an
// underscore in an operator's name is a space.

const berlin = "Europe/Berlin"

var fixture = []struct {
	name   string
	typ    batch.Type
	values string
}{
	{"i", batch.Int, "7|-7|0|NULL|2"},
	{"j", batch.Int, "2|2|0|1|NULL"},
	{"big", batch.Int, "9007199254740993|9007199254740992|9223372036854775807|NULL|-9223372036854775808"},
	{"x", batch.Double, "2.5|-3.5|0|7|NULL"},
	{"p", batch.Bool, "true|false|NULL|NULL|true"},
	{"q", batch.Bool, "NULL|NULL|false|true|true"},
	{"s", batch.Text, "12|héllo||NULL|-3"},
	{"ts", batch.Timestamp, "2025-03-30 12:00|2025-10-26T02:30:00+01:00|1969-12-31 23:59:59.5|2024-01-31 08:15:30.25|NULL"},
	{"d", batch.Duration, "90min|-1s|0s|NULL|50h"},
	{"doc", batch.JSON, `{"a":{"b":[1,9007199254740993]}}|[1.5,null]|{"a":"x\"y"}|NULL|{"a":null}`},
	{"wave", batch.Array, "[3,-4]|[]|[1,NULL,3]|NULL|[1,0,-1,0]"},
}

const fixtureRows = 5

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// vectorOf reads values between bars, and puts under each NULL what would hurt a careless kernel.
func vectorOf(t batch.Type, values string) *batch.Vector {
	v, times := batch.NewVector(t), must(literal.NewTimeParser("", must(literal.Zone(berlin))))
	for text := range strings.SplitSeq(values, "|") {
		if text == "NULL" {
			v.AppendValue(batch.Value{Int: math.MinInt64, Float: math.NaN(), Bytes: "\xff(%"})
		} else if err := literal.AppendParsed(v, []byte(text), times); err != nil {
			panic(text + " " + err.Error())
		}
	}
	return v
}

func fixtureBatch() *batch.Batch {
	b := &batch.Batch{N: fixtureRows}
	for _, c := range fixture {
		b.Cols = append(b.Cols, vectorOf(c.typ, c.values))
	}
	return b
}

func textAt(v *batch.Vector, i int, zone *time.Location) string {
	if v.IsNull(i) {
		return "NULL"
	}
	return string(literal.AppendText(nil, v, i, zone))
}

func build(text string) (*algebra.Expr, error) { return convert(must(parser.ParseExpr(text))) }

func mustCompile(t testing.TB, text string) (*algebra.Expr, *Program) {
	t.Helper()
	e, err := build(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e, must(Compile(e))
}

var symbols = map[string]string{"==": "=", "!=": "<>", "&&": "and", "||": "or", "|": "||", "!": "not", "If": "if", "at": "->", "text_at": "->>"}

func convert(n ast.Expr) (*algebra.Expr, error) {
	switch n := n.(type) {
	case *ast.ParenExpr:
		return convert(n.X)
	case *ast.BasicLit:
		switch n.Kind {
		case token.INT:
			return algebra.Const(batch.IntOf(batch.Int, must(strconv.ParseInt(n.Value, 0, 64)))), nil
		case token.FLOAT:
			return algebra.Const(batch.DoubleOf(must(strconv.ParseFloat(n.Value, 64)))), nil
		}
		return algebra.Const(batch.BytesOf(batch.Text, must(strconv.Unquote(n.Value)))), nil
	case *ast.Ident:
		for k, c := range fixture {
			if c.name == n.Name {
				return algebra.Column(k, c.typ), nil
			}
		}
		return algebra.Const(map[string]batch.Value{"true": batch.BoolOf(true), "false": batch.BoolOf(false)}[n.Name]), nil
	case *ast.UnaryExpr:
		if number, ok := n.X.(*ast.BasicLit); ok {
			return convert(&ast.BasicLit{Kind: number.Kind, Value: "-" + number.Value})
		}
		return apply(strings.Replace(n.Op.String(), "-", "neg", 1), n.X)
	case *ast.BinaryExpr:
		return apply(n.Op.String(), n.X, n.Y)
	case *ast.IndexExpr:
		return apply("subscript", n.X, n.Index)
	}
	call := n.(*ast.CallExpr)
	return apply(call.Fun.(*ast.Ident).Name, call.Args...)
}

func apply(name string, operands ...ast.Expr) (_ *algebra.Expr, err error) {
	args := make([]*algebra.Expr, len(operands))
	for k, operand := range operands {
		if args[k], err = convert(operand); err != nil {
			return nil, err
		}
	}
	typeName, try := strings.CutPrefix(strings.Replace(name, "ARRAY", "DOUBLE[]", 1), "try_")
	if t, ok := batch.TypeNamed(typeName); ok {
		return algebra.NewCast(args[0], t, try, berlin)
	}
	switch {
	case name == "When":
		return algebra.NewCase(args, berlin)
	case symbols[name] != "":
		name = symbols[name]
	case strings.HasPrefix(name, "is_"):
		name = strings.ReplaceAll(name, "_", " ")
	}
	return algebra.NewCall(algebra.FunctionNamed(name), args, berlin)
}
