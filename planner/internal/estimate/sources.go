package estimate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
)

const assumedTableRows = 10_000

// TimeBytes returns what the times of a clock with that period take on a link.
func TimeBytes(period int64) float64 {
	const now = 1_800_000_000e9
	return float64(network.TimeBytes(now + period%1e9))
}

func (e *Estimator) scan(n *algebra.Node, op *algebra.Scan, motes float64, each bool) *Estimate {
	name, options := op.Source.Name, op.Source.Options
	statistics, spread := e.facts.Statistics(name), options.Has("node_column") && motes > 0
	period, _ := literal.ParseDuration(options.Get("interval")) // checked when it was declared
	counted, running := e.facts.Counted(n.Subject())
	if !spread {
		motes = 1
	}
	out := &Estimate{TimeBytes: TimeBytes(period), regular: true}
	switch {
	case !n.Timed && statistics == nil:
		e.assume("%s is taken to have %d rows; ANALYZE counts them", name, assumedTableRows)
		out.Rate, out.Bursts = assumedTableRows/float64(Horizon), 1.0/Horizon
	case !n.Timed:
		out.Rate, out.Bursts = float64(statistics.Rows)/Horizon, 1.0/Horizon
	case statistics != nil && statistics.Rate() > 0:
		out.Bursts, out.TimeBytes = float64(statistics.Instants-1)/statistics.Seconds, statistics.TimeBytes
		if out.Rate = statistics.Rate(); spread {
			out.Rate *= motes / float64(max(1, len(statistics.Nodes)))
		}
	case period > 0:
		out.Rate, out.Bursts = motes*1e9/float64(period), 1e9/float64(period)
	case running:
		out.Rate, out.Bursts = counted, counted
	default:
		e.assume("%s is taken to give a row a second at each node; declare its interval, or run ANALYZE", name)
		out.Rate, out.Bursts = motes, 1
	}
	if each {
		out.Rate /= motes
	}
	out.Bursts, out.Cycles = min(out.Bursts, max(out.Rate, 1.0/Horizon)), out.Rate*sampling
	for _, f := range n.Schema {
		c := out.unknown(f.Type)
		if statistics != nil {
			if i := slices.IndexFunc(statistics.Columns, func(s meta.ColumnStatistics) bool { return s.Name == f.Name }); i >= 0 {
				c.statistics = &statistics.Columns[i]
				c.Bytes, c.distinct, c.overall = c.statistics.Bytes, c.statistics.Distinct, c.statistics.Distinct
			}
		}
		if c.node = spread && strings.EqualFold(f.Name, options.Get("node_column")); c.node {
			if c.distinct, c.overall = motes, motes; c.statistics == nil && f.Type == batch.Int && motes < 64 {
				c.Bytes = 1
			}
			if each {
				c.distinct = 1
			}
		}
		out.Columns = append(out.Columns, c)
	}
	return out
}

func values(op *algebra.Values) *Estimate {
	out := &Estimate{Rate: float64(len(op.Rows)) / Horizon, Bursts: 1.0 / Horizon, regular: true}
	for i := range op.Schema {
		seen, bytes := map[batch.Value]bool{}, 0.0
		for _, row := range op.Rows {
			seen[row[i].Value], bytes = true, bytes+out.compute(row[i]).Bytes
		}
		out.Columns = append(out.Columns, Column{Bytes: bytes / float64(max(1, len(op.Rows))), distinct: float64(len(seen)), overall: float64(len(seen))})
	}
	return out
}

// unknown describes a column of which only the type is known.
func (e *Estimate) unknown(t batch.Type) Column {
	switch t {
	case batch.Bool:
		return Column{Bytes: 1, distinct: 2, overall: 2}
	case batch.Int:
		return Column{Bytes: 2}
	case batch.Double:
		return Column{Bytes: 8}
	case batch.Timestamp:
		return Column{Bytes: max(e.TimeBytes, TimeBytes(0))}
	case batch.Duration:
		return Column{Bytes: 3}
	case batch.Text:
		return Column{Bytes: 9}
	}
	return Column{Bytes: 64}
}

func (e *Estimate) computed(exprs []*algebra.Expr) []Column {
	columns := make([]Column, len(exprs))
	for i, x := range exprs {
		columns[i] = e.compute(x)
	}
	return columns
}

func (e *Estimate) compute(x *algebra.Expr) Column {
	switch x.Op {
	case algebra.OpColumn:
		return e.Columns[x.Index]
	case algebra.OpConst:
		c, v := Column{distinct: 1, overall: 1}, batch.NewVector(x.Type)
		if x.Value.Valid {
			v.AppendValue(x.Value)
			c.Bytes = float64(network.ValueBytes(v, 0))
		}
		return c
	}
	c := e.unknown(x.Type)
	if c.distinct == 0 && len(x.Args) > 0 {
		// A function has no more values than its arguments have.
		c.distinct, c.overall = 1, 1
		for _, arg := range e.computed(x.Args) {
			c.distinct, c.overall = c.distinct*arg.distinct, c.overall*arg.overall
		}
	}
	return c
}

const assumedKeys = 10

// Keys returns how many values some expressions take together.
func (e *Estimate) Keys(exprs []*algebra.Expr) float64 {
	product := 1.0
	for _, c := range e.computed(exprs) {
		product *= cmp.Or(c.distinct, assumedKeys)
	}
	return product
}

// MostKeys is Keys with room to spare for NULL and for values not yet seen, where there can be such. Columns that it does not have count as 1.
func (e *Estimate) MostKeys(exprs []*algebra.Expr) float64 {
	product := 1.0
	for _, x := range exprs {
		if x.Reads(len(e.Columns), math.MaxInt) || !x.Varies() {
			continue
		} else if c := e.compute(x); c.node {
			product *= cmp.Or(c.distinct, assumedKeys)
		} else {
			product *= math.Ceil(1.25*cmp.Or(c.distinct, assumedKeys)) + 1
		}
	}
	return product
}

// keys is Keys, and notes what that assumes.
func (e *Estimator) keys(in *Estimate, exprs []*algebra.Expr) float64 {
	if slices.ContainsFunc(in.computed(exprs), func(c Column) bool { return c.distinct == 0 }) {
		e.assume("a key of which nothing is known is taken to have %d values; ANALYZE counts those of a column", assumedKeys)
	}
	return in.Keys(exprs)
}
