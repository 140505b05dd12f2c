package cql

import (
	"slices"
	"strings"
	"testing"
)

var expressions = [][2]string{
	{"a + b * c - d", "-(+(a, *(b, c)), d)"},
	{"(a + b) * -c", "*(+(a, b), neg(c))"},
	{"a || b + 1 || c", "||(||(a, +(b, 1)), c)"},
	{"-2 ^ 2 ** x * 3", "*(pow(pow(-2, 2), x), 3)"},
	{"a // b DIV c % d / e", "/(%(div(div(a, b), c), d), e)"},
	{"a -1", "-(a, 1)"},
	{"- -1 + +x", "+(neg(-1), x)"},
	{"NOT a = b AND c OR NOT NOT d", "or(and(not(=(a, b)), c), not(not(d)))"},
	{"a == 1 OR a != 2", "or(=(a, 1), <>(a, 2))"},
	{"a || 'x' NOT LIKE b || '%' = c", "=(not(like(||(a, 'x'), ||(b, '%'))), c)"},
	{`a ILIKE '\_'`, `ilike(a, '\_')`},
	{"a = b IS NOT NULL", "not(is null(=(a, b)))"},
	{"a IS TRUE IS NOT FALSE", "is distinct from(not(is distinct from(a, true)), false)"},
	{"a ISNULL", "is null(a)"},
	{"a IS NOT DISTINCT FROM b + 1", "not(is distinct from(a, +(b, 1)))"},
	{"a < b IS DISTINCT FROM c > d", "is distinct from(<(a, b), >(c, d))"},
	{"(a < b) = (c < d)", "=(<(a, b), <(c, d))"},
	{"a NOT BETWEEN 1 AND b + 2 AND c", "and(not(and(>=(a, 1), <=(a, +(b, 2)))), c)"},
	{"a NOT IN (1, b + 2)", "not(in(a, 1, +(b, 2)))"},
	{"a NOT IN (SELECT 1)", "not(a IN{1})"},
	{"a IN ((SELECT 1), 2)", "in(a, {1}, 2)"},
	{"((SELECT 1) + 1)", "+({1}, 1)"},
	{"NOT EXISTS (SELECT 1)", "not(EXISTS{1})"},
	{"CASE WHEN a THEN 1 END + 1", "+(CASE(a, 1, null), 1)"},
	{"CASE x WHEN 1 THEN end WHEN 2 THEN 'b' ELSE end END", "CASE(=(x, 1), end, =(x, 2), 'b', end)"},

	{"payload->'a'->>'b' = 'x'", "=(->>(->(payload, 'a'), 'b'), 'x')"},
	{"j->>'t'::DOUBLE * 2", "*(DOUBLE(->>(j, 't')), 2)"},
	{"j->-1->(i + 1)->>k", "->>(->(->(j, -1), +(i, 1)), k)"},
	{"-x::INT ^ 2", "pow(neg(INT(x)), 2)"},
	{"(a + b)::double precision::TEXT", "TEXT(DOUBLE(+(a, b)))"},
	{"f(x)[i + 1] + [1, 2.5][1]", "+(subscript(f(x), +(i, 1)), subscript(list_value(1, 2.5f), 1))"},
	{"[]::DOUBLE[]", "DOUBLE[](list_value())"},
	{"TRY_CAST(a + 1 AS varchar)", "try TEXT(+(a, 1))"},

	{"-9223372036854775808", "-9223372036854775808"},
	{"f(1., .5, 1e3, 1E-2, 1_000, 0x1F, 007)", "f(1f, 0.5f, 1000f, 0.01f, 1000, 31, 7)"},
	{"0." + strings.Repeat("3", 200), "0.3333333333333333f"},
	{`f('it''s', '', x'0aFF', true, NULL, "a ""b""", t."select", t.from, temp°C)`, `f('it's', '', x'0AFF', true, null, a "b", t.select, t.from, temp°C)`},
	{"f(TIMESTAMP '2026-01-01 10:00', DATE '2026-01-01', DURATION '5s', JSON '{}', BLOB 'a')", "f(TIMESTAMP('2026-01-01 10:00'), TIMESTAMP('2026-01-01'), DURATION('5s'), JSON('{}'), BLOB('a'))"},
	{"TIMESTAMP WITH TIME ZONE 'x'", "TIMESTAMP('x')"},
	{"f(250ms, 10min, 1.5h, 1h30min, 1h30.5min, 7d, 1w, -5s)", "f(250ms, 10m0s, 1h30m0s, 1h30m0s, 1h30m30s, 168h0m0s, 168h0m0s, -5s)"},
	{"f(INTERVAL 5 MINUTE, INTERVAL '5 minutes', INTERVAL '5' MINUTE, INTERVAL -1.5 hours, INTERVAL 5s, INTERVAL '-1 day')", "f(5m0s, 5m0s, 5m0s, -1h30m0s, 5s, -24h0m0s)"},
	{"ts - INTERVAL (x + 1) SECOND + INTERVAL ? DAY", "+(-(ts, *(+(x, 1), 1s)), *($1, 24h0m0s))"},
	{"f(INTERVAL 2 MONTH, INTERVAL '1 year', INTERVAL (n) MONTH, INTERVAL (n) YEAR)", "f(months(2), months(12), months(n), months(*(n, 12)))"},
	{"interval - 5 + interval", "+(-(interval, 5), interval)"},
	{"f($2, $1, $2)", "f($2, $1, $2)"},

	{"COUNT(*) + count(DISTINCT x)", "+(count(*), count(distinct x))"},
	{"left(a, 1) || if(a, b, c) || now()", "||(||(left(a, 1), if(a, b, c)), now())"},
	{"extract(HOUR FROM ts)", "date_part('hour', ts)"},
	{"f(substring(x FROM 2 FOR 3), substring(x FOR 3), substring(x, 2, 3))", "f(substring(x, 2, 3), substring(x, 1, 3), substring(x, 2, 3))"},
	{"position('a' || b IN (c))", "strpos(c, ||('a', b))"},
	{"f(trim(BOTH 'x' FROM s), trim(LEADING FROM s), trim(TRAILING 'x' FROM s), trim(s, 'x'), trim(both))", "f(trim(s, 'x'), ltrim(s), rtrim(s, 'x'), trim(s, 'x'), trim(both))"},
	{"sum(x) FILTER (WHERE x > 0) OVER ()::INT", "INT(sum(x) filter >(x, 0) over())"},
	{"lag(x IGNORE NULLS) OVER (ORDER BY ts) - lag(x) IGNORE NULLS OVER ()", "-(lag(x) ignore nulls over(order ts), lag(x) ignore nulls over())"},
	{"ewma(x, 0.2) OVER (PARTITION BY a, range ORDER BY rows DESC NULLS FIRST, (b) ASC NULLS LAST ROWS 3 PRECEDING)", "ewma(x, 0.2f) over(by a, range order rows desc nulls first, b rows back 3 current)"},
	{"sum(x) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 5 MINUTE PRECEDING AND 10s FOLLOWING)", "sum(x) over(order ts range back 5m0s ahead 10s)"},
	{"sum(x) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)", "sum(x) over(rows start end)"},
}

func TestExpressions(t *testing.T) {
	for _, c := range expressions {
		e, err := ParseExpr(c[0])
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		if got := new(printer).expr(e); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
		if written := c[0][e.Span.From:e.Span.To]; written != c[0] && "("+written+")" != c[0] {
			t.Errorf("%s: the span covers %s", c[0], written)
		}
	}
}

func TestPlaces(t *testing.T) {
	for text, places := range map[string][]string{
		"SELECT (a /* é */ + 1) * -b::INT AS x":                            {"(a /* é */ + 1) * -b::INT", "a /* é */ + 1", "+", "*", "-", "b::INT", "x"},
		"SELECT a IS NOT NULL OR b NOT IN (1, (2)) OR c IN (SELECT 1)":     {"IS NOT NULL", "NOT IN", "b NOT IN (1, (2))", "c IN (SELECT 1)", "SELECT 1"},
		"SELECT 1 + CASE (x) WHEN 1 THEN f(y) OVER (ORDER BY z) END":       {"CASE (x) WHEN 1 THEN f(y) OVER (ORDER BY z) END", "OVER (ORDER BY z)", "f"},
		"SELECT 1 FROM ('f' [NOW] a JOIN b USING (k)) CROSS JOIN c, d":     {"'f'", "[NOW]", "'f' [NOW] a JOIN b USING (k)", "('f' [NOW] a JOIN b USING (k)) CROSS JOIN c"},
		"SELECT 1 FROM system.streams WHERE x > INTERVAL 5 MINUTE FILL(0)": {"system.streams", "INTERVAL 5 MINUTE", "FILL(0)"},
	} {
		stmt, _, err := Parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		var p printer
		p.statement(stmt)
		var written []string
		for _, span := range p.spans {
			written = append(written, text[span.From:span.To])
		}
		for _, place := range places {
			if !slices.Contains(written, place) {
				t.Errorf("%s: no node is at %q, only at %q", text, place, written)
			}
		}
	}
}

// Every keyword, and every word that MySQL reserves, reads back as a name.
func TestQuoteName(t *testing.T) {
	names := append(strings.Fields("load usage key value time date window_end full asof top any exclude lateral recursive groups dual"), "a b", `a"b`, "1st", "温度", "x.y")
	for _, name := range append(names, Keywords()...) {
		expand := func(text, name string) string { return strings.ReplaceAll(text, "#", name) }
		text := expand("SELECT #, #.# AS # FROM # [PARTITION BY # ROWS 1] AS # WHERE # > # GROUP BY # ORDER BY # DESC", QuoteName(name))
		stmt, _, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got, want := new(printer).statement(stmt), expand("{#, #.# as # from #[rows 1 rows by #] as # where >(#, #) group # order # desc}", name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := QuoteName("range") + QuoteName("from"); got != `range"from"` {
		t.Errorf("got %s", got)
	}
}
