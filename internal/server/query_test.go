package server

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/ipc"
)

const three = "CREATE STREAM s (ts TIMESTAMP, x INT); INSERT INTO s VALUES ('2026-01-01', 1), ('2026-01-02', 2), ('2026-01-03', 9223372036854775807)"

func TestQuery(t *testing.T) {
	f := start(t, Config{})
	f.want(200, `{"rows_affected":3}`, "POST /query", three)
	const two = "SELECT x FROM s WHERE x < 3"
	f.want(200, "{\"x\":1}\n{\"x\":2}\n", "POST /query", "SELECT 0; "+two, "Accept", "*/*")
	f.want(200, "x\n1\n2\n", "POST /query?format=csv", two, "Accept", "application/json")
	f.want(200, "x\n1\n2\n", "POST /query", two, "Accept", "application/json;q=0.5, text/csv")
	f.want(200, "[{\"x\":1}\n,{\"x\":2}\n]\n", "POST /query?format=json", "SET batch_size = 1;"+two)
	f.want(200, "[{\"x\":1}\n,{\"x\":2}\n]\n", "GET /query?sql="+url.QueryEscape(two), "")
	f.want(200, "[]\n", "POST /query?format=json", two+" AND x > 3")
	f.want(200, "x\n", "POST /query?format=csv", two+" AND x > 3")
	f.want(200, `{"a":9007199254740993,"b":1.5,"c":"it's","d":null,"e":true,"f":[1.0,null],"g":{"k":1}}`, "POST /query",
		`{"sql": "SELECT ? AS a, ? AS b, ? AS c, ? AS d, ? AS e, ? AS f, ? AS g", "args": [9007199254740993, 1.5, "it's", null, true, [1, null], {"k":1}]}`)

	f.want(400, `"line":2,"column":8`, "POST /query", "SELECT 1;\nSELECT nope")
	f.want(400, "did you mean", "POST /query?format=cvs", two)
	f.want(400, "no statement", "POST /query", " ")
	f.want(400, "wrong number of arguments", "POST /query", "SELECT ?")
	f.want(400, "unknown field", "POST /query", `{"query": "SELECT 1"}`)
	f.want(400, "does not load", "POST /query", `DROP STREAM s; load "x.sql"`)
	f.want(400, "?sql=", "GET /query", "")
	f.want(403, "", "GET /query?sql=DROP+STREAM+s", "")
	f.want(403, "", "GET /query?sql=SUBSCRIBE+s", "")

	reader, err := ipc.NewReader(f.open("POST /query?format=arrow", two).Body)
	check(t, err)
	defer reader.Release()
	if !reader.Next() || reader.RecordBatch().Column(0).String() != "[1 2]" || reader.Next() || reader.Err() != nil {
		t.Errorf("the Arrow stream is wrong: %v", reader.Err())
	}
}

func TestAFailureAfterRowsIsNoWholeResult(t *testing.T) {
	f := start(t, Config{})
	f.run(three)
	for format, whole := range map[string]func([]byte) bool{
		"json":  json.Valid,
		"jsonl": func(b []byte) bool { return json.Valid(b[bytes.LastIndexByte(b[:len(b)-1], '\n'):]) },
		"csv": func(b []byte) bool {
			_, err := csv.NewReader(bytes.NewReader(b)).ReadAll()
			return err == nil
		},
		"arrow": func(b []byte) bool {
			reader, err := ipc.NewReader(bytes.NewReader(b))
			check(t, err)
			defer reader.Release()
			for reader.Next() {
			}
			return reader.Err() == nil
		},
	} {
		answer := f.open("POST /query?format="+format, "SET batch_size = 1; SELECT x + 1 AS y FROM s")
		body, err := io.ReadAll(answer.Body)
		if answer.StatusCode != 200 || err == nil || whole(body) || !bytes.Contains(body, []byte("error: ")) {
			t.Errorf("%s: status %d, %q, %v", format, answer.StatusCode, body, err)
		}
	}
}

func TestFilesAndWarnings(t *testing.T) {
	files := t.TempDir()
	path := filepath.Join(files, "late.csv")
	check(t, os.WriteFile(path, []byte("ts,x\n2026-01-02T00:00:00Z,1\n2026-01-01T00:00:00Z,2\n"), 0o600))
	f := start(t, Config{Files: files})
	answer := f.want(200, `"x":1`, "POST /query", "CREATE STREAM s WITH (path = 'late.csv', lateness = '1s'); SELECT * FROM s [NOW]")
	if got := answer.Trailer.Get(warningHeader); !strings.Contains(got, "late") {
		t.Errorf("the trailer is %v", answer.Trailer)
	}
	f.want(200, `"warnings":[`, "POST /query", "CREATE TABLE t AS SELECT * FROM s [NOW]")
	start(t, Config{}).want(400, "--files", "POST /query", "SELECT * FROM '"+path+"'")
}

func TestAClientThatLeavesStopsItsQuery(t *testing.T) {
	f := start(t, Config{})
	f.run("CREATE STREAM s (ts TIMESTAMP, x INT) WITH (lateness = '0s'); CREATE VIEW q AS SELECT x FROM s")
	for _, statement := range []string{"exec q", "SUBSCRIBE q"} {
		answer := f.open("POST /query", statement)
		f.run("INSERT INTO s VALUES ('2026-01-01', 7)")
		if line, err := bufio.NewReader(answer.Body).ReadString('\n'); line != "{\"x\":7}\n" {
			t.Fatalf("%s: %q, %v", statement, line, err)
		}
		check(t, answer.Body.Close())
		f.eventually("moteql_http_requests_in_flight 1\n", "GET /metrics", "")
	}
	f.want(200, "killed", "POST /query", "status q")
}

func TestStoppingEndsStreams(t *testing.T) {
	t.Parallel()
	f := start(t, Config{})
	f.run("CREATE STREAM s (ts TIMESTAMP, x INT); CREATE TABLE t (x TEXT); INSERT INTO t VALUES " + strings.Repeat("('"+strings.Repeat("x", 100)+"'),", 199) + "('')")
	waiting := f.open("POST /query", "SUBSCRIBE s")
	f.open("POST /query", "SELECT a.x FROM t a, t b, t c") // and is never read
	began := time.Now()
	f.stop()
	if took := time.Since(began); took > grace {
		t.Errorf("stopping took %s", took)
	}
	if body, err := io.ReadAll(waiting.Body); err == nil || !strings.Contains(string(body), "shutting down") {
		t.Errorf("%q, %v", body, err)
	}
}
