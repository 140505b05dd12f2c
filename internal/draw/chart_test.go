package draw

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
)

var start = time.Date(2025, 3, 29, 22, 0, 0, 0, time.UTC)

// A column gives the value of row i.
type column struct {
	name  string
	value func(i int) batch.Value
}

// minutes moves on a minute after every so many rows.
func minutes(name string, rows int) column {
	return column{name, func(i int) batch.Value {
		return batch.IntOf(batch.Timestamp, start.Add(time.Duration(i/rows)*time.Minute).UnixNano())
	}}
}

func ints(name string, f func(i int) int) column {
	return column{name, func(i int) batch.Value { return batch.IntOf(batch.Int, int64(f(i))) }}
}

func doubles(name string, f func(i int) float64) column {
	return column{name, func(i int) batch.Value { return batch.DoubleOf(f(i)) }}
}

func listed(name string, values ...float64) column {
	return doubles(name, func(i int) float64 { return values[i] })
}

func texts(name string, f func(i int) string) column {
	return column{name, func(i int) batch.Value { return batch.BytesOf(batch.Text, f(i)) }}
}

func bools(name string, f func(i int) bool) column {
	return column{name, func(i int) batch.Value { return batch.BoolOf(f(i)) }}
}

func modulo(n int) func(int) int { return func(i int) int { return i % n } }

func wave(i int) float64 { return 20 + math.Sin(float64(i)/40) }

func rowsOf(t *testing.T, n int, columns ...column) *Rows {
	t.Helper()
	var schema batch.Schema
	for _, c := range columns {
		schema = append(schema, batch.Field{Name: c.name, Type: c.value(0).Type})
	}
	b := batch.New(schema.Types())
	for b.N = 0; b.N < n; b.N++ {
		for k, c := range columns {
			b.Cols[k].AppendValue(c.value(b.N))
		}
	}
	rows := NewRows(schema, time.UTC)
	if err := rows.Add(b); err != nil {
		t.Fatal(err)
	}
	return rows
}

func chartOf(t *testing.T, n int, columns ...column) *Chart {
	t.Helper()
	c, err := rowsOf(t, n, columns...).Chart(Choice{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// outline reads as "time | keys | panels | lines in each".
func outline(c *Chart) string {
	var panels []string
	for _, p := range c.panels {
		panels = append(panels, p.name)
	}
	clock, _, _ := strings.Cut(c.axis.name, " ")
	return fmt.Sprintf("%s | %s | %s | %d", clock, c.heading, strings.Join(panels, ", "), len(c.panels[0].lines))
}

func TestChoiceOfColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int) func(int) int { return func(int) int { return random.IntN(n) } }
	temp := doubles("temp", wave)
	room := texts("room", func(i int) string { return []string{"hall", "lab"}[i%2] })
	never := column{"window_start", func(int) batch.Value { return batch.NullOf(batch.Timestamp) }}
	for name, test := range map[string]struct {
		columns []column
		choice  Choice
		want    string
	}{
		"window_end first":    {columns: []column{minutes("window_start", 1), minutes("window_end", 1), temp}, want: "window_end |  | temp | 1"},
		"a time of all NULLs": {columns: []column{never, minutes("ts", 1), temp}, want: "ts |  | temp | 1"},
		"text":                {columns: []column{minutes("ts", 1), room, temp}, want: "ts | room | temp | 2"},
		"a message":           {columns: []column{minutes("ts", 1), texts("note", func(i int) string { return fmt.Sprint(i) }), temp}, want: "ts |  | temp | 1"},
		"an id by its name":   {columns: []column{minutes("ts", 1), ints("mote_id", modulo(3)), temp}, want: "ts | mote_id | temp | 3"},
		"an id by repeats":    {columns: []column{minutes("ts", 4), ints("unit", modulo(4)), ints("light", noise(900))}, want: "ts | unit | light | 4"},
		"a count":             {columns: []column{minutes("ts", 1), ints("n", noise(3)), temp}, want: "ts |  | n, temp | 1"},
		"a count, then an id": {columns: []column{minutes("ts", 4), ints("n", noise(3)), ints("unit", modulo(4)), temp}, want: "ts | unit | n, temp | 4"},
		"a serial number":     {columns: []column{minutes("ts", 4), ints("seq", modulo(9999)), ints("unit", modulo(4)), temp}, want: "ts | unit | seq, temp | 4"},
		"two ids":             {columns: []column{minutes("ts", 6), ints("floor", modulo(2)), ints("unit", modulo(3)), temp}, want: "ts | floor, unit | temp | 6"},
		"no id explains it":   {columns: []column{minutes("ts", 8), ints("n", noise(2)), doubles("x", func(i int) float64 { return 1e3 * wave(i) })}, want: "ts |  | n, x | 1"},
		"a boolean key":       {columns: []column{minutes("ts", 2), bools("indoor", func(i int) bool { return i%2 == 0 }), temp}, want: "ts | indoor | temp | 2"},
		"a boolean flag":      {columns: []column{minutes("ts", 2), room, temp, bools("hot", func(i int) bool { return i > 99 })}, want: "ts | room | temp | 2"},
		"only a boolean":      {columns: []column{minutes("ts", 2), room, bools("open", func(i int) bool { return i > 99 })}, want: "ts | room | open | 2"},
		"only an id":          {columns: []column{minutes("ts", 4), ints("mote", modulo(4))}, want: "ts |  | mote | 1"},
		"named": {
			columns: []column{minutes("a", 1), minutes("b", 2), room, ints("n", modulo(5)), temp},
			choice:  Choice{Time: "B", Keys: []string{"n"}, Values: []string{"temp"}}, want: "b | n | temp | 5",
		},
		"named as no keys": {columns: []column{minutes("ts", 2), room, temp}, choice: Choice{Keys: []string{}}, want: "ts |  | temp | 1"},
	} {
		random = rand.New(rand.NewPCG(1, 2))
		c, err := rowsOf(t, 600, test.columns...).Chart(test.choice)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := outline(c); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestValuesShareAPanelOnlyAtOneScale(t *testing.T) {
	c := chartOf(t, 300, minutes("ts", 1), doubles("low", wave), doubles("high", func(i int) float64 { return wave(i) + 2 }))
	if len(c.panels) != 1 || !slices.Equal(c.legend, []string{"low", "high"}) {
		t.Errorf("got %s with the legend %v", outline(c), c.legend)
	}
}

func TestRefusedChoices(t *testing.T) {
	rows := rowsOf(t, 1, minutes("ts", 1), texts("room", func(int) string { return "lab" }), doubles("temp", wave))
	for want, choice := range map[string]Choice{
		"did you mean temp?":         {Values: []string{"tmp"}},
		"cannot draw room":           {Values: []string{"room"}},
		"temp is DOUBLE":             {Time: "temp"},
		"numbers that is not a key":  {Keys: []string{"temp"}},
		"result has no column floor": {Keys: []string{"floor"}},
	} {
		if _, err := rows.Chart(choice); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", choice, err, want)
		}
	}
	if err := (Choice{}).Check(rows.schema[1:]); err == nil || !strings.Contains(err.Error(), "needs a TIMESTAMP") {
		t.Errorf("without a time: %v", err)
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	clock := column{"ts", func(i int) batch.Value {
		if i == 0 {
			return batch.NullOf(batch.Timestamp)
		}
		return minutes("", 250).value(i)
	}}
	columns := []column{clock, ints("mote", modulo(250)), doubles("a", func(i int) float64 { return 1 / float64(i-1) })}
	for _, name := range []string{"b", "c", "d", "e"} {
		columns = append(columns, doubles(name, wave))
	}
	want := []string{
		"1 row without a time is not drawn", "only the first 200 of 250 keys are drawn",
		"1 infinite value is not drawn", "a chart has at most 4 panels; not drawn: e",
	}
	if got := chartOf(t, 1000, columns...).notes; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowsPastTheBoundAreRefused(t *testing.T) {
	rows := rowsOf(t, maxRows/4, minutes("ts", 1), ints("n", modulo(3)))
	quarter := rows.all.Clone()
	for range 3 {
		if err := rows.Add(quarter); err != nil {
			t.Fatal(err)
		}
	}
	_, drawing := rows.Chart(Choice{Time: "none"})
	if errors.Is(drawing, ErrTooLarge) || !errors.Is(rows.Add(quarter), ErrTooLarge) {
		t.Error("the bound is not at maxRows")
	}
	if _, err := rows.Chart(Choice{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("drew part of a result: %v", err)
	}
}

func TestRunsBreakAtGapsAndKeepSpikes(t *testing.T) {
	c := chartOf(t, 100_000, minutes("ts", 1), doubles("x", func(i int) float64 {
		switch {
		case i == 12_345:
			return 100
		case i > 50_000 && i < 60_000:
			return math.NaN()
		}
		return wave(i)
	}))
	p := c.panels[0]
	runs := p.lines[0].runs(c.axis, p.extent, 100)
	if len(runs) != 2 || len(runs[0])+len(runs[1]) > 4*101 {
		t.Fatalf("%d runs, the first of %d points", len(runs), len(runs[0]))
	}
	if !slices.ContainsFunc(runs[0], func(p point) bool { return p.y == 1 }) {
		t.Error("the spike is lost")
	}
}
