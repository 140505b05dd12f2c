package flink_test

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

const (
	pinned = `CREATE STREAM s (ts TIMESTAMP, k INT); CREATE STREAM copy (ts TIMESTAMP, k INT); s: Filter("k > 0", node="f") : positive;`
	first  = "INSERT INTO s VALUES ('2026-01-01 00:00:01', 3), ('2026-01-01 00:00:01', 1), ('2026-01-01 00:00:02', 2);"
	second = "INSERT INTO s VALUES ('2026-01-01 00:00:03', 5), ('2026-01-01 00:00:03', 4);"
	third  = "INSERT INTO s VALUES ('2026-01-01 00:00:04', 6);"
	create = "CREATE QUERY q AS INSERT INTO copy SELECT * FROM positive;"
)

func TestAFiniteQueryGetsItsRowsBackInOrder(t *testing.T) {
	m := newMock(t)
	d := open(t, "", m.node()+pinned+first+second)
	d.expect("SELECT k FROM s WHERE k > 3", "5\n4\n")
	m.expect(t)
	d.expect("SELECT k FROM positive", "3\n1\n2\n5\n4\n")
	m.expect(t, submitted)
	if r := m.requests[0]; r.Parallelism != 3 || r.ProgramArgsList[2] != "127.0.0.1" {
		t.Errorf("the request was %+v", r)
	}
	d.expect("CREATE OR REPLACE NODE f WITH (type = 'flink'); SELECT count(*) FROM positive", "5\n")
	m.expect(t)
}

func TestAJobEndsWithItsQuery(t *testing.T) {
	m := newMock(t)
	d := open(t, "", m.node()+pinned+create+first)
	d.expect("SELECT k FROM copy", "3\n1\n2\n")
	m.expect(t, submitted)
	d.do("STOP QUERY q;" + second)
	m.expect(t, cancelled)
	d.expect("START QUERY q; SELECT k FROM copy", "3\n1\n2\n5\n4\n")
	d.do("DROP QUERY q")
	m.expect(t, submitted, cancelled)

	d.expect("SUBSCRIBE SELECT k FROM positive LIMIT 2", "3\n1\n")
	m.expect(t, submitted, cancelled)

	// A kill ends the job's input, so it finishes by itself.
	d.do("exec positive")
	d.expect(third+"kill positive; status positive", "positive,killed,1,0,0,NULL\n")
	m.expect(t, submitted)

	d.do(create)
	d.close()
	m.expect(t, submitted, cancelled)
}

func TestAFailedJobFailsItsQueryWhileNoRowsCome(t *testing.T) {
	for status, reason := range map[string]string{
		"FAILED": "the job failed: No space left on device", "CANCELED": "the job was canceled on the cluster", "": "the cluster no longer knows the job",
	} {
		t.Run(status, func(t *testing.T) {
			m := newMock(t)
			d := open(t, "", m.node()+pinned+create+first)
			d.do("exec positive")
			subscription, err := d.begin("SUBSCRIBE SELECT k FROM positive")
			must(t, err)
			m.end(status)
			d.awaitFailure("q", "the node f (Flink at "+m.URL+"): "+reason)
			d.awaitFailure("positive", reason)
			for err == nil {
				_, err = subscription.Next()
			}
			if _ = subscription.Close(); !strings.Contains(err.Error(), reason) {
				t.Errorf("the subscription ended with %v", err)
			}
			d.expect(second+"START QUERY q; SELECT k FROM copy", "3\n1\n2\n5\n4\n")
		})
	}
}

func TestAStandingQueryKeepsItsPlacesThroughARestart(t *testing.T) {
	m, dir := newMock(t), t.TempDir()
	d := open(t, dir, m.node()+pinned+create+first+"CHECKPOINT;"+second)
	d.close()
	m.expect(t, submitted, cancelled)
	d = open(t, dir, third+"DROP NODE f")
	d.expect("SELECT k FROM copy", "3\n1\n2\n5\n4\n6\n")
	d.close()
	m.expect(t, submitted, cancelled)
	d = open(t, dir, third)
	d.awaitFailure("q", "it runs on the node f, which is gone or has no url")
	d.expect(m.node()+"START QUERY q; SELECT count(*) FROM copy", "7\n")
}

func TestAQueryFromBeforeTheNodeStaysAtTheBase(t *testing.T) {
	m, dir := newMock(t), t.TempDir()
	open(t, dir, pinned+create+first+m.node()).close()
	open(t, dir, second).expect("SELECT k FROM copy", "3\n1\n2\n5\n4\n")
	m.expect(t)
}

func TestAClusterThatCannotRunTheJob(t *testing.T) {
	m := newMock(t)
	d := open(t, "", m.node()+pinned+first)
	m.change(func() { m.refusal = trace })
	d.fails("SELECT * FROM positive", "the cluster refused the job: No space left on device")
	m.expect(t, submitted)
	m.change(func() { m.refusal, m.stalls = "", true })
	d.fails(create, "the job has not started within 2s\nhint: each job needs as many free task slots")
	m.expect(t, submitted, cancelled)
	d.expect("SELECT count(*) FROM system.queries", "0\n")

	m.change(func() { m.stalls = false })
	d.do(create)
	m.Close()
	d.awaitFailure("q", "cannot reach the cluster")
	d.fails("SELECT * FROM positive", "the node f (Flink at "+m.URL+"): cannot reach the cluster")
}

func TestNoRedirectIsFollowed(t *testing.T) {
	m := newMock(t)
	other := httptest.NewServer(http.RedirectHandler(m.URL+"/jars/upload", http.StatusTemporaryRedirect))
	defer other.Close()
	d := open(t, "", "CREATE NODE f WITH (type = 'flink', url = '"+other.URL+"');"+pinned+first)
	d.fails("SELECT * FROM positive", "its answer (307 Temporary Redirect) is not that of Flink's REST API")
	m.expect(t)
}

func TestAConfinedSessionOnlyUsesTheNodesThatThereAre(t *testing.T) {
	m := newMock(t)
	d := open(t, "", m.node()+pinned+first)
	d.session.Confine("")
	d.fails("CREATE NODE g WITH (type = 'flink', url = '"+m.URL+"')", "a statement from the network cannot give a node a url or a bridge")
	d.fails("CREATE OR REPLACE NODE f WITH (type = 'flink', bridge = '127.0.0.1')", "a statement from the network cannot")
	d.expect("SELECT k FROM positive", "3\n1\n2\n")
	m.expect(t, submitted)
}

func TestTheJarIsOfThisSource(t *testing.T) {
	jar, err := zip.OpenReader("runner/runner.jar")
	must(t, err)
	defer func() { _ = jar.Close() }()
	sources, _ := fs.Glob(os.DirFS("runner"), "moteql/*.java")
	if len(sources) == 0 {
		t.Error("there is no source")
	}
	for _, name := range sources {
		packed, _ := fs.ReadFile(jar, name)
		if source, _ := os.ReadFile("runner/" + name); string(packed) != strings.ReplaceAll(string(source), "\r\n", "\n") {
			t.Errorf("%s has changed; run make flink-runner", name)
		}
	}
}

func TestAPinThatFlinkCannotKeepIsAnError(t *testing.T) {
	m := newMock(t)
	d := open(t, "", m.node()+pinned+first+`SET @least = 1; s: Filter("k > @least", node="f") : above; s: Map("ts, CAST(k AS TEXT) AS k", node="f") : spelt;`)
	d.expect("SELECT sender, receiver FROM system.links", "base,f\nf,base\n")
	d.fails("CREATE QUERY q AS INSERT INTO copy SELECT * FROM above", "the node f is a flink, which lacks variables such as @least for Filter")
	d.fails("SELECT * FROM spelt", "lacks a cast from INT to TEXT for Map")
	m.expect(t)
}
