package moteql_test

import (
	"iter"
	"os"
	"strings"
	"testing"

	"github.com/moteql/moteql"
)

// transcript gives each result in brackets, and then any error.
func transcript(results iter.Seq2[*moteql.Rows, error]) (text string) {
	for rows, err := range results {
		if err != nil {
			return text + err.Error()
		}
		if rows.Schema() != nil {
			shown, _ := show(rows, nil) // the loop gets the error next
			text += "[" + shown + "]"
		}
	}
	return text
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"outer.sql": `SELECT 1; load "inner.sql"`, "inner.sql": "SELECT 2; SELECT 3;",
		"loop.sql": `load "pool.sql"`, "pool.sql": "\nload \"./loop.sql\"",
		"typo.sql": "SELECT 1;\nSELECT nope", "fails.sql": "\n\nINSERT INTO s VALUES (NULL, 1, 1)",
	} {
		check(t, os.WriteFile(name, []byte(text), 0o600))
	}
	db := withStream(t, "")
	if got := transcript(db.NewSession().Run(t.Context(), "", strings.NewReader(`load "outer.sql"; load "inner.sql"; SELECT 4`))); got != "[1][2][3][2][3][4]" {
		t.Errorf("got %s", got)
	}
	wantRows(t, db, "3", `load "outer.sql"`)
	wantRows(t, db, "5", `load "outer.sql"; SELECT ?`, 5)
	wantRefusal(t, db, `load "loop.sql"`, "pool.sql:2:1: cannot load ./loop.sql: it loads itself")
	wantRefusal(t, db, `load "typo.sql"`, "typo.sql:2:8")
	wantRefusal(t, db, `load "fails.sql"`, "fails.sql:3: cannot add row 1")
	wantRefusal(t, db, `load "none.sql"`, "line 1, column 1: cannot load none.sql")
}

func TestScriptsFollowRunningQueries(t *testing.T) {
	db := withStream(t, "")
	session := db.NewSession()
	got := transcript(session.Run(t.Context(), "", strings.NewReader(`
		CREATE VIEW sums AS SELECT sum(v) AS total FROM s [TUMBLING 1 DAY];
		CREATE VIEW never AS SELECT v FROM s WHERE v < 0;
		CREATE VIEW bad AS SELECT v * 9223372036854775807 AS w FROM s;
		exec sums; exec never; exec bad;
		INSERT INTO s VALUES ('2026-01-01', 1, 2), ('2026-01-01', 1, 3), ('2026-01-02', 1, 7);
		SELECT 'between'`)))
	if got += transcript(session.Finish(t.Context())); !strings.HasPrefix(got, "[5][between][7][]the query bad failed") {
		t.Errorf("got %s", got)
	}
	if got := transcript(session.Finish(t.Context())); got != "" {
		t.Errorf("got %s the second time", got)
	}
}
