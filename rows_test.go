package moteql_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func TestRecordsStayValid(t *testing.T) {
	db := open(t, "")
	rows, err := db.Query(t.Context(), fileStream(t, manyLines(), "")+"SELECT n FROM s")
	check(t, err)
	var records []arrow.RecordBatch
	for rows.Next() {
		records = append(records, rows.RecordBatch())
	}
	check(t, rows.Err())
	check(t, db.Close())
	var want int64
	for _, record := range records {
		for _, got := range record.Column(0).(*array.Int64).Int64Values() {
			if got != want {
				t.Fatalf("row %d is %d", want, got)
			}
			want++
		}
	}
	if want != manyRows || len(records) < 2 {
		t.Errorf("%d rows in %d records", want, len(records))
	}
}

func TestTheLastReleaseCloses(t *testing.T) {
	rows, err := open(t, "").Query(t.Context(), fileStream(t, manyLines(), "")+"SELECT n FROM s")
	check(t, err)
	rows.Retain()
	rows.Release()
	if !rows.Next() {
		t.Error("closed while retained")
	}
	rows.Release()
	if rows.Next() || rows.Err() != nil {
		t.Errorf("open after the last release, with the error %v", rows.Err())
	}
}

func TestSchemaTellsTheKindOfResult(t *testing.T) {
	db := open(t, "")
	for text, want := range map[string]string{"SELECT 1": "rows", "EXPLAIN SELECT 1": "plain", "CREATE TABLE t (a INT)": "none"} {
		rows, err := db.Query(t.Context(), text)
		check(t, err)
		got := "rows"
		if rows.Schema() == nil {
			got = "none"
		} else if plain, _ := rows.Schema().Metadata().GetValue("moteql.plain"); plain == "true" {
			got = "plain"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
