//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	logColumns = "(ts TIMESTAMP, k TEXT, v DOUBLE) WITH (path = 'log.csv', time_format = 'epoch_s'"
	liveLog    = "CREATE STREAM s " + logColumns + ", connector = 'tail', from = 'beginning', lateness = '0s', idle = '1h', node = 'gw');"
	fileLog    = "CREATE STREAM s " + logColumns + ");"
	// Each result of these depends on all the rows before it, so that one lost or doubled shows for good.
	pinnedViews = `
		query smooth = Sense[stream=s] -> EWMA[field=v, gain=0.5, by=k, node="w1"] -> Average[field=v, window=3, by=k, node="w2"];
		CREATE VIEW totals AS SELECT window_end AS ts, k, sum(sum(v)) OVER (PARTITION BY k ORDER BY window_end) AS v FROM s [TUMBLING 5s] GROUP BY k;`
	storing = `
		CREATE TABLE smooth_rows (ts TIMESTAMP, k TEXT, v DOUBLE); CREATE TABLE totals_rows (ts TIMESTAMP, k TEXT, v DOUBLE);
		CREATE QUERY smoothing AS INSERT INTO smooth_rows SELECT * FROM smooth;
		CREATE QUERY totalling AS INSERT INTO totals_rows SELECT * FROM totals;`
	whereIsEWMA = "SELECT node FROM system.steps WHERE operators LIKE '%EWMA%'"
)

// alone returns what one process gives for a script on the log as it is.
func (f *fleet) alone(script string) string {
	f.Helper()
	status, stdout, stderr := invoke("", "-c", strings.ReplaceAll(fileLog+script, "'log.csv'", "'"+f.path("log.csv")+"'"))
	if status != succeeded {
		f.Fatal(stderr)
	}
	return stdout
}

// expectAlone waits for the results of all readings but those of the last seconds, which are open.
func (f *fleet) expectAlone(definitions string, views ...string) {
	f.Helper()
	f.write(200)
	for _, view := range views {
		query := fmt.Sprintf("SELECT ts, k, round(v, 6) FROM %%s WHERE ts < to_timestamp(%d)", 1767225600+f.written/10-6)
		want := f.alone(definitions + fmt.Sprintf(query, view))
		var got string
		f.until(view+" has all its rows", func() bool { got = f.try(fmt.Sprintf(query, view+"_rows")); return len(got) >= len(want) })
		if got != want || strings.Count(want, "\n") < 10 {
			f.Fatalf("%s has %d rows that differ from one process's %d", view, strings.Count(got, "\n"), strings.Count(want, "\n"))
		}
	}
}

func TestClusterGivesOneAnswerThroughAllFaults(t *testing.T) {
	takesLong(t)
	t.Parallel()
	f := newFleet(t, "", "w1", "w2")
	uplink := newLink(t, strings.TrimPrefix(f.nats, "nats://"))
	f.startWorker("gw", "--join", "nats://"+uplink.address)
	f.do(liveLog + pinnedViews + storing)
	f.await(whereIsEWMA, "w1")
	f.await("SELECT node FROM system.steps WHERE query = 'totalling' AND operators LIKE '%Aggregate%'", "gw")
	for _, fault := range []struct {
		name  string
		cause func()
	}{
		{"nothing", func() {
			f.await("SELECT min(rows_per_s) > 0 AND min(state_bytes) > 0 FROM system.steps WHERE operators LIKE '%EWMA%'", "true")
		}},
		{"a worker leaves and joins", func() {
			if f.signal("w1", syscall.SIGTERM); f.do(whereIsEWMA) == "w1" {
				t.Error("it has left without handing its step over")
			}
			f.startWorker("w1")
			f.await(whereIsEWMA, "w1")
		}},
		{"a worker is killed", func() {
			f.signal("w1", syscall.SIGKILL)
			f.await("SELECT count(*) FROM system.steps WHERE node = 'w1'", "0")
			f.expectProgress()
			f.startWorker("w1")
			f.await(whereIsEWMA, "w1")
		}},
		{"a worker that was thought dead goes on", func() {
			f.signal("w2", syscall.SIGSTOP)
			f.await("SELECT count(*) FROM system.steps WHERE node = 'w2'", "0")
			f.expectProgress()
			f.signal("w2", syscall.SIGCONT)
			f.await("SELECT count(*) > 0 FROM system.steps WHERE node = 'w2'", "true")
		}},
		{"the base is killed", func() {
			f.signal("base", syscall.SIGKILL)
			f.startBase()
			f.expectProgress()
		}},
		{"the gateway is cut off, and killed meanwhile", func() {
			uplink.set(true)
			f.await("SELECT state FROM system.workers WHERE name = 'gw'", "down")
			f.signal("gw", syscall.SIGKILL)
			f.start("gw", "cannot join yet", "node", "--name", "gw", "--join", "nats://"+uplink.address)
			uplink.set(false)
			f.expectProgress()
		}},
	} {
		began := time.Now()
		f.flowing(fault.cause)
		f.expectAlone(pinnedViews, "smooth", "totals")
		t.Logf("%s: %d readings so far, after %.1f s", fault.name, f.written, time.Since(began).Seconds())
	}
	f.do("DROP QUERY smoothing; DROP QUERY totalling")
	f.await("SELECT sum(steps), (SELECT state FROM system.sources) FROM system.workers", "0,unused")
}

func (f *fleet) expectProgress() {
	f.Helper()
	f.await("SELECT count(*) > 50 + "+f.do("SELECT count(*) FROM smooth_rows")+" FROM smooth_rows", "true")
}

func TestClusterOutlastsANATSServer(t *testing.T) {
	takesLong(t)
	t.Parallel()
	var routes []*url.URL
	var servers []*server.Server
	var urls []string
	for range 3 {
		routes = append(routes, &url.URL{Scheme: "nats", Host: freeAddress(t)})
	}
	for i, route := range routes {
		address, err := net.ResolveTCPAddr("tcp", route.Host)
		check(t, err)
		s, err := server.NewServer(&server.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: "sesame", JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
			Cluster: server.ClusterOpts{Name: "three", Host: "127.0.0.1", Port: address.Port}, Routes: routes,
		})
		check(t, err)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		if !s.ReadyForConnections(time.Minute) {
			t.Fatal("NATS has not started")
		}
		servers, urls = append(servers, s), append(urls, s.ClientURL())
	}
	f := newFleet(t, strings.Join(urls, ","), "gw", "w1", "w2")
	f.do(liveLog + pinnedViews + storing)
	f.flowing(func() {
		f.expectProgress()
		job := f.do("SELECT DISTINCT job FROM system.steps WHERE query = 'smoothing'")
		for _, s := range servers {
			if s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "moteql-"+job) {
				s.Shutdown()
				job = ""
			}
		}
		if job != "" {
			t.Error("no server leads the job's stream")
		}
		f.expectProgress()
		f.signal("w1", syscall.SIGKILL)
		f.await("SELECT count(*) FROM system.steps WHERE node = 'w1'", "0")
	})
	f.expectAlone(pinnedViews, "smooth", "totals")
}

func TestFilesAndHistoryOfOtherNodes(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw", "w1")
	f.write(30_000)
	f.do("CREATE STREAM s " + logColumns + ", node = 'gw'); CREATE TABLE raw WITH (path = 'log.csv', node = 'gw')")
	for _, script := range []string{
		"SELECT window_end, k, sum(v), median(v) FROM s [TUMBLING 10min] GROUP BY k",
		"SELECT k, count(*) AS n FROM s WHERE v > 50 GROUP BY k ORDER BY n DESC, k",
		"SELECT * FROM s LIMIT 3",
		"SELECT count(*) FROM s a [NOW] JOIN s b [RANGE 2s] ON a.k = b.k",
		`query p = Sense[stream=s] -> Delta[field=v, node="w1"] -> Threshold[field=v, value=36]; SELECT count(*), max(ts) FROM p`,
	} {
		if got, want := f.try(script), f.alone(script); got != want {
			t.Errorf("%s gives\n%.300s\nand in one process\n%.300s", script, got, want)
		}
	}
	f.await("SELECT count(*), max(ts) FROM raw", "30000,1767228599")

	f.do(strings.Replace(strings.Replace(liveLog, "STREAM s", "STREAM kept", 1), "node =", "retention = 'forever', node =", 1))
	f.await("SELECT count(*) FROM kept", "30000")
	f.signal("base", syscall.SIGTERM)
	f.write(10)
	f.startBase()
	f.await("SELECT count(*), count(DISTINCT epoch(ts) * 100 + substr(k, 2)::INT) FROM kept", "30010,30010")
}

func TestKeyedOperatorsAreSplit(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw", "w1", "w2")
	const view = "CREATE VIEW middle AS SELECT window_end AS ts, k, median(v) AS v FROM s [RANGE 20s SLIDE 5s] GROUP BY k;"
	f.do(liveLog + view + "SET partitions = 3; CREATE TABLE middle_rows (ts TIMESTAMP, k TEXT, v DOUBLE); CREATE QUERY q AS INSERT INTO middle_rows SELECT * FROM middle")
	const hosts = "SELECT DISTINCT node FROM system.steps WHERE operators LIKE '%Aggregate%' ORDER BY node"
	f.await(hosts, "gw w1 w2")
	f.flowing(func() { f.signal("w1", syscall.SIGTERM) })
	f.expectAlone(view, "middle")

	// The nodes' memory shrinks until one of them no longer has room for all keys.
	f.startWorker("w1")
	for memory := 1 << 20; !strings.Contains(f.do(hosts), " ") || memory == 1<<20; memory = memory * 3 / 4 {
		for _, node := range []string{"base", "gw", "w1", "w2"} {
			f.do(fmt.Sprintf("CREATE OR REPLACE NODE %s WITH (memory = %d)", node, memory))
		}
		f.do("DROP QUERY q; CREATE QUERY q AS INSERT INTO middle_rows SELECT window_end, k, median(v) FROM s [RANGE 1 HOUR] GROUP BY k")
	}
}

func TestClusterRefusals(t *testing.T) {
	takesLong(t)
	t.Parallel()
	f := newFleet(t, "", "gw")
	check(t, os.WriteFile(f.path("wrong"), []byte("barley"), 0o600))
	for want, args := range map[string][]string{
		"the token is wrong":               {"--name", "new", "--token-file", f.path("wrong")},
		"the name gw is taken":             {"--name", "GW"},
		"cannot run moteql node":           {"--name", "new", "--type", "mica2"},
		`a worker cannot be called "base"`: {"--name", "base"},
	} {
		cmd, stderr := process(t, append([]string{"node", "--join", f.nats, "--token-file", f.path("token")}, args...)...)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != failed || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: %s", args, stderr)
		}
	}
	check(t, os.CopyFS(f.path("copy"), os.DirFS(f.path("gw"))))
	twin, stderr := process(t, "node", "--name", "gw", "--join", f.nats, "--token-file", f.path("token"), "--db", f.path("copy"))
	if _ = twin.Run(); !strings.Contains(stderr.String(), "the name gw is taken") {
		t.Errorf("a worker on a copy of another's database: %s", stderr)
	}
	conn, err := nats.Connect(f.nats, nats.Token("sesame"))
	check(t, err)
	defer conn.Close()
	reply, err := conn.Request(fmt.Sprintf("moteql.command.%x", "base"), []byte(`{"Verb": "join", "Name": "old", "Type": "gateway", "Version": "0.1"}`), time.Minute)
	check(t, err)
	var answer struct{ Error string }
	if check(t, json.Unmarshal(reply.Data, &answer)); !strings.HasPrefix(answer.Error, "it speaks version 0.1, and the base ") {
		t.Errorf("an old node is told %q", answer.Error)
	}

	f.do("CREATE TABLE t (v DOUBLE);" + liveLog + strings.NewReplacer("STREAM s", "STREAM absent", "'gw'", "'nobody'").Replace(liveLog) +
		strings.NewReplacer("STREAM s", "STREAM outside", "log.csv", "../log.csv").Replace(liveLog))
	f.expectError("CREATE QUERY q AS INSERT INTO t SELECT v FROM absent", "absent is read on the node nobody, which has not joined")
	f.expectError("CREATE QUERY q AS INSERT INTO t SELECT v FROM s UNION ALL SELECT v FROM outside", "is outside the folder")
	f.await("SELECT sum(steps), (SELECT count(*) FROM system.queries) FROM system.workers", "0,0")

	// A query that fails on a worker fails alone.
	f.do("CREATE QUERY good AS INSERT INTO t SELECT v FROM s; CREATE QUERY bad AS INSERT INTO t SELECT k::DOUBLE FROM s")
	f.flowing(func() {
		f.await("SELECT state, error LIKE 'on the node %' FROM system.queries ORDER BY name", "failed,true running,")
		f.await("SELECT count(*) > 100 FROM t", "true")
	})
	f.await("SELECT DISTINCT query FROM system.steps", "good")
}

func TestAFailingJobGivesItsRowsFirst(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw", "w1")
	f.do(liveLog + `query p = Sense[stream=s] -> Threshold["CASE WHEN v < 0 THEN k::INT > 0 ELSE true END", node="gw"] -> Delta[field=v, node="w1"];
		CREATE TABLE t (v DOUBLE); CREATE QUERY q AS INSERT INTO t SELECT v FROM p`)
	f.expectError("DROP NODE gw", "has steps of running queries")
	// With the next node held up, the failure comes while the rows before it are on their way.
	f.signal("w1", syscall.SIGSTOP)
	f.write(100)
	f.appendLog([]byte("1767225700,last,1\n"))
	f.await("SELECT rows FROM system.sources", "101")
	f.appendLog([]byte("1767225701,bad,-1\n1767225702,after,1\n"))
	f.until("the gateway fails", func() bool { return strings.Contains(f.members["gw"].said(), "a job has failed") })
	f.signal("w1", syscall.SIGCONT)
	f.await("SELECT state, error LIKE 'on the node gw%' FROM system.queries", "failed,true")
	f.await("SELECT count(*) >= 99 FROM t", "true")
}

func TestAWorkerStartedWronglyKeepsItsQueue(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw")
	f.do(liveLog + "CREATE TABLE t (v DOUBLE); CREATE QUERY q AS INSERT INTO t SELECT v FROM s")
	f.signal("gw", syscall.SIGTERM)
	f.write(100)
	f.appendLog([]byte("1767225700,last,1\n"))
	m := &member{}
	m.cmd, _ = process(t, "node", "--name", "gw", "--join", f.nats, "--token-file", f.path("token"), "--db", f.path("gw"))
	m.cmd.Stderr, f.members["gw"] = m, m
	check(t, m.cmd.Start())
	f.until("it says why it waits", func() bool { return strings.Contains(m.said(), "a task cannot start") })
	f.signal("gw", syscall.SIGTERM)
	f.startWorker("gw")
	f.await("SELECT count(*) >= 100, (SELECT state FROM system.queries) FROM t", "true,running")
}

func TestOnlyJobsThatForgetAreShared(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw")
	f.do(liveLog + "CREATE TABLE t (n DOUBLE)")
	for query, jobs := range map[string]string{
		"SELECT v FROM s WHERE v > 1":               "1",
		"SELECT avg(v) FROM s [RANGE 10s SLIDE 5s]": "1",
		"SELECT v FROM s LIMIT 5":                   "2",
		"SELECT count(*) FROM s [UNBOUNDED]":        "2",
		"SELECT sum(v) FROM s [ROWS 10 SLIDE 10]":   "2",
		"SELECT sum(v) OVER (ORDER BY ts) FROM s":   "2",
	} {
		f.do("CREATE QUERY a AS INSERT INTO t " + query + "; CREATE QUERY b AS INSERT INTO t " + query)
		if got := f.do("SELECT count(DISTINCT job) FROM system.steps"); got != jobs {
			t.Errorf("twice %s is %s jobs, want %s", query, got, jobs)
		}
		f.do("DROP QUERY a; DROP QUERY b")
	}
}
