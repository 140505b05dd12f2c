package judge

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/batch"
)

type value = batch.Value

var (
	null = value{}
	// unspecified stands where the language allows several answers. It matches any value.
	unspecified = value{Valid: true}
)

func integer(n int64) value   { return batch.IntOf(batch.Int, n) }
func timestamp(t int64) value { return batch.IntOf(batch.Timestamp, t) }
func text(s string) value     { return batch.BytesOf(batch.Text, s) }
func double(x float64) value  { return batch.DoubleOf(x) }
func isTrue(v value) bool     { return v.Valid && v.Int != 0 }

func number(v value) float64 {
	if v.Type == batch.Double {
		return v.Float
	}
	return float64(v.Int)
}

// compare orders two values, NULL last.
func compare(a, b value) int {
	switch {
	case !a.Valid && !b.Valid:
		return 0
	case !a.Valid:
		return 1
	case !b.Valid:
		return -1
	case a.Type == batch.Double || b.Type == batch.Double:
		return cmp.Compare(number(a), number(b))
	}
	return cmp.Or(cmp.Compare(a.Int, b.Int), strings.Compare(a.Bytes, b.Bytes))
}

func compareAll(a, b []value) int { return slices.CompareFunc(a, b, compare) }

// spell writes a value that is not NULL as it stands in a file.
func spell(v value) string {
	switch v.Type {
	case batch.Bool:
		return strconv.FormatBool(isTrue(v))
	case batch.Int:
		return strconv.FormatInt(v.Int, 10)
	case batch.Double:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	case batch.Timestamp:
		return time.Unix(0, v.Int).UTC().Format(time.RFC3339Nano)
	}
	return v.Bytes
}

// quote writes a value as SQL.
func quote(v value) string {
	if !v.Valid {
		return "NULL"
	}
	s := spell(v)
	switch {
	case v.Type == batch.Text:
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	case v.Type == batch.Timestamp:
		return "TIMESTAMP '" + s + "'"
	case v.Type == batch.Double && math.IsInf(v.Float, 0):
		return "CAST('" + s + "' AS DOUBLE)"
	case v.Type == batch.Double && !strings.ContainsAny(s, ".e"):
		return s + ".0"
	}
	return s
}

// A tuple is a row with its event time, which is 0 in a table.
type tuple struct {
	time   int64
	values []value
	// id tells apart equal rows: the place, from 1, of the row taken from each item of FROM.
	id [4]int32
	// partition numbers the row's PARTITION BY key.
	partition int
	// fresh marks the rows that a firing has to report, or whose groups it has to.
	fresh bool
}

func sortByTime(rows []tuple) {
	slices.SortStableFunc(rows, func(a, b tuple) int { return cmp.Compare(a.time, b.time) })
}

func keep[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func commas[T any](items []T, f func(T) string) string { return strings.Join(each(items, f), ", ") }

// groupBy splits items by key. Groups come in key order, and keep their items' order.
func groupBy[T any](items []T, key func(T) []value) [][]T {
	var keys [][]value
	var groups [][]T
	for _, item := range items {
		k := key(item)
		i, found := slices.BinarySearchFunc(keys, k, compareAll)
		if !found {
			keys, groups = slices.Insert(keys, i, k), slices.Insert(groups, i, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// firstOfEach keeps the first item with each key.
func firstOfEach[T any](items []T, key func(T) []value) []T {
	var seen [][]value
	return keep(items, func(item T) bool {
		k := key(item)
		i, found := slices.BinarySearchFunc(seen, k, compareAll)
		if !found {
			seen = slices.Insert(seen, i, k)
		}
		return !found
	})
}

func sortedSet(times []int64) []int64 {
	slices.Sort(times)
	return slices.Compact(times)
}
