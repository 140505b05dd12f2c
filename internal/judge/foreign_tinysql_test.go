package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var tinyQuery = regexp.MustCompile(`^SELECT \w+(?:, \w+)* FROM SENSORS(?: WHERE (\w+ [<>]?=? \d+(?: AND \w+ [<>]?=? \d+)*))? SAMPLE PERIOD 2000$`)

func (d dice) tinyTest(depth int) string {
	if depth > 0 && d.chance(60) {
		return pick(d, "", "NOT ") + "(" + d.tinyTest(depth-1) + pick(d, " AND ", " OR ") + d.tinyTest(depth-1) + ")"
	}
	column, op, limit := pick(d, "celsius", "light"), pick(d, " < ", " <= ", " = ", " <> ", " > ", " >= "), pick(d, "0", "1", "2", "2.5", "4")
	return pick(d, column+op+limit, column+op+limit, limit+op+column, column+" IN (1, 3)", column+" BETWEEN 1 AND "+limit)
}

// Each reading that passes a filter must pass just one of the queries that stand for it, and no other reading any.
func TestRandomTinySQLPassesTheSameReadings(t *testing.T) {
	u := newUser(t)
	defer u.leave(t)
	ask := func(text string) (answer, error) {
		answers, err := u.perform(block{text: text})
		if err != nil {
			return answer{}, err
		}
		return answers[len(answers)-1], nil
	}
	if _, err := ask(`CREATE NODE m WITH (type = 'tinydb'); CREATE LINK m TO base;
		CREATE STREAM s (ts TIMESTAMP, celsius DOUBLE, light INT) WITH (node = m, interval = '2s', external_columns = 'celsius = temp');
		CREATE VIEW readings AS SELECT a AS celsius, a AS temp, CAST(b AS INT) AS light FROM UNNEST([-1, 0, 1, 2, 3, 4, 5]) AS t(a), UNNEST([-1, 0, 1, 2, 3, 4, 5]) AS u(b);`); err != nil {
		t.Fatal(err)
	}
	passing := func(test string) []string {
		a, err := ask("SELECT temp, light FROM readings WHERE " + test)
		if err != nil {
			t.Fatal(err)
		}
		return each(a.rows, func(row []value) string { return fmt.Sprint(row) })
	}
	all, written := seeds(200), 0
	for _, seed := range all {
		test := newDice(seed).tinyTest(2)
		a, err := ask(fmt.Sprintf(`s : Filter("%s", node=m) : q%d; EXPLAIN FOR m q%[2]d`, test, seed))
		if err != nil {
			if !strings.Contains(err.Error(), "lacks OR") {
				t.Errorf("%s: %v", test, err)
			}
			continue
		}
		var got []string
		for _, row := range a.rows {
			if line := row[0].Bytes; line == "" || strings.HasPrefix(line, "//") {
				continue
			} else if match := tinyQuery.FindStringSubmatch(line); match == nil {
				t.Fatalf("%s: this is no TinySQL: %s", test, line)
			} else {
				got = append(got, passing(cmp.Or(match[1], "TRUE"))...)
			}
		}
		if written++; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(passing(test)))) {
			t.Errorf("%s does not pass the readings of\n%s", test, a.table())
		}
	}
	if len(all) >= 30 && written < len(all)*3/4 {
		t.Errorf("only %d of %d filters were written", written, len(all))
	}
}

// Whatever the planner gives the motes of TinyDB can be written.
func TestRandomPlansOnTinySQL(t *testing.T) {
	written := 0
	specimens(t, 200, func(dice dice, s specimen) error {
		if s.pinned() {
			return nil
		}
		n := foreignNetwork("tinydb", true)
		n.Nodes[3].Type = n.Nodes[0].Type
		s.startAt(dice, func() (string, string) { return pick(dice, "node", "node_column"), "1" })
		d, err := s.deployOn(t, n, nil)
		if err != nil && strings.Contains(err.Error(), "for Scan") { // a column that no sensor has
			return nil
		} else if err == nil && strings.Contains(d.allTexts(), "SELECT") {
			written++
		}
		return err
	})
	if len(seeds(200)) >= 200 && written < 10 {
		t.Errorf("only %d plans had a query", written)
	}
}
