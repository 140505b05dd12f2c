package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/transformer"
	"github.com/moteql/moteql/sql"
)

func TestListings(t *testing.T) {
	db := withProbes(t, "", "WITH (memory = '32MiB', timeout = '1500ms')")
	db.want("SHOW TYPES", "deed,act TEXT, n INT; report,seen INT, input INT, note TEXT")
	db.want("SELECT name, memory FROM system.transformers WHERE inputs = 'deed, deed' AND output = 'report'", "two,33554432")
	db.want("SHOW CREATE deed", "CREATE TYPE deed (act TEXT, n INT);")
	before, statement := db.rows("SHOW TRANSFORMERS"), db.rows("SHOW CREATE TRANSFORMER two")
	db.run("DROP TRANSFORMER two; DROP TRANSFORMER IF EXISTS two; CREATE TYPE IF NOT EXISTS deed (x INT);" + statement)
	db.want("SHOW TRANSFORMERS", before)
	db.want("SHOW CREATE two", statement)
}

func TestWhatIsUsedStays(t *testing.T) {
	db := withProbes(t, "", "")
	db.run("CREATE STREAM out OF report")
	db.refuses("DROP TYPE deed", "the transformer one uses it")
	db.refuses("CREATE OR REPLACE TYPE report (x INT)", "the transformer one uses it")
	stays := func(why string) {
		t.Helper()
		db.refuses("DROP TRANSFORMER one", why)
		db.refuses("CREATE OR REPLACE TRANSFORMER one (deed) RETURNS report FROM '"+probe(t)+"'", why)
	}
	for _, view := range []string{"CREATE VIEW v AS SELECT * FROM one(a)", "a : one() : v", "query v = Sense[stream=a] -> one"} {
		db.run(view)
		stays("v uses it")
		db.run("DROP VIEW v")
	}
	db.run("CREATE QUERY q AS INSERT INTO out SELECT * FROM one(a); STOP QUERY q")
	stays("the query q uses it")
	db.run("DROP QUERY q")
	rows := db.query("SUBSCRIBE SELECT * FROM one(a)")
	stays("subscription uses it")
	check(t, rows.Close())
	db.run("DROP TRANSFORMER one; DROP TRANSFORMER two; DROP TYPE deed")
}

func TestModulesOutliveTheirFiles(t *testing.T) {
	dir, code := t.TempDir(), read(t, probe(t))
	path := filepath.Join(dir, "copy.wasm")
	check(t, os.WriteFile(path, code, 0o600))
	db := withProbes(t, filepath.Join(dir, "db"), "")
	db.run("DROP TRANSFORMER one; DROP TRANSFORMER two; CREATE TRANSFORMER one (deed) RETURNS report FROM '" + path + "'")
	check(t, os.Remove(path))
	db.add("a", 1, "a1", 0)
	db.run(fmt.Sprintf("BACKUP TO '%s'", filepath.Join(dir, "backup")))
	check(t, db.Close())
	open(t, filepath.Join(dir, "backup")).want("SELECT seen, note FROM one(a)", "1,a1")
}

func read(t testing.TB, path string) []byte {
	code, err := os.ReadFile(path)
	check(t, err)
	return code
}

func TestEnginesHandModulesOn(t *testing.T) {
	module, err := transformer.NewModule(read(t, echo(t)))
	check(t, err)
	e, err := engine.Open("", engine.Options{})
	check(t, err)
	_, err = transformer.Find(module.Hash)
	wantError(t, err, "does not have its module")
	wantError(t, e.AddModule([]byte("hello")), "not a WebAssembly module")
	check(t, e.AddModule(module.Code))
	_, err = transformer.Find(module.Hash)
	if code, ok := e.Module(module.Hash); err != nil || !ok || len(code) != len(module.Code) {
		t.Errorf("the module has %d bytes: %v", len(code), err)
	}

	session := e.NewSession()
	session.Confine(t.TempDir())
	for statement := range strings.SplitSeq("CREATE TYPE t (x INT); CREATE TRANSFORMER f (t) RETURNS t FROM '"+echo(t)+"'", ";") {
		_, err = session.Execute(t.Context(), sql.Statement{Text: statement, Line: 1, Column: 1}, nil)
	}
	wantError(t, err, "outside the folder")

	check(t, e.Close())
	_, err = transformer.Find(module.Hash)
	wantError(t, err, "does not have its module")
}
