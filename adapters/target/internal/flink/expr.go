package flink

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A scope has the SQL for an expression's columns and event time.
type scope struct {
	columns []string
	time    string
}

func cast(sql string, t batch.Type) string { return "CAST(" + sql + " AS " + sqlType(t) + ")" }

func (q *query) holds(e *algebra.Expr, s scope) string { return "mq_holds(" + q.expr(e, s) + ")" }

func (q *query) exprs(list []*algebra.Expr, s scope) (sql []string) {
	for _, e := range list {
		sql = append(sql, q.expr(e, s))
	}
	return sql
}

// longestExpr bounds the SQL of rules that repeat their arguments, and so double it each time that they nest.
const longestExpr = 256 << 10

// expr returns SQL that binds as tightly as a column.
func (q *query) expr(e *algebra.Expr, s scope) string {
	sql := q.apply(e, q.exprs(e.Args, s), s)
	if len(sql) > longestExpr {
		q.lack("room for so large an expression")
		return ""
	}
	return sql
}

func (q *query) apply(e *algebra.Expr, args []string, s scope) string {
	switch e.Op {
	case algebra.OpColumn:
		return s.columns[e.Index]
	case algebra.OpEventTime:
		return s.time
	case algebra.OpConst:
		return q.constant(e.Value)
	case algebra.OpAnd:
		return "(" + strings.Join(args, " AND ") + ")"
	case algebra.OpOr:
		return "(" + strings.Join(args, " OR ") + ")"
	case algebra.OpCase:
		return choice(args)
	case algebra.OpCoalesce:
		return coalesce(e, args)
	case algebra.OpCast:
		return q.conversion(e, args[0])
	case algebra.OpVariable:
		q.lack("variables such as @" + e.Name)
		return ""
	}
	return q.function(e, args)
}

func choice(args []string) string {
	sql := "CASE"
	for ; len(args) > 1; args = args[2:] {
		sql += " WHEN " + args[0] + " THEN " + args[1]
	}
	return sql + " ELSE " + args[0] + " END"
}

// coalesce uses Flink's, which computes all arguments, only if none of the later ones can fail.
func coalesce(e *algebra.Expr, args []string) string {
	if !slices.ContainsFunc(e.Args[1:], (*algebra.Expr).MayFail) {
		return "COALESCE(" + strings.Join(args, ", ") + ")"
	}
	var arms []string
	for _, arg := range args[:len(args)-1] {
		arms = append(arms, arg+" IS NOT NULL", arg)
	}
	return choice(append(arms, args[len(args)-1]))
}

func (q *query) constant(v batch.Value) string {
	switch {
	case !v.Valid:
		return cast("NULL", v.Type)
	case v.Type == batch.Bool:
		return strings.ToUpper(strconv.FormatBool(v.Int != 0))
	case v.Type.Layout() == batch.IntLayout:
		return cast(fmt.Sprint(v.Int), v.Type)
	case v.Type == batch.Text && utf8.ValidString(v.Bytes):
		return cast(textLiteral(v.Bytes), v.Type)
	case v.Type != batch.Double:
		return cast(fmt.Sprintf("X'%x'", v.Bytes), v.Type)
	case math.IsInf(v.Float, 0) || v.Float == 0 && math.Signbit(v.Float):
		q.lack(fmt.Sprint("the constant ", v.Float)) // its optimiser holds constants as decimals
	}
	return cast(strconv.FormatFloat(v.Float, 'E', -1, 64), v.Type)
}

// conversion leaves out text, which Flink reads and writes by other rules.
func (q *query) conversion(e *algebra.Expr, arg string) string {
	switch from, to := e.Args[0].Type, e.Type; {
	case from == batch.Int && to == batch.Double, from == batch.Bool && to.Numeric():
		return cast(arg, to)
	case from.Numeric() && to == batch.Bool:
		return "(" + arg + " <> 0)"
	case from == batch.Double && to == batch.Int && e.Name != "try":
		return "mq_int(" + arg + ")"
	case e.Name == "try":
		q.lack(fmt.Sprintf("TRY_CAST from %s to %s", from, to))
	default:
		q.lack(fmt.Sprintf("a cast from %s to %s", from, to))
	}
	return ""
}

// The functions by their names, for arguments that are all DOUBLE, all of the integer layout, or all TEXT.
var (
	doubleRules = map[string]string{
		"+": "mq_number(%s + %s)", "-": "mq_number(%s - %s)", "*": "mq_number(%s * %s)", "/": "mq_divide(%s, %s)", "%": "mq_remainder(%s, %s)", "neg": "(-%s)",
		"abs": "ABS(%s)", "sign": "CAST(SIGN(%s) AS BIGINT)", "floor": "FLOOR(%s)", "ceil": "CEIL(%s)", "round": "mq_round(%s, 1E0)", "sqrt": "mq_sqrt(%s)",
		"exp": "EXP(%s)", "sin": "mq_number(SIN(%s))", "cos": "mq_number(COS(%s))", "tan": "mq_number(TAN(%s))",
		"asin": "mq_number(ASIN(%s))", "acos": "mq_number(ACOS(%s))", "atan": "ATAN(%s)", "atan2": "ATAN2(%s, %s)",
	}
	integerRules = map[string]string{
		"+": "mq_add(%s, %s)", "-": "mq_subtract(%s, %s)", "*": "mq_multiply(%s, %s)", "div": "mq_div(%s, %s)", "%": "mq_mod(%s, %s)", "neg": "mq_subtract(0, %s)",
		"abs": "mq_abs(%s)", "floor": "%s", "ceil": "%s", "round": "%s", "not": "(NOT %s)", "epoch_ns": "%s",
		"epoch": "(CAST(%[1]s / 1000 AS DOUBLE) / 1E6 + CAST(MOD(%[1]s, 1000) AS DOUBLE) / 1E9)",
	}
	textRules = map[string]string{"||": "(%s || %s)"}
)

func (q *query) function(e *algebra.Expr, args []string) string {
	all := func(test func(batch.Type) bool) bool {
		return !slices.ContainsFunc(e.Args, func(arg *algebra.Expr) bool { return !test(arg.Type) })
	}
	var rule string
	switch name := e.Name; {
	case e.User != nil || len(args) == 0:
	case name == "is null":
		return "(" + args[0] + " IS NULL)"
	case e.Orders() || name == "<>" || name == "is distinct from":
		return q.comparison(name, e.Args[0], e.Args[1], args[0], args[1])
	case name == "in":
		return q.membership(e, args)
	case name == "least" || name == "greatest":
		q.needOrdered(e.Type)
		return extreme(name, args)
	case name == "round" && len(args) == 2:
		if digits := e.Args[1].Value; e.Type == batch.Double && digits.Valid && digits.Int >= 0 && digits.Int <= 22 {
			return fmt.Sprintf("mq_round(%s, 1E%d)", args[0], digits.Int)
		}
		q.lack("round other than of a DOUBLE to a constant 0 to 22 digits")
	case name == "/" && all(func(t batch.Type) bool { return t == batch.Duration }):
		return fmt.Sprintf("mq_divide(%s, %s)", cast(args[0], batch.Double), cast(args[1], batch.Double))
	case name == "/" && e.Args[1].Type == batch.Int:
		rule = integerRules["div"]
	case all(func(t batch.Type) bool { return t == batch.Double }):
		rule = doubleRules[name]
	case all(func(t batch.Type) bool { return t.Layout() == batch.IntLayout }):
		rule = integerRules[name]
	case all(func(t batch.Type) bool { return t == batch.Text }):
		rule = textRules[name]
	}
	switch {
	case rule == "":
		q.lack("the function " + algebra.Signature{Args: algebra.ExprTypes(e.Args)}.Describe(e.Name))
		return ""
	case len(args) == 1:
		return fmt.Sprintf(rule, args[0])
	}
	return fmt.Sprintf(rule, args[0], args[1])
}

// extreme skips NULL, where Flink's functions give it.
func extreme(name string, args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	filled := make([]string, len(args))
	for i := range args {
		filled[i] = "COALESCE(" + strings.Join(slices.Concat(args[i:], args[:i]), ", ") + ")"
	}
	return strings.ToUpper(name) + "(" + strings.Join(filled, ", ") + ")"
}
