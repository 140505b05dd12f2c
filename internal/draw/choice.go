package draw

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/suggest"
)

// Choice names the columns of a chart. What it leaves out is chosen from the rows.
type Choice struct {
	Time   string
	Values []string
	// Keys that are empty and not nil ask for a single line.
	Keys []string
}

// columns is a Choice by position. The time is -1 if it is not named.
type columns struct {
	time         int
	values, keys []int
}

func drawable(t batch.Type) bool { return t.Numeric() || t == batch.Duration || t == batch.Bool }

// Check reports why no result with this schema could be drawn as chosen.
func (c Choice) Check(schema batch.Schema) error {
	_, err := c.resolve(schema)
	return err
}

func (c Choice) resolve(schema batch.Schema) (named columns, err error) {
	if named.time, err = findTime(schema, c.Time); err != nil {
		return named, err
	}
	if named.keys, err = find(schema, c.Keys); err != nil {
		return named, err
	}
	if named.values, err = find(schema, c.Values); err != nil {
		return named, err
	}
	for _, i := range named.values {
		if !drawable(schema[i].Type) {
			return named, fmt.Errorf("cannot draw %s, which is %s: a value is a number, a DURATION or a BOOLEAN", schema[i].Name, schema[i].Type)
		}
	}
	for i, f := range schema {
		if len(named.values) > 0 || drawable(f.Type) && !slices.Contains(named.keys, i) {
			return named, nil
		}
	}
	return named, errors.New("a chart needs a column of numbers that is not a key, and the result has none")
}

func findTime(schema batch.Schema, name string) (int, error) {
	if name == "" {
		if !slices.Contains(schema.Types(), batch.Timestamp) {
			return 0, errors.New("a chart needs a TIMESTAMP column, and the result has none; select window_end or the event time")
		}
		return -1, nil
	}
	found, err := find(schema, []string{name})
	if err != nil {
		return 0, err
	}
	if f := schema[found[0]]; f.Type != batch.Timestamp {
		return 0, fmt.Errorf("the time of a chart is a TIMESTAMP, and %s is %s", f.Name, f.Type)
	}
	return found[0], nil
}

// find keeps nil apart from empty.
func find(schema batch.Schema, names []string) ([]int, error) {
	if names == nil {
		return nil, nil
	}
	found := make([]int, len(names))
	for i, name := range names {
		if found[i] = schema.Index(name); found[i] < 0 {
			return nil, fmt.Errorf("the result has no column %s; %s", name, suggest.Hint(name, schema.Names()))
		}
	}
	return found, nil
}
