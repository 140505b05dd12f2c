package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/batch"
)

// onBorealis returns the diagrams, having checked that the model gives the engine's answer with them.
func onBorealis(t *testing.T, dice dice, query, start string) (string, error) {
	s := overReadings(t, dice, query)
	if start != "sensor" { // no NULL starts in Borealis
		s.rows["s"] = keep(s.rows["s"], func(r tuple) bool { return !slices.Contains(r.values, null) })
	}
	s.rows["s"][0].values[2] = batch.BytesOf(batch.Text, hostile)
	s.startAt(dice, func() (string, string) {
		if start == "motes" {
			return "node_column", ""
		}
		return "node", start
	})
	d, err := s.deployOn(t, foreignNetwork("borealis", false), runBorealis)
	if err != nil {
		return "", err
	}
	return d.allTexts(), d.check(false)
}

func TestBorealisGivesTheSameAnswer(t *testing.T) {
	name := quoted(`"`, hostile)
	for query, feature := range map[string]string{
		"SELECT id, v / node AS ratio, 7 DIV node, 9007199254740993 - node FROM s WHERE NOT (v > 3 AND id <> 'a')": "filter",
		"SELECT window_start, id, avg(v), min(node), count(v) FROM s [RANGE 6s SLIDE 2s] GROUP BY id":              "phases",
		"SELECT v, count(*) FROM s [TUMBLING 20s] GROUP BY v HAVING max(node) > 1":                                 "group-by",
		"SELECT id, sum(v) FROM s [ROWS 4] WHERE v > 2 GROUP BY id":                                                "sequence()",
		"SELECT sum(v) FROM s [ROWS 4 SLIDE 2] WHERE v > 2":                                                        "sequence()",
		"SELECT node, max(v) FROM s [PARTITION BY node ROWS 2 SLIDE 2] WHERE v > 0 GROUP BY node":                  "TUPLES",
		"SELECT window_start, a.v, b.v FROM s a [RANGE 4s] JOIN s b [NOW] ON a.id = b.id AND a.v < b.v":            "aurorajoin",
		"SELECT max(n) FROM (SELECT id, count(*) AS n FROM s [TUMBLING 2s] GROUP BY id) [TUMBLING 6s]":             `to "hub"`,
		"SELECT v FROM s WHERE v > 5 UNION ALL SELECT max(v) FROM s [TUMBLING 3s]":                                 "union",
		"SELECT v + 1 AS " + name + `, v AS "if", v AS "IF" FROM s WHERE id = ` + quoted("'", hostile):             "]]&gt;",
		"query q = Sense[stream=s] -> Select[field=v] -> Average[window=3]; SELECT * FROM q":                       "lastval",
	} {
		for _, start := range []string{"hub", "sensor", "motes"} {
			if texts, err := onBorealis(t, newDice(1), query, start); err != nil {
				t.Errorf("%s, from %s: %v", query, start, err)
			} else if start != "motes" && !strings.Contains(texts, feature) {
				t.Errorf("%s, from %s: there is no %s in\n%s", query, start, feature, texts)
			}
		}
	}
}

func (d dice) boxNumber(depth int) string {
	if depth == 0 {
		return pick(d, "v", "v", "node", "node", "2", "0.5", "-1")
	}
	a, b := d.boxNumber(depth-1), d.boxNumber(d.IntN(depth))
	return pick(d, "("+a+pick(d, " + ", " - ", " * ", " / ")+b+")", "("+pick(d, "7", "node")+pick(d, " DIV ", " % ")+"(node - 2))",
		pick(d, "abs", "sqrt", "floor", "- ")+"("+a+")", pick(d, "coalesce", "nullif")+"("+a+", "+b+")", "CASE WHEN "+d.boxTest(depth-1)+" THEN "+a+pick(d, "", " ELSE "+b)+" END")
}

func (d dice) boxTest(depth int) string {
	a, b := d.boxNumber(depth), d.boxNumber(0)
	if depth == 0 || d.chance(40) {
		return pick(d, a+pick(d, " < ", " >= ", " <> ", " IS DISTINCT FROM ")+b, a+" IS NOT NULL", "id <> 'a'", a+" NOT IN (1, "+b+")")
	}
	return pick(d, "", "NOT ") + "(" + d.boxTest(depth-1) + pick(d, " AND ", " OR ") + d.boxTest(depth-1) + ")"
}

func TestRandomBorealisGivesTheSameAnswer(t *testing.T) {
	all, aggregated := seeds(300), 0
	for _, seed := range all {
		d := newDice(seed)
		query := fmt.Sprintf("SELECT %s, %s FROM s WHERE %s", d.boxNumber(3), d.boxTest(2), d.boxTest(2))
		if d.chance(70) {
			window := pick(d, "TUMBLING 5s", "RANGE 6s SLIDE 2s", "ROWS 1", "ROWS 3", "ROWS 3 SLIDE 3", "ROWS 4 SLIDE 2", "PARTITION BY id ROWS 2 SLIDE 2")
			query = fmt.Sprintf("SELECT window_start, window_end, %s, count(*), %s(%s) FROM s [%s] WHERE %s GROUP BY ALL",
				pick(d, "id", "v > 2", "v", "node - 1", "sum(v)"), pick(d, "count", "sum", "avg", "min", "max"), d.boxNumber(2), window, pick(d, "TRUE", d.boxTest(1)))
		}
		texts, err := onBorealis(t, d, query, pick(d, "hub", "sensor", "sensor", "motes"))
		if err != nil {
			t.Errorf("-seed %d -cases 1\n%s\n%v", seed, query, err)
		} else if strings.Contains(texts, `"aggregate"`) {
			aggregated++
		}
	}
	if len(all) >= 50 && aggregated < len(all)/3 {
		t.Errorf("only %d of %d diagrams aggregate", aggregated, len(all))
	}
}

// Whatever the planner gives a borealis node can be written, and gives the same answer.
func TestRandomPlansOnBorealis(t *testing.T) {
	specimens(t, 200, func(dice dice, s specimen) error {
		if s.pinned() {
			return nil
		}
		s.startAt(dice, func() (string, string) { return "node", "sensor" })
		d, err := s.deployOn(t, foreignNetwork("borealis", true), runBorealis)
		if err != nil {
			return err
		}
		for _, rows := range s.rows {
			if slices.ContainsFunc(rows, func(r tuple) bool { return r.time < 0 }) { // its times begin in 1970
				return nil
			}
		}
		return d.check(false)
	})
}
