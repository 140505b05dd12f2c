//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestAQueryOnAClusterShowsItsParts(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", "gw", "w1")
	f.do(liveLog + `query smooth = Sense[stream=s] -> EWMA[field=v, gain=0.5, by=k, node="w1"];
		CREATE TABLE t (ts TIMESTAMP, k TEXT, v DOUBLE); CREATE QUERY q AS INSERT INTO t SELECT * FROM smooth`)
	f.await("SELECT query, node, contains(plan, 'Scan s'), contains(plan, 'EWMA') FROM system.partial_queries ORDER BY node", "q,base,false,false q,gw,true,false q,w1,false,true")
	f.await("SELECT query, sender, receiver FROM system.partial_streams ORDER BY operator", "q,gw,w1 q,w1,base")

	f.appendLog([]byte("1767225600,k,warm\n"))
	f.until("the worker logs the bad message", func() bool { return strings.Contains(f.members["gw"].said(), "SHOW SOURCES at the base counts it") })
	f.await("SELECT bad_cells FROM system.sources", "1")

	f.do("DROP QUERY q")
	f.await("SELECT count(*) FROM system.partial_queries", "0")
}
