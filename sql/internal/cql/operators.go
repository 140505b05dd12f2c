package cql

import "strings"

// operator is one that follows its first operand.
type operator struct {
	keys []string
	// standIn is the MySQL operator that ranks as this one does in DuckDB. The
	// converter takes the meaning from the user's tokens, not from the stand-in.
	standIn string
	name    string // in the syntax tree
	negated bool
}

// The stand-ins that are not plain infix operators, or that rank unlike their looks.
const (
	asTest     = "IS NULL"
	asIn       = "IN"
	asBetween  = "BETWEEN"
	asDistinct = "<=>"
	asCompare  = "="
	asLike     = "|"
	asConcat   = "&"
	// asPostfix is MySQL's only postfix form, and binds tighter than a sign.
	asPostfix = "COLLATE binary"
)

// operators holds the operators by their first key.
var operators = func() map[string][]operator {
	table := map[string][]operator{}
	for _, row := range [][3]string{
		{"OR", "OR", "or"},
		{"AND", "AND", "and"},
		{"IS NULL", asTest, "is null"}, {"IS NOT NULL", asTest, "not is null"},
		{"ISNULL", asTest, "is null"}, {"NOTNULL", asTest, "not is null"},
		{"IS UNKNOWN", asTest, "is null"}, {"IS NOT UNKNOWN", asTest, "not is null"},
		{"IS TRUE", asTest, "not is distinct from"}, {"IS NOT TRUE", asTest, "is distinct from"},
		{"IS FALSE", asTest, "not is distinct from"}, {"IS NOT FALSE", asTest, "is distinct from"},
		{"IS DISTINCT FROM", asDistinct, "is distinct from"}, {"IS NOT DISTINCT FROM", asDistinct, "not is distinct from"},
		{"=", asCompare, "="}, {"==", asCompare, "="}, {"<>", asCompare, "<>"}, {"!=", asCompare, "<>"},
		{"<", asCompare, "<"}, {"<=", asCompare, "<="}, {">", asCompare, ">"}, {">=", asCompare, ">="},
		{"IN", asIn, "in"}, {"NOT IN", asIn, "not in"},
		{"BETWEEN", asBetween, "and"}, {"NOT BETWEEN", asBetween, "not and"},
		{"LIKE", asLike, "like"}, {"NOT LIKE", asLike, "not like"},
		{"ILIKE", asLike, "ilike"}, {"NOT ILIKE", asLike, "not ilike"},
		{"||", asConcat, "||"},
		{"+", "+", "+"}, {"-", "+", "-"},
		{"*", "*", "*"}, {"/", "*", "/"}, {"%", "*", "%"}, {"//", "*", "div"}, {"DIV", "*", "div"},
		{"^", "^", "pow"}, {"**", "^", "pow"},
	} {
		op := operator{keys: strings.Fields(row[0]), standIn: row[1]}
		op.name, op.negated = strings.CutPrefix(row[2], "not ")
		table[op.keys[0]] = append(table[op.keys[0]], op)
	}
	return table
}()

// operatorAt returns the operator that begins at the i-th token.
func (p *parser) operatorAt(i int) (op operator, found bool) {
	for _, op := range operators[p.token(i).Key] {
		if p.hasAt(i, op.keys...) {
			return op, true
		}
	}
	return operator{}, false
}
