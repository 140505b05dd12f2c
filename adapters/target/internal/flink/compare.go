package flink

import (
	"fmt"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func (q *query) needComparable(t batch.Type) {
	if t == batch.JSON || t == batch.Array || t == batch.Blob {
		q.lack("comparisons of " + t.String())
	}
}

// needOrdered refuses text, which Flink orders at times by UTF-16 and at times by bytes.
func (q *query) needOrdered(t batch.Type) {
	if q.needComparable(t); t == batch.Text {
		q.lack("our order of TEXT")
	}
}

var mirrored = strings.NewReplacer("<>", "<>", "<", ">", ">", "<")

// comparison is given the SQL of a as x, and that of b as y.
func (q *query) comparison(operator string, a, b *algebra.Expr, x, y string) string {
	if a.Type == batch.Double && b.Type == batch.Int {
		a, b, x, y, operator = b, a, y, x, mirrored.Replace(operator)
	}
	if operator == "=" || operator == "<>" || operator == "is distinct from" {
		q.needComparable(a.Type)
	} else {
		q.needOrdered(a.Type)
	}
	switch {
	case a.Type != b.Type && operator == "is distinct from":
		return fmt.Sprintf("COALESCE(mq_compare(%s, %s) <> 0, %[1]s IS NOT NULL OR %[2]s IS NOT NULL)", x, y)
	case a.Type != b.Type:
		return fmt.Sprintf("(mq_compare(%s, %s) %s 0)", x, y, operator)
	case a.Type == batch.Double && (operator == "=" || operator == "<>") && (isZero(a) || isZero(b)):
		x, y = "mq_key("+x+")", "mq_key("+y+")" // several such tests become a look in a hash set
	}
	return "(" + x + " " + strings.ToUpper(operator) + " " + y + ")"
}

func isZero(e *algebra.Expr) bool { return e.Value.Valid && e.Value.Float == 0 }

// membership writes IN as the comparisons that it stands for, since Flink's turns a long list into a join.
func (q *query) membership(e *algebra.Expr, args []string) string {
	var tests []string
	for i, item := range e.Args[1:] {
		tests = append(tests, q.comparison("=", e.Args[0], item, args[0], args[i+1]))
	}
	return anyOf(tests)
}

// anyOf nests by halves, so that a long list does not exhaust the parser's stack.
func anyOf(tests []string) string {
	if len(tests) == 1 {
		return tests[0]
	}
	return "(" + anyOf(tests[:len(tests)/2]) + " OR " + anyOf(tests[len(tests)/2:]) + ")"
}
