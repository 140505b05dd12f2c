package cql

import "testing"

var statements = [][2]string{
	{"select all 1 a, 2 AS from_, 3 AS 'x y', *, t.*;", "{1 as a, 2 as from_, 3 as x y, *, t.*}"},
	{"SELECT 1 WHERE a GROUP BY b HAVING c", "{1 where a group b having c}"},
	{"SELECT offset, limit, fill, left FROM s WHERE offset > limit ORDER BY order LIMIT 1", "{offset, limit, fill, left from s where >(offset, limit) order order limit 1}"},
	{"SELECT a FROM s GROUP BY ALL ORDER BY ALL DESC", "{a from s group all order all desc!}"},
	{"SELECT a FROM s ORDER BY 1, b + 1 DESC NULLS FIRST OFFSET ? LIMIT ? + 1", "{a from s order 1, +(b, 1) desc nulls first limit +($2, 1) offset $1}"},
	{"SELECT a FROM s [TUMBLING 1h] FILL(NULL) HAVING b", "{a from s[range 1h0m0s 1h0m0s] fill null having b}"},
	{"SELECT a FROM s GROUP BY a FILL(LINEAR, 1 HOUR)", "{a from s group a fill linear gap 1h0m0s}"},
	{"SELECT a FROM s FILL(-1.5, 5min)", "{a from s fill value = -1.5f gap 5m0s}"},
	{"SELECT f() OVER w FROM s WINDOW v AS (PARTITION BY k), W AS (v ORDER BY ts) QUALIFY g() OVER (w ROWS 1 PRECEDING) ORDER BY h() OVER v",
		"{f() over(by k order ts) from s qualify g() over(by k order ts rows back 1 current) order h() over(by k)}"},
	{"SELECT f() OVER w, (SELECT g() OVER w WINDOW w AS (ORDER BY b)) WINDOW w AS (ORDER BY a)", "{f() over(order a), {g() over(order b)}}"},

	{"SELECT * FROM a[RANGE 10 MINUTES SLIDE 30s] x, 'b.csv' AS y [NOW]", "{* from (a[range 10m0s 30s] as x join 'b.csv'[now] as y)}"},
	{"SELECT * FROM s [RANGE 7d SLIDE 1 DAY]", "{* from s[range 7 days 1 days]}"},
	{"SELECT * FROM s [RANGE 24h SLIDE 0.5d]", "{* from s[range 24h0m0s 12h0m0s]}"},
	{"SELECT * FROM s [RANGE 1 YEAR SLIDE INTERVAL '2 weeks']", "{* from s[range 12 months 2 weeks]}"},
	{"SELECT * FROM s [PARTITION BY a, b % 2 ROWS 20 SLIDE 5]", "{* from s[rows 20 rows 5 rows by a, %(b, 2)]}"},
	{"SELECT * FROM a [UNBOUNDED], b [RANGE UNBOUNDED], c [SESSION 90 SECONDS]", "{* from ((a[unbounded] join b[unbounded]) join c[session 1m30s])}"},
	{"SELECT * FROM a [RANGE 0.5 ON km], b [RANGE 5 MINUTES ON b.sent]", "{* from (a[value width 0.5f on km] join b[value width 5m0s on b.sent])}"},
	{"SELECT * FROM (SELECT * FROM s) [ROWS 1]", "{* from {* from s}[rows 1 rows]}"},
	{"SELECT * FROM (VALUES (1, 'a'), (2, NULL)) t(a, b)", "{* from {values (1, 'a'), (2, null)} as t(a, b)}"},
	{"SELECT unnest(x) FROM a, UNNEST(a.x) AS u(v)", "{unnest(x) from (a join unnest a.x as u(v))}"},
	{"SELECT * FROM a, b JOIN c ON p", "{* from (a join (b join c on p))}"},
	{"SELECT * FROM a CROSS JOIN b LEFT OUTER JOIN c USING (k, key) RIGHT JOIN d ON p", "{* from (((a join b) left c using(k, key)) right d on p)}"},
	{"SELECT * FROM a JOIN b INNER JOIN c ON p NATURAL JOIN d NATURAL LEFT JOIN e JOIN f ON q", "{* from (((((a join b) join c on p) natural join d) natural left e) join f on q)}"},
	{"SELECT * FROM a LEFT JOIN ((SELECT 1) x JOIN (c) ON p) ON q", "{* from (a left ({1} as x join c on p) on q)}"},

	{"WITH a AS (SELECT 1), b(x) AS (VALUES (2)) SELECT * FROM b", "{with a{1}, b(x){values (2)} * from b}"},
	{"SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION SELECT 4 ORDER BY 1 LIMIT 2", "{union distinct {union {1}, {2}, {3}}, {4} order 1 limit 2}"},
	{"(SELECT 1 UNION ALL SELECT 2 LIMIT 1) UNION ALL (SELECT 3)", "{union {union {1}, {2} limit 1}, {3}}"},
	{"((SELECT a FROM s LIMIT 3)) ORDER BY a", "{union {a from s limit 3} order a}"},
	{"WITH a AS (SELECT 1) (WITH b AS (SELECT 2) SELECT 3)", "{with a{1} union {with b{2} 3}}"},
	{"DSTREAM(SELECT DISTINCT a FROM s) LIMIT 1", "{dstream distinct a from s limit 1}"},
	{"RSTREAM(SELECT a FROM s ORDER BY a LIMIT 3)", "{rstream union {a from s order a limit 3}}"},
	{"SELECT ISTREAM(DISTINCT a, b AS c) FROM s ORDER BY a", "{istream distinct a, b as c from s order a}"},
	{"SELECT DISTINCT RSTREAM(*) FROM s", "{rstream distinct * from s}"},
	{"WITH a AS (SELECT 1) ISTREAM(SELECT 2 UNION ALL SELECT 3)", "{with a{1} istream union {2}, {3}}"},
	{"ISTREAM(SELECT RSTREAM(a) FROM s)", "{istream union {rstream a from s}}"},
	{"SELECT * FROM (ISTREAM(SELECT 1)) a, DSTREAM(SELECT 2) [NOW] b", "{* from ({istream 1} as a join {dstream 2}[now] as b)}"},

	{"CREATE STREAM s (ts TIMESTAMP FROM 2, on BOOL FROM 'Temp (C)', w DOUBLE[], hot BOOLEAN AS (t > 30)) WITH (PATH = 'a', null = (-200, 'MM'), header = FALSE, lateness = 5s, unique = (id, n))",
		"stream s (ts TIMESTAMP #2, on BOOLEAN 'Temp (C)', w DOUBLE[], hot BOOLEAN as >(t, 30)) with path(a), null(-200, MM), header(false), lateness(5s), unique(id, n)"},
	{"CREATE TABLE IF NOT EXISTS t WITH (path = '')", "ensure table t with path()"},
	{"CREATE OR REPLACE VIEW v AS ISTREAM(SELECT 1)", "replace view v {istream 1}"},
	{"DROP STREAM IF EXISTS s", "drop stream s if exists"},
	{"INSERT INTO s (a, b) VALUES (1, -2), (?, 1 + 1)", "insert s(a, b) {values (1, -2), ($1, +(1, 1))}"},
	{"INSERT INTO s (SELECT 1)", "insert s {1}"},
	{"COPY (RSTREAM(SELECT 1)) TO 'x.csv' WITH (header = false)", "copy {rstream 1} x.csv with header(false)"},
	{"COPY s TO 'x'", "copy {* from s} x"},
	{"SET TimeZone TO 'Europe/Berlin'", "set timezone Europe/Berlin"},
	{"SET TIME ZONE UTC", "set timezone UTC"},
	{"SET memory_limit = 1GiB", "set memory_limit 1GiB"},
	{"DESCRIBE 'a.csv'", "describe {* from 'a.csv'}"},
	{"DESCRIBE TABLE system.streams", "describe {* from system.streams}"},
	{"DESCRIBE SELECT 1", "describe {1}"},
	{"SHOW VIEWS", "show views"},
	{"SHOW CREATE STREAM s", "show create s"},
	{"SHOW CREATE stream", "show create stream"},
	{"EXPLAIN ANALYZE s", "explain analyze {* from s}"},
	{"\uFEFF-- a\r\nEXPLAIN /* b /* c */ */ SELECT\u00a01\r\n", "explain {1}"},
}

func TestStatements(t *testing.T) {
	for _, c := range statements {
		stmt, _, err := Parse(c[0])
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := new(printer).statement(stmt); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestParameterCount(t *testing.T) {
	for text, want := range map[string]int{"SELECT '?'": 0, "SELECT ?, ? LIMIT ?": 3, "SELECT $4, $1, $1": 4} {
		if _, got, err := Parse(text); err != nil || got != want {
			t.Errorf("%s: %d parameters, %v; want %d", text, got, err, want)
		}
	}
}
