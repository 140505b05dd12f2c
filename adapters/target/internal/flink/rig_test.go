package flink_test

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/script"
)

// thinBase leaves the base no operator, so that plain SQL, which has no pins, goes to Flink.
const thinBase = "CREATE NODE TYPE thin WITH (like = 'server', operators = 'none'); CREATE OR REPLACE NODE base WITH (type = 'thin');"

type database struct {
	*testing.T
	engine  *engine.Engine
	session *engine.Session
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a database that is closed with the test.
func open(t *testing.T, dir, setup string) *database {
	t.Helper()
	e, err := engine.Open(dir, engine.Options{})
	must(t, err)
	d := &database{t, e, e.NewSession()}
	t.Cleanup(d.close)
	d.do(setup)
	return d
}

func (d *database) close() {
	if d.engine != nil {
		must(d.T, d.engine.Close())
	}
	d.engine = nil
}

// begin runs statements, and returns the result of the last.
func (d *database) begin(text string) (result *engine.Result, err error) {
	calls, err := script.Parse(text)
	for i := 0; err == nil && i < len(calls); i++ {
		if result != nil {
			result.Detach()
			must(d.T, result.Close())
		}
		result, err = d.session.Execute(d.Context(), calls[i].Statement, nil)
	}
	return result, err
}

// try returns the last statement's rows, a line each. Floats have twelve digits.
func (d *database) try(text string) (string, error) {
	result, err := d.begin(text)
	if err != nil || result == nil {
		return "", err
	} else if strings.HasPrefix(text, "exec ") {
		result.Detach()
	}
	var rows strings.Builder
	b, err := result.Next()
	for ; err == nil; b, err = result.Next() {
		rows.WriteString(linesOf(b))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows.String(), errors.Join(err, result.Close())
}

func linesOf(b *batch.Batch) string {
	var text []byte
	for row := range b.N {
		for _, v := range b.Cols {
			switch {
			case v.IsNull(row):
				text = append(text, "NULL"...)
			case v.Type == batch.Double:
				text = strconv.AppendFloat(text, v.Floats[row]+0, 'g', 12, 64)
			default:
				text = literal.AppendText(text, v, row, time.UTC)
			}
			text = append(text, ',')
		}
		text[len(text)-1] = '\n'
	}
	return string(text)
}

func (d *database) do(text string) string {
	d.Helper()
	rows, err := d.try(text)
	must(d.T, err)
	return rows
}

func (d *database) expect(text, want string) {
	d.Helper()
	got, wanted := strings.Split(d.do(text), "\n"), strings.Split(want, "\n")
	for i := range min(len(got), len(wanted)) {
		if got[i] != wanted[i] {
			d.Fatalf("%s\nrow %d of %d is\n%s\nand should be, of %d,\n%s", text, i+1, len(got)-1, got[i], len(wanted)-1, wanted[i])
		}
	}
}

func (d *database) fails(text, reason string) {
	d.Helper()
	if _, err := d.try(text); err == nil || !strings.Contains(err.Error(), reason) {
		d.Errorf("%s\ngave the error %v\nand should say %q", text, err, reason)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came to be that " + what)
		}
	}
}

func (d *database) awaitFailure(query, reason string) {
	d.Helper()
	eventually(d.T, query+" failed", func() bool { return strings.Contains(d.do("status "+query), "failed") })
	if status := d.do("status " + query); !strings.Contains(status, reason) {
		d.Errorf("the status is %sand should say %q", status, reason)
	}
}
