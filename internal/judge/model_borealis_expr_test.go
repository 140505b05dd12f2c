package judge

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A datum is a value in Borealis.
type datum struct {
	kind string // bool, int, long, double or string
	n    int64
	x    float64
	s    string
}

func boolDatum(b bool) datum {
	if b {
		return datum{kind: "bool", n: 1}
	}
	return datum{kind: "bool"}
}

func (d datum) real() float64 { return d.x + float64(d.n) }

// A record is a tuple, by its fields' names.
type record map[string]datum

// A formula is a parsed expression. It has checked its types, as Borealis does before the first tuple.
type formula struct {
	kind string
	eval func(record) datum
}

// A boxFault is the panic by which the model refuses a diagram.
type boxFault string

func insist(ok bool, what ...string) {
	if !ok {
		panic(boxFault(strings.Join(what, " ")))
	}
}

var boxToken = regexp.MustCompile(`^\s*('[^']*'|"[^"]*"|\d+\.\d*d|\d+|[A-Za-z_][\w.]*|<=|>=|!=|[-+*/%<>=!()])`)

type formulaParser struct {
	tokens []string
	kinds  map[string]string
}

func parseFormula(text string, kinds map[string]string) formula {
	p := &formulaParser{kinds: kinds}
	for rest := text; rest != ""; {
		match := boxToken.FindStringSubmatch(rest)
		insist(match != nil, "cannot read", rest)
		p.tokens, rest = append(p.tokens, match[1]), rest[len(match[0]):]
	}
	f := p.level(0)
	insist(len(p.tokens) == 0, "too much in", text)
	return f
}

func (p *formulaParser) take(choices ...string) (token string) {
	if len(p.tokens) > 0 && (choices == nil || slices.Contains(choices, p.tokens[0])) {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *formulaParser) closedBy(token string) formula {
	f := p.level(0)
	insist(p.take(token) != "", "expected", token)
	return f
}

var boxLevels = [][]string{{"or"}, {"and"}, {"!="}, {"="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

func (p *formulaParser) level(i int) formula {
	if i == len(boxLevels) {
		return p.primary()
	}
	f := p.level(i + 1)
	for op := p.take(boxLevels[i]...); op != ""; op = p.take(boxLevels[i]...) {
		f = infixFormula(f, op, p.level(i+1))
	}
	return f
}

func constantFormula(d datum) formula { return formula{d.kind, func(record) datum { return d }} }

func (p *formulaParser) primary() formula {
	token := p.take()
	insist(token != "", "an expression ends early")
	switch c := token[0]; {
	case c == '(':
		return p.closedBy(")")
	case c == '!':
		f := p.primary()
		insist(f.kind == "bool", "! of a", f.kind)
		return formula{"bool", func(r record) datum { return boolDatum(f.eval(r).n == 0) }}
	case c == '-':
		return infixFormula(constantFormula(datum{kind: "int", n: -1}), "*", p.primary())
	case c == '\'' || c == '"':
		return constantFormula(datum{kind: "string", s: token[1 : len(token)-1]})
	case c <= '9' && strings.HasSuffix(token, "d"):
		x, err := strconv.ParseFloat(token[:len(token)-1], 64)
		insist(err == nil, token, "is no double")
		return constantFormula(datum{kind: "double", x: x})
	case c <= '9':
		n, err := strconv.ParseInt(token, 10, 32)
		insist(err == nil, token, "is no int")
		return constantFormula(datum{kind: "int", n: n})
	case token == "true" || token == "false":
		return constantFormula(boolDatum(token == "true"))
	case token == "if":
		test, a, b := p.closedBy("then"), p.closedBy("else"), p.level(0)
		insist(test.kind == "bool" && a.kind == b.kind, "if", test.kind, "then", a.kind, "else", b.kind)
		return formula{a.kind, func(r record) datum { return []formula{b, a}[test.eval(r).n].eval(r) }}
	case p.take("(") != "":
		return p.call(token)
	}
	insist(p.kinds[token] != "", "there is no field", token)
	return formula{p.kinds[token], func(r record) datum { return r[token] }}
}

var boxFunctions = map[string]func(float64) float64{
	"abs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "sqrt": math.Sqrt, "exp": math.Exp, "ln": math.Log, "log": math.Log10, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
}

func (p *formulaParser) call(name string) formula {
	if next := int64(-1); name == "sequence" && p.take(")") != "" {
		return formula{"int", func(record) datum { next++; return datum{kind: "int", n: next} }}
	}
	arg := p.closedBy(")")
	switch {
	case name == "long":
		return formula{"long", func(r record) datum { d := arg.eval(r); return datum{kind: "long", n: d.n + int64(d.x)} }}
	case name == "abs" && arg.kind == "long":
		return formula{"long", func(r record) datum { n := arg.eval(r).n; return datum{kind: "long", n: max(n, -n)} }}
	}
	insist(boxFunctions[name] != nil && arg.kind == "double", "there is no", name, "of a", arg.kind)
	return formula{"double", func(r record) datum { return datum{kind: "double", x: boxFunctions[name](arg.eval(r).x)} }}
}

func infixFormula(a formula, op string, b formula) formula {
	if op == "and" || op == "or" {
		insist(a.kind == "bool" && b.kind == "bool", a.kind, op, b.kind)
		return formula{"bool", func(r record) datum {
			if first := a.eval(r); (first.n == 1) == (op == "or") {
				return first
			}
			return b.eval(r)
		}}
	}
	kinds := []string{"int", "long", "double", "string"}
	kind := kinds[max(0, slices.Index(kinds, a.kind), slices.Index(kinds, b.kind))]
	insist(a.kind != "bool" && b.kind != "bool" && (a.kind == "string") == (b.kind == "string"), a.kind, op, b.kind)
	if !strings.Contains("+-*/%", op) {
		return formula{"bool", func(r record) datum {
			x, y := a.eval(r), b.eval(r)
			order := cmp.Or(cmp.Compare(x.n, y.n), cmp.Compare(x.s, y.s))
			if kind == "double" {
				order = cmp.Compare(x.real(), y.real())
			}
			return boolDatum(op == "!=" && order != 0 || op != "!=" && strings.Contains(op, []string{"<", "=", ">"}[order+1]))
		}}
	}
	return formula{kind, func(r record) datum {
		x, y := a.eval(r), b.eval(r)
		switch {
		case kind == "string":
			return datum{kind: kind, s: x.s + y.s}
		case kind == "double":
			return datum{kind: kind, x: reckon(x.real(), op, y.real())}
		case op == "%" || op == "/":
			insist(y.n != 0, fmt.Sprint(x.n, op, 0))
		}
		if op == "%" {
			return datum{kind: kind, n: x.n % y.n}
		}
		return datum{kind: kind, n: reckon(x.n, op, y.n)}
	}}
}

func reckon[T int64 | float64](a T, op string, b T) T {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}
