// Package estimate predicts the rows, bytes, work and state of a plan's operators.
package estimate

import (
	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/algebra"
)

// Estimate is what one instance of an operator is expected to do.
type Estimate struct {
	// Rate is the rows put out in a second. The rows of a table, which come once, are spread over Horizon.
	Rate float64
	// Bursts is how many times a second it puts out any. The rows of one burst share a message.
	Bursts float64
	// Rows is how many a table has.
	Rows float64
	// TimeBytes is what network.TimeBytes gives for a row's event time.
	TimeBytes float64
	Columns   []Column
	// Cycles is the work in a second, on an 8-bit processor without floating point.
	Cycles float64
	// State is the most bytes held. It is +Inf if they grow without bound.
	State float64
}

// Column is what is known of a column's values.
type Column struct {
	Bytes    float64 // on a link, on average: see network.ValueBytes
	Distinct float64 // +Inf if nothing bounds it
}

// Horizon is the seconds over which a cost that is paid once is spread.
const Horizon = 24 * 3600

// Estimator remembers its estimates.
type Estimator struct{}

// New returns an estimator.
func New(facts catalog.Facts) *Estimator { return &Estimator{} }

// Of estimates an operator from its inputs. Where the rows come from a stream with a node_column,
// motes says how many nodes sample it, and each says that the operator sees the rows of one average node alone.
func (e *Estimator) Of(n *algebra.Node, inputs []*Estimate, motes int, each bool) *Estimate {
	return &Estimate{Columns: make([]Column, len(n.Schema))}
}

// Together estimates the rows of several senders of one schema, taken as one stream: counts[i] are like parts[i].
func Together(parts []*Estimate, counts []float64) *Estimate { return parts[0] }

// Assumptions lists, in a sentence each, what the estimates so far rest on that was neither declared nor measured.
func (e *Estimator) Assumptions() []string { return nil }
