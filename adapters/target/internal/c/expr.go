package c

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A block is statements that compute expressions, each part into a variable of its own.
type block struct {
	*program
	column func(i int) string
	time   string
	lines  []string
}

// over returns one for the row r.
func (p *program) over() *block {
	return &block{program: p, column: func(i int) string { return fmt.Sprint("r->c", i) }, time: "r->t"}
}

func (b *block) add(format string, a ...any) { b.lines = append(b.lines, fmt.Sprintf(format, a...)) }

func (b *block) String() string { return strings.Join(b.lines, "\n") }

// assign computes expressions into some fields of a struct, and returns those.
func (b *block) assign(to, prefix string, exprs []*algebra.Expr) (fields []field) {
	for i, e := range exprs {
		fields = append(fields, field{fmt.Sprint(prefix, i), b.kindOf(e.Type)})
		b.add("%s%s = %s;", to, fields[i].name, b.value(e))
	}
	return fields
}

func (b *block) declare(k kind, initial string) string {
	name := b.name("x")
	b.add("%s %s = %s;", k.ctype(), name, initial)
	return name
}

func null(k kind) string { return "MQ_NULL_" + string(k) }

func isNull(k kind, value string) string { return fmt.Sprintf("mq_null_%s(%s)", k, value) }

// value returns a variable, a field or a constant.
func (b *block) value(e *algebra.Expr) string {
	k := b.kindOf(e.Type)
	switch e.Op {
	case algebra.OpColumn:
		return b.column(e.Index)
	case algebra.OpConst:
		return b.constant(e.Value)
	case algebra.OpEventTime:
		return b.time
	case algebra.OpVariable:
		return b.variableOf(e)
	case algebra.OpCast:
		return b.cast(e)
	case algebra.OpAnd, algebra.OpOr:
		return b.logic(e)
	case algebra.OpCoalesce:
		result := b.declare(k, null(k))
		for _, arg := range e.Args {
			b.add("if (%s) {", isNull(k, result))
			b.add("%s = %s;\n}", result, b.value(arg))
		}
		return result
	case algebra.OpCase:
		result, rest := b.declare(k, null(k)), e.Args
		for ; len(rest) > 1; rest = rest[2:] {
			b.add("if (%s == 1) {", b.value(rest[0]))
			b.add("%s = %s;\n} else {", result, b.value(rest[1]))
		}
		b.add("%s = %s;%s", result, b.value(rest[0]), strings.Repeat("\n}", len(e.Args)/2))
		return result
	}
	return b.call(e)
}

func (b *block) logic(e *algebra.Expr) string {
	decided := map[algebra.Op]int{algebra.OpAnd: 0, algebra.OpOr: 1}[e.Op]
	result := b.declare(boolKind, fmt.Sprint(1-decided))
	for _, arg := range e.Args {
		b.add("if (%s != %d) {", result, decided)
		b.add("if (%s != %d) %s = %[1]s;\n}", b.value(arg), 1-decided, result)
	}
	return result
}

func (p *program) constant(v batch.Value) string {
	const leastFloat32 = 0x1p-126
	switch k, size := p.kindOf(v.Type), math.Abs(v.Float); {
	case !v.Valid:
		return null(k)
	case k == boolKind:
		return fmt.Sprint(v.Int)
	case k == intKind && v.Int == math.MinInt64:
		p.lacks("an INT as low as %d", v.Int)
	case k == intKind:
		return fmt.Sprintf("INT64_C(%d)", v.Int)
	case k == textKind && len(v.Bytes) > mote.MaxText:
		p.lacks("a TEXT of more than %d bytes", mote.MaxText)
	case k == textKind:
		var packed [16]byte
		packed[15] = byte(copy(packed[:], v.Bytes))
		return fmt.Sprintf("mq_text_of(UINT64_C(%#x), UINT64_C(%#x))", binary.BigEndian.Uint64(packed[:]), binary.BigEndian.Uint64(packed[8:]))
	case math.IsInf(size, 0):
		return map[bool]string{true: "((mq_real)INFINITY)", false: "(-(mq_real)INFINITY)"}[v.Float > 0]
	case size > math.MaxFloat32 || size != 0 && size < leastFloat32:
		p.lacks("a DOUBLE as large as %g", v.Float)
	default:
		text := strconv.FormatFloat(v.Float, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return "((mq_real)" + text + ")"
	}
	return "0"
}

// variableOf returns a name that has nothing of the user's. It gets its first value from query_start.
func (p *program) variableOf(e *algebra.Expr) string {
	i := slices.IndexFunc(p.variables, func(v *algebra.Expr) bool { return v.Name == e.Name })
	if i < 0 {
		i, p.variables = len(p.variables), append(p.variables, e)
		p.constant(e.Variable.Value)
		p.variable(fmt.Sprint("variable", i), p.kindOf(e.Type), "")
	}
	return fmt.Sprint("variable", i)
}

func (b *block) cast(e *algebra.Expr) string {
	format, known := map[[2]batch.Type]string{
		{batch.Int, batch.Double}: "(mq_real)%s", {batch.Bool, batch.Double}: "(mq_real)%s", {batch.Bool, batch.Int}: "%s",
		{batch.Int, batch.Bool}: "%s != 0", {batch.Double, batch.Bool}: "%s != 0",
		{batch.Double, batch.Int}: "mq_whole(%s, " + fmt.Sprint(e.Name != "try") + ")",
	}[[2]batch.Type{e.Args[0].Type, e.Type}]
	if !known {
		b.lacks("a cast from %s to %s", e.Args[0].Type, e.Type)
	}
	return b.strict(e, format)
}

// functions has those that give NULL for NULL, by their names and the kinds of their arguments.
var functions = map[string]string{
	"+ii": "mq_add(%s, %s)", "-ii": "mq_add(%s, -%s)", "*ii": "mq_multiply(%s, %s)", "negi": "-%s", "absi": "%[1]s < 0 ? -%[1]s : %[1]s",
	"divii": "%[2]s == 0 ? MQ_NULL_i : mq_quotient(%[1]s, %[2]s)", "%ii": "%[2]s == 0 ? MQ_NULL_i : mq_remainder(%[1]s, %[2]s)",
	"+rr": "%s + %s", "-rr": "%s - %s", "*rr": "%s * %s", "/rr": "mq_divide(%s, %s)", "%rr": "fmod(%s, %s)", "negr": "-%s",
	"absr": "fabs(%s)", "sqrtr": "sqrt(%s)", "roundr": "round(%s)", "floorr": "floor(%s)", "ceilr": "ceil(%s)", "signr": "(%[1]s > 0) - (%[1]s < 0)",
	"roundi": "%s", "floori": "%s", "ceili": "%s", "epoch_nsi": "%s", "notb": "!%s",
}

var comparisons = map[string]string{"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}

func (b *block) call(e *algebra.Expr) string {
	var kinds kind
	for _, arg := range e.Args {
		kinds += b.kindOf(arg.Type)
	}
	order := "mq_order_" + string(kinds)
	if len(kinds) > 1 && kinds[0] == kinds[1] {
		order = "mq_order_" + string(kinds[:1])
	}
	switch format := functions[e.Name+string(kinds)]; {
	case e.User != nil:
	case format != "":
		return b.strict(e, format)
	case comparisons[e.Name] != "" && (kinds == "ii" || kinds == "rr"):
		return b.strict(e, "mq_same(%s) "+comparisons[e.Name]+" %s")
	case comparisons[e.Name] != "":
		return b.strict(e, order+"(%s, %s) "+comparisons[e.Name]+" 0")
	case e.Name == "epoch" && e.Args[0].Type == batch.Duration: // 32 bits would lose minutes of a timestamp
		return b.strict(e, "(mq_real)%s / 1e9")
	case e.Name == "is null":
		return b.declare(boolKind, isNull(kinds, b.value(e.Args[0])))
	case e.Name == "is distinct from":
		return b.declare(boolKind, fmt.Sprintf("%s(%s, %s) != 0", order, b.value(e.Args[0]), b.value(e.Args[1])))
	case e.Name == "in":
		return b.membership(e, kinds[:1])
	case e.Name == "least" || e.Name == "greatest":
		k := b.kindOf(e.Type)
		result := b.declare(k, null(k))
		for _, arg := range e.Args {
			x := b.value(arg)
			b.add("if (%s || (!%s && mq_order_%s(%s, %s) == %d)) %[5]s = %[4]s;", isNull(k, result), isNull(k, x), k, x, result, map[string]int{"least": -1, "greatest": 1}[e.Name])
		}
		return result
	case e.Name == "round" && kinds == "ri" && e.Args[1].Op == algebra.OpConst && e.Args[1].Value.Valid && 0 <= e.Args[1].Value.Int && e.Args[1].Value.Int <= 9:
		return b.declare(realKind, fmt.Sprintf("mq_round(%s, 1e%d)", b.value(e.Args[0]), e.Args[1].Value.Int))
	}
	b.lacks("this form of the function %s", e.Name)
	return "0"
}

func (b *block) strict(e *algebra.Expr, format string) string {
	k := b.kindOf(e.Type)
	var values []any
	var nulls []string
	for _, arg := range e.Args {
		value := b.value(arg)
		if strings.HasPrefix(value, "INT64_C(-") {
			value = "(" + value + ")"
		}
		// NaN spreads by itself.
		if own := b.kindOf(arg.Type); (arg.Op != algebra.OpConst || !arg.Value.Valid) && (own != realKind || k != realKind) {
			nulls = append(nulls, isNull(own, value))
		}
		values = append(values, value)
	}
	text := fmt.Sprintf(format, values...)
	if nulls != nil {
		text = fmt.Sprintf("%s ? %s : (%s)", strings.Join(nulls, " || "), null(k), text)
	}
	return b.declare(k, text)
}

func (b *block) membership(e *algebra.Expr, k kind) string {
	x := b.value(e.Args[0])
	otherwise, tests := "0", []string{"0"}
	for _, item := range e.Args[1:] {
		if item.Value.Valid {
			tests = append(tests, fmt.Sprintf("mq_order_%s(%s, %s) == 0", k, x, b.value(item)))
		} else {
			otherwise = null(boolKind)
		}
	}
	return b.declare(boolKind, fmt.Sprintf("%s ? MQ_NULL_b : %s ? 1 : %s", isNull(k, x), strings.Join(tests, " || "), otherwise))
}
