package algebra

import (
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/literal"
)

// How tightly each form of expression binds.
const (
	bindsOr = iota
	bindsAnd
	bindsNot
	bindsComparison
	bindsJoining
	bindsSum
	bindsProduct
	bindsSign
	bindsAtom
)

var infixBinding = map[string]int{
	"=": bindsComparison, "<>": bindsComparison, "<": bindsComparison, "<=": bindsComparison,
	">": bindsComparison, ">=": bindsComparison,
	"like": bindsComparison, "ilike": bindsComparison, "is distinct from": bindsComparison,
	"||": bindsJoining, "+": bindsSum, "-": bindsSum,
	"*": bindsProduct, "/": bindsProduct, "%": bindsProduct, "div": bindsProduct,
	"->": bindsAtom, "->>": bindsAtom,
}

// Format returns e as SQL, given the names of its input's columns.
func (e *Expr) Format(names []string) string { return exprPrinter(names).operand(e, bindsOr) }

type exprPrinter []string

// operand prints e where it must bind at least so tightly.
func (p exprPrinter) operand(e *Expr, least int) string {
	text, binds := p.print(e)
	if binds < least {
		return "(" + text + ")"
	}
	return text
}

func (p exprPrinter) list(exprs []*Expr, separator string, least int) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = p.operand(e, least)
	}
	return strings.Join(texts, separator)
}

func (p exprPrinter) print(e *Expr) (text string, binds int) {
	switch e.Op {
	case OpColumn:
		if e.Index < len(p) && p[e.Index] != "" {
			return p[e.Index], bindsAtom
		}
		return "#" + strconv.Itoa(e.Index), bindsAtom
	case OpConst:
		if text = literal.SQL(e.Value); strings.HasPrefix(text, "-") {
			return text, bindsSign
		}
		return text, bindsAtom
	case OpVariable:
		return "@" + e.Name, bindsAtom
	case OpEventTime:
		return "EVENT_TIME", bindsAtom
	case OpCast:
		if e.Name == "try" {
			text = "TRY_"
		}
		return text + "CAST(" + p.operand(e.Args[0], bindsOr) + " AS " + e.Type.String() + ")", bindsAtom
	case OpAnd:
		return p.list(e.Args, " AND ", bindsAnd), bindsAnd
	case OpOr:
		return p.list(e.Args, " OR ", bindsOr), bindsOr
	case OpCase:
		return p.printCase(e.Args), bindsAtom
	case OpCoalesce:
		return "coalesce(" + p.list(e.Args, ", ", bindsOr) + ")", bindsAtom
	}
	return p.printCall(e)
}

func (p exprPrinter) printCase(args []*Expr) string {
	var text strings.Builder
	text.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + p.list(args[:2], " THEN ", bindsOr))
	}
	if last := args[0]; last.Op != OpConst || last.Value.Valid {
		text.WriteString(" ELSE " + p.operand(last, bindsOr))
	}
	return text.String() + " END"
}

func (p exprPrinter) printCall(e *Expr) (text string, binds int) {
	if binds, ok := infixBinding[e.Name]; ok {
		left := binds
		if binds == bindsComparison {
			left++
		}
		return p.operand(e.Args[0], left) + " " + strings.ToUpper(e.Name) + " " + p.operand(e.Args[1], min(binds+1, bindsAtom)), binds
	}
	switch e.Name {
	case "neg":
		return "-" + p.operand(e.Args[0], bindsAtom), bindsSign
	case "not":
		if inner := e.Args[0]; inner.Op == OpCall && inner.Name == "is null" {
			return p.operand(inner.Args[0], bindsJoining) + " IS NOT NULL", bindsComparison
		}
		return "NOT " + p.operand(e.Args[0], bindsNot), bindsNot
	case "is null":
		return p.operand(e.Args[0], bindsJoining) + " IS NULL", bindsComparison
	case "in":
		return p.operand(e.Args[0], bindsJoining) + " IN (" + p.list(e.Args[1:], ", ", bindsOr) + ")", bindsComparison
	case "subscript":
		return p.operand(e.Args[0], bindsAtom) + "[" + p.operand(e.Args[1], bindsOr) + "]", bindsAtom
	case "list_value":
		return "[" + p.list(e.Args, ", ", bindsOr) + "]", bindsAtom
	}
	return e.Name + "(" + p.list(e.Args, ", ", bindsOr) + ")", bindsAtom
}
