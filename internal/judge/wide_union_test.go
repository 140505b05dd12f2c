package judge

import (
	"fmt"
	"strings"
	"testing"
)

// The planner merges so many streams in levels, and only with its fast paths.
func TestAWideUnionKeepsItsOrder(t *testing.T) {
	u := newUser(t)
	defer u.leave(t)
	var arms []string
	for i := range 129 {
		arms = append(arms, fmt.Sprintf("SELECT ts, v, %d AS arm FROM s WHERE v <> %d", i, i%4))
	}
	query := strings.Join(arms, " UNION ALL ")
	answers, err := u.perform(block{text: `CREATE STREAM s (ts TIMESTAMP, v INT);
		INSERT INTO s VALUES ('2026-01-01', 1), ('2026-01-01', 2), ('2026-01-02', 3);` + query + "; SET fast_paths = false;" + query})
	if err != nil {
		t.Fatal(err)
	}
	var tables []string
	for _, a := range answers {
		if len(a.rows) > 0 {
			tables = append(tables, a.table())
		}
	}
	if len(tables) != 2 || tables[0] != tables[1] {
		t.Errorf("the answers differ: %v", tables)
	}
}
