// Package estimate predicts the rows, bytes, work and state of a plan's operators.
package estimate

import (
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/meta"
)

// Estimate is what one instance of an operator is expected to do.
type Estimate struct {
	// Rate is the rows put out in a second. The rows of a table, which come once, are spread over Horizon.
	Rate float64
	// Bursts is how many times a second it puts out any. The rows of one burst share a message.
	Bursts float64
	// TimeBytes is what network.TimeBytes gives for a row's event time.
	TimeBytes float64
	Columns   []Column
	// Cycles is the work in a second, on an 8-bit processor without floating point.
	Cycles float64
	// Recount is the cycles that a mote needs besides, as it merges all of a window's panes at each firing.
	Recount float64
	// State is the most bytes held. It is +Inf if they grow without bound.
	State float64
	// PerGroup and PerHeld are the bytes of State for each group of a firing, and for each row in the window.
	PerGroup, PerHeld float64

	// regular says that rows come like clockwork, and not by chance.
	regular bool
	// senders is how many give the rows of a burst, where several streams have come together.
	senders float64
	relation
}

// Column is what is known of a column's values.
type Column struct {
	Bytes float64 // on a link, on average
	// distinct counts the values that this instance sees, and overall those of all instances. They are 0 if unknown.
	distinct, overall float64
	node              bool    // it names the node that sampled the row
	rows              float64 // behind a partial state
	statistics        *meta.ColumnStatistics
}

// Horizon is the seconds over which a cost that is paid once is spread.
const Horizon = 24 * 3600

var unbounded = math.Inf(1)

// Estimator remembers what it has had to assume.
type Estimator struct {
	facts       meta.Facts
	assumptions []string
}

// New returns an estimator.
func New(facts meta.Facts) *Estimator { return &Estimator{facts: facts} }

// Assumptions lists what the estimates so far rest on that was neither declared nor measured.
func (e *Estimator) Assumptions() []string { return e.assumptions }

func (e *Estimator) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.assumptions, text) {
		e.assumptions = append(e.assumptions, text)
	}
}

// Of estimates an operator from its inputs. Where a scan's stream has a node_column, motes
// says how many nodes sample it, and each that the scan gives the rows of one average node.
// With no motes it is a column like any other.
func (e *Estimator) Of(n *algebra.Node, inputs []*Estimate, motes int, each bool) *Estimate {
	switch op := n.Op.(type) {
	case *algebra.Scan:
		return e.scan(n, op, float64(motes), each)
	case *algebra.Values:
		return values(op)
	}
	in, out := inputs[0], *inputs[0]
	out.State, out.PerGroup, out.PerHeld, out.Cycles, out.Recount, out.Columns = 0, 0, 0, 0, 0, slices.Clone(in.Columns)
	for _, input := range inputs {
		out.Cycles += input.Rate * cyclesPerRow(n.Op)
	}
	for _, f := range n.Schema[min(len(n.Schema), len(in.Columns)):] {
		out.Columns = append(out.Columns, in.unknown(f.Type))
	}
	switch op := n.Op.(type) {
	case *algebra.Project:
		out.Columns = in.computed(algebra.Exprs(op.Columns))
	case *algebra.Filter:
		if !out.shard(op.Cond) {
			out.scale(e.selectivity(n, op.Cond, in))
		}
	case *algebra.Window:
		e.window(op, n.Input(), &out)
	case *algebra.Aggregate:
		e.aggregate(n, op, in, &out)
	case *algebra.Report:
		out.report(op, in)
	case *algebra.Join:
		e.join(op, in, inputs[1], &out)
	case *algebra.Union:
		all := Together(inputs, slices.Repeat([]float64{1}, len(inputs)))
		all.Cycles, all.State = out.Cycles, in.rowBytes()*float64(len(inputs))
		return all
	case *algebra.Transform:
		e.transform(n, op, inputs, &out)
	case *algebra.Merge:
		out.Columns = nil
		for _, input := range inputs {
			out.Columns, out.State, out.Bursts = append(out.Columns, input.Columns...), out.State+input.rowBytes(), min(out.Bursts, input.Bursts)
		}
		out.Rate = out.Bursts
	default:
		e.ofRows(n, in, &out)
	}
	return &out
}

// Together estimates the rows of several senders of one schema as one stream: counts[i] of them are like parts[i].
func Together(parts []*Estimate, counts []float64) *Estimate {
	all := &Estimate{Columns: slices.Clone(parts[0].Columns), regular: true, relation: parts[0].relation}
	all.held, all.seen = 0, 0
	for c := range all.Columns {
		all.Columns[c].Bytes, all.Columns[c].distinct, all.Columns[c].rows = 0, 0, 0
	}
	for i, part := range parts {
		all.Rate, all.held, all.seen = all.Rate+counts[i]*part.Rate, all.held+counts[i]*part.held, all.seen+counts[i]*part.seen
		all.senders += counts[i] * max(1, part.senders)
		all.TimeBytes, all.regular = max(all.TimeBytes, part.TimeBytes), all.regular && part.regular
	}
	for i, part := range parts {
		// Senders that sample together fire together.
		if part.regular {
			all.Bursts = max(all.Bursts, part.Bursts)
		} else {
			all.Bursts += counts[i] * part.Bursts
		}
		share := counts[i] * part.Rate / max(all.Rate, math.SmallestNonzeroFloat64)
		for c, column := range part.Columns {
			sum := &all.Columns[c]
			sum.Bytes, sum.rows, sum.overall = sum.Bytes+share*column.Bytes, sum.rows+share*column.rows, max(sum.overall, column.overall)
			if sum.distinct += counts[i] * column.distinct; !column.node || sum.overall > 0 {
				sum.distinct = min(sum.distinct, sum.overall)
			}
		}
	}
	return all
}

// Regular reports whether rows come like clockwork, and not by chance.
func (e *Estimate) Regular() bool { return e.regular }

// Usual returns the estimate with the bytes that most rows have, where it has those of the average one.
func (e *Estimate) Usual() *Estimate {
	usual := *e
	usual.Columns = slices.Clone(e.Columns)
	for i, c := range e.Columns {
		if c.statistics != nil && c.statistics.Nulls < 0.5 {
			usual.Columns[i].Bytes = math.Round(c.Bytes / (1 - c.statistics.Nulls))
		}
	}
	return &usual
}

// scale keeps so many rows for each one.
func (e *Estimate) scale(share float64) {
	if share < 1 && e.Bursts > 0 {
		e.Bursts, e.regular = e.Bursts*(1-math.Pow(1-share, max(1, e.Rate/e.Bursts))), false
	}
	if e.Rate, e.seen = e.Rate*share, e.seen*share; share > 0 || e.held < unbounded {
		e.held *= share
	}
}

// SetRate puts a measured rate in the place of the expected one.
func (e *Estimate) SetRate(rate float64) {
	if e.Rate > 0 {
		e.scale(rate / e.Rate)
	} else {
		e.Bursts = rate
	}
	e.Rate = rate
}

// thin keeps every n-th row.
func (e *Estimate) thin(n float64) { e.Rate, e.Bursts = e.Rate/n, e.Bursts/n }

// rowBytes is what a row takes in a node's memory.
func (e *Estimate) rowBytes() float64 {
	size := 8.0
	for _, c := range e.Columns {
		size += max(4, c.Bytes)
	}
	return size
}

// rows returns how many there are in a table.
func (e *Estimate) rows() float64 { return e.Rate * Horizon }
