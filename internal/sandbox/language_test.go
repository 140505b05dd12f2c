package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func withRows(t *testing.T) database {
	db := withProbes(t, "", "")
	db.add("b", 1, "b1", 0)
	db.add("a", 1, "a1", 0)
	db.add("a", 2, "repeat", 0)
	db.add("b", 3, "repeat", 2)
	db.add("a", 4, "a4", 0)
	return db
}

const merged = "1,0,a1; 2,1,b1; 4,1,repeat; 4,1,repeat; 5,0,a4"

func TestAllLanguagesAgree(t *testing.T) {
	db := withRows(t)
	db.run(`CREATE VIEW cql AS SELECT * FROM two(a, (SELECT n, act, 1 AS extra FROM b));
		a, b : two() : aql;
		query piped = (Sense[stream=a] | Sense[stream=b]) -> two`)
	for _, name := range []string{"cql", "aql", "piped"} {
		db.want("SELECT seen, input, note FROM "+name, merged)
		db.want("SELECT extract(second FROM ts) FROM "+name+" WHERE seen = 4", "3; 3")
		for _, statement := range []string{"EXPLAIN ", "EXPLAIN ANALYZE ", "EXPLAIN AQL ", "visualize "} {
			if got := db.rows(statement + name); !strings.Contains(got, "two") {
				t.Errorf("%s%s gives %s", statement, name, got)
			}
		}
	}
	db.want("SELECT count(*) FROM two(a, b) [TUMBLING 3 SECONDS]", "2; 3")
	db.want("SELECT max(t.seen) FROM one((SELECT note AS act, seen AS n FROM two(a, b) WHERE seen <> 4)) AS t", "3")
	db.want(`a, b : $2.one(), $2.Map("ts, note AS act, 0 AS n"), Union() : u; SELECT count(*) FROM u`, "6")
	db.want(`query m = (Sense[stream=a] | Sense[stream=b]) -> one; SELECT seen FROM m`, "1; 2; 4; 4; 5")
	db.want(`query s = Sense[stream=a] -> ([type="duplicate"] Threshold["act = 'a4'"] | Threshold["act <> 'repeat'"]) -> two; SELECT input, note FROM s`, "1,a1; 0,a4; 1,a4")
	db.want(`query n = Sense[stream=a] -> ([type="duplicate"] one | one); SELECT seen FROM n`, "1; 1; 3; 3")
	db.want(`query h = ((Sense[stream=a] | Sense[stream=b]) -> two) | Sense[stream=a] -> one; SELECT count(*) FROM h`, "7")

	path := filepath.Join(t.TempDir(), "b.csv")
	db.run(fmt.Sprintf("COPY b TO '%s'", path))
	db.want(fmt.Sprintf("SELECT seen, input, note FROM two(a, '%s')", path), merged)
}

func TestPlansRunATransformerOnce(t *testing.T) {
	db := withRows(t)
	const query = "SELECT note FROM two(a, b) WHERE seen = 2 UNION ALL SELECT note FROM two(a, b) WHERE seen = 5"
	db.want(query, "b1; a4")
	if plan := db.rows("EXPLAIN " + query); strings.Count(plan, "Transform") != 1 {
		t.Errorf("the plan is %s", plan)
	}
}

func TestPlacement(t *testing.T) {
	db := withProbes(t, "", "")
	db.run(`CREATE NODE TYPE camera WITH (operators = ('filter', 'map'));
		CREATE NODE m WITH (type = 'mica2'); CREATE NODE g WITH (type = 'gateway'); CREATE LINK m TO g; CREATE LINK g TO base;
		CREATE STREAM c OF deed WITH (node = 'm', interval = '1s'); CREATE STREAM d OF deed WITH (node = 'g', interval = '2s');
		query q = (Sense[stream=c] | Sense[stream=d]) -> two[node=g, work=5];
		query pinned = Sense[stream=c] -> one[node=m]`)
	db.add("c", 1, "c1", 0)
	db.add("d", 2, "d2", 0)
	if got := db.rows("EXPLAIN PLACEMENT q"); !strings.Contains(got, "Transform two") {
		t.Errorf("the placement is %s", got)
	}
	db.rows("EXPLAIN DELAY q")
	db.want("SIMULATE q", db.rows("SELECT * FROM q"))
	db.refuses("EXPLAIN PLACEMENT pinned", "a sandbox for the transformer one")
}

func TestEveryTypeCrosses(t *testing.T) {
	db := open(t, "")
	db.run(fmt.Sprintf(`CREATE TYPE all_types (ts TIMESTAMP, flag BOOLEAN, whole INT, real DOUBLE, words TEXT, seen_at TIMESTAMP, span DURATION, bytes BLOB, doc JSON, samples DOUBLE[]);
		CREATE TRANSFORMER echo (all_types) RETURNS all_types FROM '%s'; CREATE STREAM s OF all_types;
		INSERT INTO s VALUES ('2026-01-01', true, -7, 1.5, 'héllo', '1969-01-01', 5s, from_hex('00FF'), '{"a": 1}', [1.5, 2]);
		INSERT INTO s (ts) VALUES ('2026-01-02');
		INSERT INTO s VALUES ('2026-01-03', false, 0, 0, '', '2026-01-01', 0s, from_hex(''), 'null', [0])`, echo(t)))
	db.want("SELECT * FROM echo(s)", db.rows("SELECT * FROM s"))
}

func TestMistakes(t *testing.T) {
	db := withProbes(t, "", "")
	text := filepath.Join(t.TempDir(), "text.wasm")
	check(t, os.WriteFile(text, []byte("hello"), 0o600))
	db.run("CREATE TYPE wrong (act INT, n INT); CREATE TABLE plain OF deed")
	from := " FROM '" + probe(t) + "'"
	for statement, want := range map[string]string{
		"SELECT * FROM two(a)":                                 "two takes 2 inputs, and here it has 1",
		"SELECT * FROM twoo(a, b)":                             "did you mean two?",
		"SELECT * FROM two(a, (SELECT act FROM b))":            "the input far of two is of the type deed, and has no column for its attribute n INT",
		"SELECT * FROM one((SELECT act, 1.5 AS n FROM b))":     "the type deed, whose attribute n is INT, but its column n is DOUBLE",
		"SELECT * FROM one(plain)":                             "one needs rows with an event time",
		"SELECT * FROM one(a [ROWS 3])":                        "without a window",
		"SELECT * FROM one(SELECT * FROM a)":                   "parentheses of its own",
		"a, TIME : two() : x":                                  "TIME has no rows",
		"a : $2.one() : x":                                     "there is no input $2",
		`a : one(gain="1") : x`:                                "one has no parameter gain",
		"query x = Sense[stream=a] -> two":                     "two takes 2 inputs",
		"query x = (Sense[stream=a] | Sense[stream=c]) -> two": "unknown stream",
		"CREATE TYPE deed (x INT)":                             "exists already",
		"CREATE TYPE t (x INT, X INT)":                         "named twice",
		"CREATE TYPE t (ts INT, x INT)":                        "must be a TIMESTAMP",
		"CREATE STREAM t OF nothing":                           "unknown type nothing",
		"DROP TRANSFORMER nothing":                             "unknown transformer nothing",

		"CREATE TRANSFORMER one (deed) RETURNS report" + from:                           "exists already",
		"CREATE TRANSFORMER Merge (deed) RETURNS report" + from:                         "there is an operator Merge",
		"CREATE TRANSFORMER unnest (deed) RETURNS report" + from:                        "could not use",
		"CREATE TRANSFORMER t (wrong) RETURNS report" + from:                            "the attribute act is INT, and the field Act of main.order is string",
		"CREATE TRANSFORMER t (deed) RETURNS deed" + from:                               "no attribute for the field Seen",
		"CREATE TRANSFORMER t (deed) RETURNS report" + from + " WITH (memory = '1MiB')": "more than its memory of 1.0 MiB",
		"CREATE TRANSFORMER t (deed) RETURNS report" + from + " WITH (memory = '9GiB')": "must be a size",
		"CREATE TRANSFORMER t (deed) RETURNS report" + from + " WITH (fuel = 1)":        "no option fuel",
		"CREATE TRANSFORMER t (deed) RETURNS report FROM 'nothing.wasm'":                "no such file",
		"CREATE TRANSFORMER t (deed) RETURNS report FROM '" + text + "'":                "not a WebAssembly module",
	} {
		db.refuses(statement, want)
	}
	db.want("SELECT name FROM system.transformers", "one; two")
}
