package cql

import (
	"errors"
	"strings"
	"testing"

	"github.com/moteql/moteql/sql/internal/syntax"
)

// mistakes have the place of the error between « and », and then a part of its message or hint.
var mistakes = [][2]string{
	{"«»", "expected a statement"},
	{"«SELCT» 1", "did you mean SELECT?"},
	{"SELECT a «FORM» s", "did you mean FROM?"},
	{"SELECT * «FORM» s", "did you mean FROM?"},
	{"SELECT a FROM s «WHER» a > 1", "did you mean WHERE?"},
	{"SELECT a FROM s «WHER» (a > 1)", "did you mean WHERE?"},
	{"SELECT a FROM s GROUP «mote»", "expected BY, found mote"},
	{"SELECT a FROM s WHERE a «GRUOP» BY a", "did you mean GROUP?"},
	{"SELECT a FROM s ORDER BY a «DECS»", "did you mean DESC?"},
	{"SELECT * FROM («SELCT» a FROM s)", "did you mean SELECT?"},
	{"SELECT («SELCT» a FROM s)", "did you mean SELECT?"},
	{"SELECT a«,» FROM s", "remove the comma"},
	{"SELECT a FROM s GROUP BY a«,» ORDER BY a", "remove the comma"},
	{"SELECT f(a«,»)", "remove the comma"},
	{"CREATE STREAM s (a INT«,»)", "remove the comma"},
	{"SELECT a b «c» FROM s", "is a comma missing?"},
	{"SELECT «FROM» s", "expected an expression, found FROM"},
	{"SELECT «on» FROM s", `written "on"`},
	{"SELECT a FROM s WHERE«»", "found the end of the text"},
	{"SELECT a FROM s GROUP BY a «WHERE» b", "in this order"},
	{"SELECT a FROM s «SELECT» 2", "end the statement before it"},
	{"SELECT 1; «SELECT» 2", "expected one statement"},
	{"SELECT «'»a", "never closed"},
	{"SELECT f«(»a, g(b)", "never closed"},
	{"SELECT 1 «/*» a", "never closed"},

	{"SELECT 1 < a «<» 5", "cannot be chained"},
	{"SELECT a = «NOT» b", "add parentheses"},
	{"SELECT a IN (1) «+» 1", "add parentheses"},
	{"SELECT a IS NULL «LIKE» 'b'", "LIKE cannot stand here"},
	{"SELECT a BETWEEN 1 «FROM» s", "the AND of BETWEEN"},
	{"SELECT a IS DISTINCT «b»", "expected FROM"},
	{"«FROM» s", "SELECT * FROM"},
	{"SELECT a IS NOT «NUL»", "did you mean NULL?"},
	{"SELECT CASE WHEN a THEN 1 «FROM» s", "the END of CASE"},
	{"SELECT (a«,» b)", "not a value"},
	{"SELECT a «&» 1", "& is not supported"},
	{"SELECT a LIKE b «ESCAPE» 'c'", "not supported"},
	{"SELECT ts «AT TIME ZONE» 'UTC'", "SET timezone"},
	{"SELECT a = «ANY» (SELECT 1)", "use IN"},
	{"SELECT a.b«.»c", "->"},
	{`SELECT «"is null"»()`, "not the name of a function"},
	{"SELECT first(a «ORDER» BY b)", "arg_min"},
	{"SELECT a::«DOUBEL»", "did you mean DOUBLE?"},
	{"SELECT CAST(a AS «DECIMAL»(5, 2))", "use DOUBLE"},
	{"SELECT a::VARCHAR«(»5)", "takes no length"},
	{"SELECT «TIMESTMP» '2026-01-01'", "did you mean TIMESTAMP?"},
	{"SELECT DATE «'2026-01-01 10:00'»", "no time of day"},
	{"SELECT «9223372036854775808»", "decimal point"},
	{"SELECT «1e999»", "too large"},
	{"SELECT «x'0'»", "pairs"},
	{"SELECT «5m»", "write min"},
	{"SELECT «999999d»", "292 years"},
	{"SELECT INTERVAL «'soon'»", "soon"},
	{"SELECT INTERVAL «1.5 MONTH»", "whole number of months"},
	{"SELECT 1 WHERE a > 5 «MINUTES»", "INTERVAL 5 MINUTES"},
	{"SELECT ?, «$1»", "both"},
	{"SELECT «$0»", "from $1"},
	{"SELECT f() OVER «v» WINDOW w AS ()", "unknown window v"},
	{"SELECT f() OVER «w» UNION ALL SELECT 1 WINDOW w AS ()", "unknown window w"},
	{"SELECT 1 WINDOW w AS () UNION ALL SELECT f() OVER «w»", "unknown window w"},
	{"SELECT f() OVER («w» ORDER BY a) WINDOW w AS (ORDER BY b)", "can only add"},
	{"SELECT f() OVER w WINDOW w AS (ORDER BY f() OVER «w»)", "cannot call a window function"},
	{"SELECT f() OVER («PARTITON» BY a)", "did you mean PARTITION?"},
	{"SELECT f() OVER («ROWS 1 FOLLOWING»)", "ends before it starts"},
	{"SELECT f() OVER (ROWS 1 «PRECEEDING»)", "did you mean PRECEDING?"},

	{"SELECT * FROM s [«TUMBLNG» 1 HOUR]", "did you mean TUMBLING?"},
	{"SELECT * FROM s [RANGE 5 «MINUTS»]", "did you mean MINUTES?"},
	{"SELECT * FROM s [RANGE 5«]»", "expected a unit"},
	{"SELECT * FROM s [RANGE 5s «SLID» 1s]", "did you mean SLIDE?"},
	{"SELECT * FROM s [RANGE «0s»]", "more than zero"},
	{"SELECT * FROM s [RANGE 1h SLIDE «-1 DAY»]", "more than zero"},
	{"SELECT * FROM s [RANGE «-1» ON km]", "more than zero"},
	{"SELECT * FROM s [TUMBLING «300000 DAYS»]", "292 years"},
	{"SELECT * FROM s [TUMBLING «999999 YEARS»]", "up to"},
	{"SELECT * FROM s [ROWS «0»]", "more than zero"},
	{"SELECT * FROM s [ROWS «1.5»]", "whole"},
	{"SELECT * FROM s [ROWS «?»]", "a number of rows"},
	{"SELECT * FROM s [ROWS 5 SLIDE 1 «MINUTE»]", "count rows"},
	{"SELECT * FROM s [TUMBLING 1h «SLIDE» 1s]", "goes with RANGE"},
	{"SELECT * FROM s [ROWS 1 «PARTITION» BY a]", "comes first"},
	{"SELECT * FROM s [NOW] a «[»NOW]", "one window"},
	{"SELECT * FROM s WHERE a «[»ROWS 5]", "stands in FROM"},
	{"SELECT * FROM s FILL(«PREV»)", "did you mean PREVIOUS?"},
	{"SELECT * FROM a «ASOF» JOIN b ON p", "[PARTITION BY k ROWS 1]"},
	{"SELECT * FROM a «FULL OUTER JOIN» b ON p", "LEFT JOIN"},
	{"SELECT * FROM a «SEMI JOIN» b ON p", "EXISTS"},
	{"SELECT * FROM a LEFT «ANTI JOIN» b ON p", "NOT EXISTS"},
	{"SELECT * FROM a, «LATERAL» (SELECT 1)", "not supported"},
	{"SELECT * FROM a LEFT JOIN b «WHERE» p", "ON or USING"},
	{"SELECT * FROM a CROSS JOIN b «ON» p", "takes no ON"},
	{"SELECT * FROM (a JOIN b) «[»NOW]", "no alias or window"},
	{"SELECT * FROM «read_csv»('a')", "FROM 'file'"},
	{"SELECT * FROM «logs/»a.csv", "'logs/day.csv'"},
	{"SELECT * «EXCLUDE» (a) FROM s", "list the columns"},
	{"SELECT «DISTINCT ON» (a) b", "QUALIFY"},
	{"SELECT ISTREAM(a)«,» b FROM s", "whole select list"},
	{"SELECT 1 «EXCEPT» SELECT 2", "NOT EXISTS"},
	{"SELECT 1 LIMIT 1 «UNION» SELECT 2", "parentheses"},
	{"WITH «RECURSIVE» a AS (SELECT 1) SELECT 1", "not supported"},
	{"VALUES (1, 2), «(3)»", "differ in length"},

	{"CREATE «STRAEM» s (a INT)", "did you mean STREAM?"},
	{"CREATE STREAM s«»", "a list of columns"},
	{"CREATE STREAM s (a«,» b INT)", "expected a type"},
	{"CREATE STREAM s (a INT FROM «0»)", "position from 1"},
	{"CREATE STREAM s (a INT «NOT NULL»)", "not supported"},
	{"CREATE STREAM s (a INT) «AS» SELECT 1", "no list of columns"},
	{"CREATE STREAM s WITH (a = 1, «A» = 2)", "twice"},
	{"CREATE STREAM s WITH (lateness = 5 «SECONDS»)", "single quotes"},
	{"CREATE OR REPLACE STREAM «IF» NOT EXISTS s (a INT)", "cannot go together"},
	{"COPY s «FROM» 'a'", "INSERT INTO"},
	{"COPY s TO «out»", "single quotes"},
	{"CREATE QUERY q AS «SELECT» 1", "use SUBSCRIBE"},
	{"ALTER STREAM s «DROP» COLUMN x", "ADD COLUMN"},
	{"«TRUNCATE» s", "use DELETE"},
	{"SET timezone = «@zone»", "cannot be a parameter or a variable"},
	{"CREATE TABLE t (a INT, PRIMARY KEY (a), «PRIMARY» KEY (a))", "only one"},
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		text := unmark.Replace(c[0])
		var mistake *syntax.Error
		if _, _, err := Parse(text); !errors.As(err, &mistake) {
			t.Errorf("%s: got %v, want a mistake", text, err)
			continue
		}
		at, said := mistake.Span, mistake.Message+" | "+mistake.Hint
		if got := text[:at.From] + "«" + text[at.From:at.To] + "»" + text[at.To:]; got != c[0] || !strings.Contains(said, c[1]) {
			t.Errorf("\n got %s: %s\nwant %s: %s", got, said, c[0], c[1])
		}
	}
}
