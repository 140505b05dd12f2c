package main

import (
	"testing"

	"github.com/moteql/moteql"
)

// The motes stand in a square of 100 by 100, and each reaches its eight neighbours.
func BenchmarkPlaceOnTenThousandMotes(b *testing.B) {
	db, err := moteql.Open("")
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.Exec(b.Context(), `
		CREATE VIEW digits AS SELECT CAST(d AS INT) AS d FROM UNNEST([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) AS t(d);
		CREATE VIEW numbers AS SELECT 10 * a.d + b.d AS n FROM digits a, digits b;
		CREATE TABLE places AS SELECT a.n AS x, b.n AS y FROM numbers a, numbers b;
		INSERT INTO system.nodes (name, type, x, y) SELECT 100 * x + y, 'telosb', x, y FROM places;
		INSERT INTO system.links (sender, receiver, delivery)
		  SELECT 100 * x + y, 100 * (x + i.d - 1) + y + j.d - 1, 0.5 + (x * y + i.d) % 5 / 10 FROM places, digits i, digits j
		  WHERE i.d < 3 AND j.d < 3 AND (i.d <> 1 OR j.d <> 1) AND x + i.d BETWEEN 1 AND 100 AND y + j.d BETWEEN 1 AND 100;
		CREATE LINK 5050 TO base;
		CREATE STREAM s (ts TIMESTAMP, mote INT, temp DOUBLE) WITH (node_column = 'mote', interval = '30s')`); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		// A change makes the catalog assemble the network anew, which is a part of planning.
		if _, err := db.Exec(b.Context(), "CREATE OR REPLACE LINK 5050 TO base; EXPLAIN PLACEMENT SELECT avg(temp) FROM s [TUMBLING 5 MINUTES]"); err != nil {
			b.Fatal(err)
		}
	}
}
