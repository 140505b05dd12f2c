package server

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/connector"
)

func gzipped(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	check(t, err)
	check(t, w.Close())
	return out.String()
}

func TestIngestAndMetrics(t *testing.T) {
	f := start(t, Config{})
	f.run("CREATE STREAM s (ts TIMESTAMP, x INT); CREATE VIEW q AS SELECT count(*) AS n FROM s [TUMBLING 1 DAY]; exec q; SET threads = 1")
	const row = `{"ts": "2026-01-01T00:00:00Z", "x": 1}` + "\n"
	f.want(200, `"rows":2`, "POST /ingest/s", row+row, "Content-Type", "application/x-www-form-urlencoded")
	f.want(200, `"rows":1,"skipped":1`, "POST /ingest/s/a/b?format=jsonl", row+"{oops\n")
	f.want(200, `"rows":1`, "POST /ingest/s", gzipped(t, "ts,x\n2026-01-01T00:00:00Z,1\n"), "Content-Type", "text/csv; charset=utf-8", "Content-Encoding", "gzip")
	f.want(200, `{"n":4}`, "POST /query", "SELECT count(*) AS n FROM s")

	f.want(400, `"message"`, "POST /ingest/s?format=jsonl", "{oops")
	f.want(400, `"message"`, "POST /ingest/s", "")
	f.want(400, "cannot read the body", "POST /ingest/s", row, "Content-Encoding", "gzip")
	f.want(400, "unknown format", "POST /ingest/s?format=xml", row)
	f.want(404, "nope", "POST /ingest/nope", row)
	f.want(415, "image/png", "POST /ingest/s", row, "Content-Type", "image/png")
	f.want(415, "gzip", "POST /ingest/s", row, "Content-Encoding", "br")

	for _, line := range []string{
		`moteql_stream_rows{stream="s"} 4`, `moteql_query_running{query="q"} 1`, "go_goroutines",
		`moteql_http_requests_total{code="404",route="POST /ingest/{stream}"} 1`,
	} {
		f.want(200, line, "GET /metrics", "")
	}
	for _, table := range tables {
		f.run(newTableCollector(nil, table).query.Text)
	}
}

func TestBodiesOverTheLimit(t *testing.T) {
	f := start(t, Config{})
	packed := gzipped(t, strings.Repeat(" ", connector.MaxMessage+1))
	for _, path := range []string{"/query", "/ingest/s"} {
		f.want(413, "16 MiB", "POST "+path, packed, "Content-Encoding", "gzip")

		// The answer comes though no byte of the body is sent.
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
		check(t, err)
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", path, connector.MaxMessage+1)
		check(t, err)
		if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, " 413 ") {
			t.Errorf("%q, %v", line, err)
		}
		check(t, conn.Close())
	}
}
