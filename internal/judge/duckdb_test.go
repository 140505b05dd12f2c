package judge

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
)

// duckDBSetup makes DuckDB print plain cells, errors in their place, and NULL for a division by zero.
const duckDBSetup = `.bail off
.mode list
.separator "\t"
.headers off
.nullvalue NULL
SET ieee_floating_point_ops = false;
SET threads = 1;
`

const answerMark = "answer:"

// askDuckDB runs all the queries in one process, and returns what each printed.
func askDuckDB(t *testing.T, data string, queries []plainQuery) []string {
	program, err := exec.LookPath(cmp.Or(os.Getenv("DUCKDB"), "duckdb"))
	if err != nil && testAll() {
		t.Fatalf("set DUCKDB or put duckdb on PATH: %v", err)
	} else if err != nil {
		t.Skipf("DuckDB is not installed: %v", err)
	}
	script := duckDBSetup + data
	for _, q := range queries {
		script += ".print " + answerMark + "\n" + strings.ReplaceAll(q.sql, "quantile(", "quantile_cont(") + ";\n"
	}
	cmd := exec.CommandContext(t.Context(), program, "-init", os.DevNull)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	printed := strings.Split(string(out), answerMark+"\n")
	if len(printed) != len(queries)+1 || strings.Contains(printed[0], "Error") {
		t.Fatalf("DuckDB stopped after %d queries: %v\n%s\n%s", len(printed)-1, err, printed[0], printed[len(printed)-1])
	}
	return printed[1:]
}

func parseCell(cell, letter string) (value, error) {
	if cell == "NULL" {
		return null, nil
	}
	switch letter {
	case "I":
		n, err := strconv.ParseInt(cell, 10, 64)
		return integer(n), err
	case "D":
		x, err := strconv.ParseFloat(strings.Replace(cell, "-nan", "nan", 1), 64)
		return double(x), err
	case "B":
		b, err := strconv.ParseBool(cell)
		return batch.BoolOf(b), err
	case "S":
		at, err := time.Parse(time.DateTime, cell)
		return timestamp(at.UnixNano()), err
	}
	return text(cell), nil
}

// parse reads DuckDB's answer as runs of rows that may come in any order.
func (q plainQuery) parse(printed string) ([][]tuple, error) {
	var rows []tuple
	for line := range strings.Lines(printed) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(cells) != len(q.letters) || strings.Contains(line, " Error: ") {
			return nil, errors.New(printed)
		}
		var row tuple
		for i, cell := range cells {
			v, err := parseCell(cell, q.letters[i])
			if err != nil {
				return nil, err
			}
			row.values = append(row.values, v)
		}
		rows = append(rows, row)
	}
	if q.ordered {
		return slices.Collect(slices.Chunk(rows, 1)), nil
	}
	return [][]tuple{rows}, nil
}

func (q plainQuery) check(u *user, settings string, want [][]tuple) error {
	answers, err := u.perform(block{text: settings + "\n" + q.sql + ";"})
	if err != nil {
		return err
	}
	got := answers[len(answers)-1]
	if types := each(q.letters, func(letter string) batch.Type { return letters[letter] }); !slices.Equal(got.schema.Types(), types) {
		return fmt.Errorf("got the types %v, want %v", got.schema.Types(), types)
	}
	return agree(got, want, 0)
}

func TestAgainstDuckDB(t *testing.T) {
	data := func(kind string) string { return (&writer{dice: newDice(0)}).data(kind) }
	all := seeds(300)
	queries := each(all, func(seed uint64) plainQuery {
		w := &writer{dice: newDice(seed)}
		return w.query(w.IntN(3), w.someLetters(), true)
	})
	printed := askDuckDB(t, data("TABLE"), queries)
	u := newUser(t)
	defer u.leave(t)
	if _, err := u.perform(block{text: data("STREAM")}); err != nil {
		t.Fatal(err)
	}
	answered, failures := 0, 0
	for i, q := range queries {
		settings := fmt.Sprintf("SET batch_size = %d; SET fast_paths = %t;", []int{3, 4096}[all[i]%2], all[i]%3 > 0)
		want, err := q.parse(printed[i])
		if err != nil {
			err = fmt.Errorf("DuckDB: %w", err)
		} else {
			err = q.check(u, settings, want)
		}
		if printed[i] != "" {
			answered++
		}
		if err == nil {
			continue
		}
		t.Errorf("go test ./internal/judge -run %s -seed %d -cases 1\n%s\n%s;\n%v", t.Name(), all[i], settings, q.sql, err)
		if failures++; failures == mostFailures {
			break
		}
	}
	if t.Failed() {
		t.Fatalf("the data:\n%s", data("STREAM"))
	}
	t.Logf("%d of %d queries gave rows", answered, len(all))
	if len(all) >= 100 && answered < len(all)*2/3 {
		t.Error("the generator is too weak")
	}
}
