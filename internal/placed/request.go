package placed

import (
	"errors"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/place"
)

// Request is all that placement depends on besides the plan.
type Request struct {
	Network *network.Network
	Facts   meta.Facts
	// Targets has the languages by name. A type whose own is not among them is judged by its lists alone.
	Targets map[string]Target

	Method            place.Method
	Objective         Objective
	Hops              int
	Budget            int64
	Heartbeat, Curfew time.Duration

	// Read returns the rows of an unoptimised plan, or the first so many.
	Read func(plan *algebra.Node, most int64) ([]*batch.Batch, error)
	// Survey has the nodes that a node_column names looked up in its rows, as a simulation needs.
	Survey bool
}

// Situation is what is known of a running cluster. Steps are numbered as parts are.
type Situation struct {
	Down []bool // by node of the network; nil for none
	// Previous has each step's node, or is nil at the first placement. Moving state
	// has its cost, except from a node that is down or is none of the network's.
	Previous []int
	// Pins are the scheduler's, by step. A source's node and the user's own pin come first.
	Pins map[int]int
	// State has the measured bytes of some steps' state, and Rows the rows that they put out in a second.
	State, Rows map[int]float64
}

// Part is a step of a deployed plan, and the node that is to run it.
type Part struct {
	// Plan has a Receive leaf for each of Inputs. That of a source is the whole plan that gives its rows in order.
	Plan   *algebra.Node
	Source bool
	Inputs []int // earlier parts, each once
	Node   int
	// Pinned says that the node was not chosen: the part is a source, has a pin that holds, or cannot leave the base.
	Pinned bool
	Label  string
}

// ErrTooBig is in the error for operators that need more memory or capacity than there is where they may run.
var ErrTooBig = errors.New("too big for the node")
