package moteql_test

import (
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
