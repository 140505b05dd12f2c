package moteql_test

import (
	"fmt"
	"math"
	"os"
	"testing"
)

func TestDemoFindsTheLabelledEvents(t *testing.T) {
	script, err := os.ReadFile("examples/heat/heat.sql")
	check(t, err)
	db := open(t, "")
	// DuckDB gives the same figures, with a moving average over 120 rows.
	wantRows(t, db, "1,2010-05-09T03:15:40Z,56.56,17,17; 4,2010-05-09T03:17:05Z,37.25,15,15", string(script))
	// The labels mark two events, each one unbroken run of readings.
	wantRows(t, db, "4,32; 1,117", "SELECT mote, count(*) FROM (SELECT * FROM motes WHERE label = 1) [SESSION 6s] GROUP BY mote")
}

func TestGreenhouse(t *testing.T) {
	script, err := os.ReadFile("examples/greenhouse/network.sql")
	check(t, err)
	session := open(t, "").NewSession()
	_, err = session.Exec(t.Context(), string(script))
	check(t, err)
	var packets []float64
	for _, method := range []string{"forward", "best"} {
		result, err := session.Exec(t.Context(), "SET placement = "+method+"; SIMULATE climate")
		check(t, err)
		var sent, transmissions, predicted float64
		_, err = fmt.Sscanf(result.Notes[len(result.Notes)-1], "the nodes sent %f bytes in %f transmissions, and %f", &sent, &transmissions, &predicted)
		if packets = append(packets, transmissions); err != nil || math.Abs(predicted/sent-1) > 0.05 {
			t.Errorf("%s: the notes are %q (%v)", method, result.Notes, err)
		}
	}
	if packets[1] > packets[0]/100 {
		t.Errorf("forward and best take %v transmissions", packets)
	}
}

func TestNetworkIsKept(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	// So many links take several of the catalog's transactions.
	_, err := db.Exec(t.Context(), `
		CREATE NODE TYPE big WITH (like = 'telosb', memory = '1MiB');
		CREATE VIEW digits AS SELECT CAST(d AS INT) AS d FROM UNNEST([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) AS t(d);
		CREATE VIEW numbers AS SELECT 10 * a.d + b.d AS n FROM digits a, digits b;
		INSERT INTO system.nodes (name, type) SELECT n, 'big' FROM numbers;
		INSERT INTO system.links (sender, receiver, delivery) SELECT a.n, b.n, 0.5 FROM numbers a, numbers b WHERE a.n <> b.n;
		DROP NODE 7; CREATE LINK 1 TO base;
		CREATE STREAM s (ts TIMESTAMP, v INT) WITH (node = '2'); INSERT INTO s VALUES ('2026-01-01', 1); ANALYZE s; EXPLAIN PLACEMENT s`)
	check(t, err)
	check(t, db.Close())
	db = open(t, dir)
	wantRows(t, db, "99,1048576", "SELECT count(*), CAST(max(memory) AS INT) FROM system.nodes WHERE type = 'big'")
	wantRows(t, db, "9703", "SELECT count(*) FROM system.links")
	wantRows(t, db, "ts,1; v,1", `SELECT "column", rows FROM system.statistics`)
	wantRows(t, db, "s,2,base,2", "SELECT query, sender, receiver, hops FROM system.partial_streams")
	wantRows(t, db, "0", "DROP STREAM s; SELECT count(*) FROM system.statistics")
}
