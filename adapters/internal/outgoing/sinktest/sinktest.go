// Package sinktest drives a sink in tests as the engine does.
package sinktest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/literal"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails wants an error with some words in it, which is no refusal of a row.
func Fails(t testing.TB, err error, words ...string) {
	t.Helper()
	if _, refused := errors.AsType[*connector.Refusal](err); err == nil || refused {
		t.Fatalf("got %#v, want an ordinary error with %q", err, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("got %q, want %q in it", err, word)
		}
	}
}

// Same compares two values, and takes an empty slice for nil.
func Same[T any](t testing.TB, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%q", any(got)), fmt.Sprintf("%q", any(want)); g != w {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// Lacking skips a test for want of a program, unless all tests must run.
func Lacking(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("MOTEQL_TEST_ALL") == "1" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Options reads settings such as "batch=2". A repeated name makes a list.
func Options(settings ...string) algebra.Options {
	o := algebra.Options{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		o[name] = append(o[name], value)
	}
	return o
}

// Check checks options by the table of a connector's sink, and then together.
func Check(name string, columns batch.Schema, settings ...string) error {
	c, _ := connector.Named(name)
	given := Options(settings...)
	for _, o := range c.Sink.Options {
		for _, value := range given[o.Name] {
			if o.Check == nil {
				continue
			}
			if err := o.Check(value); err != nil {
				return fmt.Errorf("%s %w", o.Name, err)
			}
		}
	}
	return c.Sink.Check(given, columns)
}

// Try checks and opens a sink named alarms, which is closed when the test ends.
func Try(t testing.TB, name string, settings ...string) (connector.Sender, error) {
	if err := Check(name, nil, settings...); err != nil {
		return nil, err
	}
	c, _ := connector.Named(name)
	config, err := connector.NewConfig("alarms", Options(settings...), c.Sink.Options)
	if err != nil {
		return nil, err
	}
	s, err := c.Sink.Open(t.Context(), config)
	if err == nil {
		t.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

// Open is Try for a sink that must open.
func Open(t testing.TB, name string, settings ...string) connector.Sender {
	t.Helper()
	s, err := Try(t, name, settings...)
	Must(t, err)
	return s
}

// Rows makes rows of columns such as "name TEXT, n INT" and lines such as "a|NULL". Their ids are r-0, r-1 and so on.
func Rows(t testing.TB, columns string, lines ...string) connector.Rows {
	t.Helper()
	rows := connector.Rows{Zone: time.UTC}
	for column := range strings.SplitSeq(columns, ", ") {
		at := strings.LastIndex(column, " ")
		kind, _ := batch.TypeNamed(column[at+1:])
		rows.Schema = append(rows.Schema, batch.Field{Name: column[:at], Type: kind})
	}
	rows.Batch = batch.New(rows.Schema.Types())
	times, err := literal.NewTimeParser("", time.UTC)
	Must(t, err)
	for _, line := range lines {
		for i, cell := range strings.Split(line, "|") {
			if cell == "NULL" {
				rows.Cols[i].AppendNull()
			} else {
				Must(t, literal.AppendParsed(rows.Cols[i], []byte(cell), times))
			}
		}
		rows.IDs = append(rows.IDs, fmt.Sprint("r-", rows.N))
		rows.N++
	}
	return rows
}

// WithIDs adds the column row_id, whose values have a prefix.
func WithIDs(rows connector.Rows, prefix string) connector.Rows {
	ids := batch.NewVector(batch.Text)
	for i := range rows.IDs {
		rows.IDs[i] = fmt.Sprint(prefix, "-", i)
		ids.AppendString(rows.IDs[i])
	}
	rows.IDColumn, rows.Cols = "row_id", append(rows.Cols, ids)
	rows.Schema = append(rows.Schema, batch.Field{Name: rows.IDColumn, Type: batch.Text})
	return rows
}

// Deliver sends until every row is taken or refused, and returns the ids of the refused. Any other error ends the test.
func Deliver(t testing.TB, s connector.Sender, rows connector.Rows) (refused []string) {
	t.Helper()
	for rows.N > 0 {
		sent, err := s.Send(t.Context(), rows)
		if _, ok := errors.AsType[*connector.Refusal](err); ok {
			refused = append(refused, rows.IDs[sent])
			sent++
		} else if err != nil || sent == 0 {
			t.Fatalf("sent %d rows, with the error %v", sent, err)
		}
		rest := batch.New(rows.Types())
		rest.AppendRange(rows.Batch, sent, rows.N)
		rows.Batch, rows.IDs = rest, rows.IDs[sent:]
	}
	return refused
}
