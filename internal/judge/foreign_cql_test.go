package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// runCQL is our own front end, as the engine of a stream node.
func runCQL(t *testing.T, text, output string, schema batch.Schema, input func(string) flow) ([]tuple, error) {
	b := &bench{rows: map[string][]tuple{}}
	plan, err := b.bind(text+"SELECT * FROM "+output, "UTC")
	if err != nil {
		return nil, err
	} else if types := plan.Schema.Types(); len(schema) > 0 && !slices.Equal(types, schema.Types()) {
		return nil, fmt.Errorf("%s has the types %v, and not %v", output, types, schema.Types())
	}
	for _, n := range plan.Operators() {
		scan, ok := n.Op.(*algebra.Scan)
		if !ok {
			continue
		}
		f := input(scan.Source.Name)
		b.rows[scan.Source.Name] = each(f.rows, func(r tuple) tuple {
			if f.source == nil {
				return withTime(r)
			}
			return tuple{values: each(scan.Source.Columns, func(c algebra.SourceColumn) value { return r.values[f.schema.Index(c.Name)] })}
		})
	}
	rows, err := b.run(t, optimized(plan))
	return each(tuples(rows), func(r tuple) tuple { return tuple{time: r.time, values: r.values[:len(schema)]} }), err
}

func anyStart(d dice) func() (option, value string) {
	return func() (string, string) {
		return pick(d, "node", "node", "node_column"), pick(d, "1", "hub", "sensor")
	}
}

// hostile has what would end a name, a string, a comment or an element.
const hostile = "'\"; DROP STREAM s; -- /* */ // \n\t]]> --> <a b=\"&amp;\"> é名 \\"

func quoted(quote, text string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

func TestCQLGivesTheSameAnswer(t *testing.T) {
	name, text := quoted(`"`, hostile), quoted("'", hostile)
	for query, feature := range map[string]string{
		"SELECT id, v * 2 - -1 AS w FROM s WHERE v > 3 OR id IS NULL":                              "WHERE",
		"SELECT window_end, id, avg(v) FROM s [RANGE 6s SLIDE 2s] GROUP BY id HAVING count(*) > 1": "HAVING",
		"SELECT sum(v) FROM s [ROWS 4] WHERE v > 2":                                                "[ROWS 4]\n  WHERE",
		"SELECT sum(v) FROM (SELECT * FROM s WHERE v > 2) [ROWS 4]":                                `"rows" AS`,
		"SELECT node, count(DISTINCT id) FROM s [PARTITION BY node ROWS 3 SLIDE 2] GROUP BY node":  "PARTITION BY",
		"SELECT a.v, b.v FROM s a [NOW] LEFT JOIN s b [PARTITION BY id ROWS 1] ON a.id = b.id":     "LEFT JOIN",
		"SELECT a.v, b.v FROM s a [RANGE 2s] JOIN s b [ROWS 3] ON a.id = b.id AND a.v < b.v":       "JOIN",
		"SELECT a.v, b.v FROM s a JOIN s b ON a.id = b.id AND b.ts BETWEEN a.ts AND a.ts + 2s":     "JOIN",
		"SELECT v, room FROM s JOIN (VALUES ('a', 1), ('b', NULL)) AS r(id, room) USING (id)":      "VALUES",
		"DSTREAM(SELECT DISTINCT window_end, id FROM s [RANGE 3s])":                                "DSTREAM(",
		"SELECT ISTREAM(max(v)) FROM s [ROWS 3] GROUP BY id":                                       "ISTREAM(",
		"SELECT v FROM s WHERE node = 1 OR v > 5 UNION ALL SELECT max(v) FROM s [TUMBLING 3s]":     "UNION ALL",
		"SELECT DISTINCT id FROM s": "DISTINCT",
		"SELECT max(n) FROM (SELECT window_end, count(*) AS n FROM s [TUMBLING 2s]) [TUMBLING 6s]":              "max(",
		"SELECT " + name + " FROM (SELECT if(v > 3, " + text + ", id) AS " + name + " FROM s) [ROWS 2 SLIDE 2]": text,
	} {
		for _, start := range [][2]string{{"node", "hub"}, {"node", "sensor"}, {"node_column"}} {
			s := overReadings(t, newDice(1), query)
			s.startAt(newDice(1), func() (string, string) { return start[0], start[1] })
			d, err := s.deployOn(t, foreignNetwork("stream", false), runCQL)
			if err == nil {
				err = d.check(true)
			}
			if err != nil {
				t.Errorf("%s, %s: %v", query, start, err)
			} else if start[0] == "node" && !strings.Contains(d.allTexts(), feature) {
				t.Errorf("%s, %s: there is no %s in\n%s", query, start, feature, d.allTexts())
			}
		}
	}
}

func TestRandomCQLGivesTheSameAnswer(t *testing.T) {
	unseen := []string{"SLIDE", "[NOW]", "PARTITION BY", "LEFT JOIN", "VALUES", "HAVING", "ISTREAM", "DSTREAM", "RSTREAM", "UNION ALL", "ties go by"}
	specimens(t, 400, func(dice dice, s specimen) error {
		if s.pinned() {
			return nil
		}
		s.startAt(dice, anyStart(dice))
		d, err := s.deployOn(t, foreignNetwork("stream", dice.chance(70)), runCQL)
		if err != nil {
			return err
		}
		unseen = keep(unseen, func(feature string) bool { return !strings.Contains(d.allTexts(), feature) })
		return d.check(true)
	})
	if len(seeds(400)) >= 400 && len(unseen) > 0 {
		t.Errorf("no script had %q", unseen)
	}
}
