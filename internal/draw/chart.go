// Package draw turns a result into a time-series chart, as text for a terminal
// or as an SVG or PNG picture.
//
// Rows collects the result. Rows.Chart settles which column is the time, which
// are keys and which are values, and splits the rows into lines. The renderers
// share that Chart, its axes and the thinning of its lines to their resolution.
package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/literal"
)

const (
	maxRows   = 2_000_000
	maxBytes  = 256 << 20
	maxKeys   = 200
	maxPanels = 4
)

// ErrTooLarge refuses a result that is past the bound on what Rows keeps.
var ErrTooLarge = fmt.Errorf("a chart holds at most %d million rows and %d MiB; "+
	"aggregate first, as with [TUMBLING 1 MINUTE], or select fewer columns", maxRows/1_000_000, maxBytes>>20)

// Rows is a result that is kept to be drawn.
type Rows struct {
	schema batch.Schema
	zone   *time.Location
	all    *batch.Batch // nil once past the bound
}

// NewRows returns an empty result whose times are shown in zone.
func NewRows(schema batch.Schema, zone *time.Location) *Rows {
	return &Rows{schema: schema, zone: zone, all: batch.New(schema.Types())}
}

// Schema returns the result's columns.
func (r *Rows) Schema() batch.Schema { return r.schema }

// Add copies b. Past the bound it lets go of every row and returns ErrTooLarge,
// as Chart then does: a chart of some of the rows would pass for one of all.
func (r *Rows) Add(b *batch.Batch) error {
	if r.all != nil && r.all.N+b.Len() <= maxRows {
		if r.all.Append(b); r.all.Size() <= maxBytes {
			return nil
		}
	}
	r.all = nil
	return ErrTooLarge
}

// Chart is a stack of panels over one time axis.
type Chart struct {
	axis   timeAxis
	panels []panel
	// legend names the lines of every panel, and heading says what those names are.
	heading string
	legend  []string
	notes   []string // what is in the result and not in the chart
}

type panel struct {
	name   string
	lines  []line
	extent extent
}

// A line is in time order. NaN in ys breaks it.
type line struct {
	ts []int64
	ys []float64
}

// Chart lays the rows out as lines.
func (r *Rows) Chart(choice Choice) (*Chart, error) {
	if r.all == nil {
		return nil, ErrTooLarge
	}
	named, err := choice.resolve(r.schema)
	if err != nil {
		return nil, err
	}
	clock := r.timeColumn(named)
	order := timeOrder(r.all.Cols[clock])
	keys, values := r.roles(named, clock, order)

	c := &Chart{axis: timeAxis{zone: r.zone, name: r.name(clock) + " (" + r.zone.String() + ")"}}
	c.count(r.all.N-len(order), "row without a time is", "rows without a time are")
	groups := r.groupsBy(keys, order)
	if len(groups) > maxKeys {
		c.notes = append(c.notes, fmt.Sprintf("only the first %d of %d keys are drawn", maxKeys, len(groups)))
		groups = groups[:maxKeys]
	}
	infinite := 0
	for _, column := range values {
		p := panel{name: r.name(column), extent: noExtent()}
		if r.schema[column].Type == batch.Duration {
			p.name += " (s)"
		}
		for _, rows := range groups {
			infinite += p.add(r.all.Cols[clock], r.all.Cols[column], rows)
		}
		c.panels = append(c.panels, p)
	}
	c.count(infinite, "infinite value is", "infinite values are")
	if len(keys) > 0 {
		r.nameKeys(c, keys, groups)
	} else {
		c.sharePanel()
	}
	c.limitPanels()
	c.axis.span(c.panels[0].lines)
	return c, nil
}

func (r *Rows) name(column int) string { return glyph.Escape(r.schema[column].Name) }

// timeOrder lists the rows that have a time, by that time.
func timeOrder(clock *batch.Vector) []int32 {
	order := make([]int32, 0, clock.Len())
	for i := range clock.Len() {
		if !clock.IsNull(i) {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(clock.Ints[a], clock.Ints[b]), cmp.Compare(a, b))
	})
	return order
}

// groupsBy returns each key's rows, and the keys in rising order.
func (r *Rows) groupsBy(keys []int, order []int32) [][]int32 {
	split := r.partition(keys, order)
	groups := make([][]int32, split.count)
	for i, id := range split.ids {
		groups[id] = append(groups[id], order[i])
	}
	slices.SortFunc(groups, func(a, b []int32) int {
		for _, key := range keys {
			v := r.all.Cols[key]
			if c := batch.Compare(v, int(a[0]), v, int(b[0])); c != 0 {
				return c
			}
		}
		return 0
	})
	return groups
}

// add makes a line of the given rows, and counts the infinite values in it.
func (p *panel) add(clock, value *batch.Vector, rows []int32) (infinite int) {
	l := line{ts: batch.Gather(nil, clock.Ints, rows), ys: make([]float64, len(rows))}
	for i, row := range rows {
		y := math.NaN()
		switch {
		case value.IsNull(int(row)):
		case value.Type == batch.Duration:
			y = time.Duration(value.Ints[row]).Seconds()
		case value.Type != batch.Double:
			y = float64(value.Ints[row])
		case math.IsInf(value.Floats[row], 0):
			infinite++
		default:
			y = value.Floats[row]
		}
		if l.ys[i] = y; !math.IsNaN(y) {
			p.extent = p.extent.with(extent{y, y})
		}
	}
	p.lines = append(p.lines, l)
	return infinite
}

func (r *Rows) nameKeys(c *Chart, keys []int, groups [][]int32) {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = r.name(key)
	}
	c.heading = strings.Join(parts, ", ")
	for _, rows := range groups {
		for i, key := range keys {
			parts[i] = "NULL"
			if v := r.all.Cols[key]; !v.IsNull(int(rows[0])) {
				parts[i] = cmp.Or(glyph.Escape(string(literal.AppendText(nil, v, int(rows[0]), r.zone))), `""`)
			}
		}
		c.legend = append(c.legend, strings.Join(parts, ", "))
	}
}

// sharePanel draws values such as a minimum, a mean and a maximum on one scale,
// unless that would flatten any of them.
func (c *Chart) sharePanel() {
	shared := panel{extent: noExtent()}
	var names []string
	for _, p := range c.panels {
		shared.extent = shared.extent.with(p.extent)
		shared.lines = append(shared.lines, p.lines...)
		names = append(names, p.name)
	}
	flattened := func(p panel) bool { return p.extent.empty() || p.extent.half() < shared.extent.half()/8 }
	if len(c.panels) > 1 && !slices.ContainsFunc(c.panels, flattened) {
		c.panels, c.legend = []panel{shared}, names
	}
}

func (c *Chart) limitPanels() {
	if len(c.panels) <= maxPanels {
		return
	}
	var names []string
	for _, p := range c.panels[maxPanels:] {
		names = append(names, p.name)
	}
	c.notes = append(c.notes, fmt.Sprintf("a chart has at most %d panels; not drawn: %s", maxPanels, strings.Join(names, ", ")))
	c.panels = c.panels[:maxPanels]
}

func (c *Chart) count(n int, one, many string) {
	if n == 1 {
		many = one
	}
	if n > 0 {
		c.notes = append(c.notes, fmt.Sprintf("%d %s not drawn", n, many))
	}
}

// blank says why there is nothing to see, or is "" if there is something.
func (c *Chart) blank() string {
	if len(c.panels[0].lines) == 0 {
		return "no rows to draw"
	}
	if !slices.ContainsFunc(c.panels, func(p panel) bool { return !p.extent.empty() }) {
		return "no values to draw"
	}
	return ""
}
