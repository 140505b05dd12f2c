// Package placed is a plan that has been spread over a network: what the
// planner gives, and what the simulator and the pictures take.
package placed

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
)

// Plan does not change once it is made.
type Plan struct {
	Router *network.Router
	// Steps come each after those that it reads. The last runs at the base, and gives the result.
	Steps []*Step
	Flows []Flow
	// Predicted is what each node is expected to do in a second.
	Predicted []Use
	// Memory bounds the bytes of RAM that the variables of each node with Firmware take. It is 0 for the others.
	Memory []float64
	Curfew time.Duration
	// Notes say how the plan was found, how it compares with forwarding, and what was assumed.
	Notes []string
	// Warnings tell of nodes that were left out, and of a link that cannot carry its part.
	Warnings []string
}

// Step is the least piece of a plan that moves as one: a source, an operator on
// rows, or all from some windows up to their report. The steps on one node are its partial query.
type Step struct {
	// Plan has a Receive leaf for each of the step's inputs, and may have Values leaves. In a source it is nil.
	Plan   *algebra.Node
	Source *Source
	// Nodes lists, in rising order, where it runs: on each with its own state.
	Nodes []int
	// Each says that the step runs beside a stream's sensors, or merges their partial
	// states on the way. Otherwise it has one node, and can move to another with its state.
	Each bool
	// Merges says that it merges partial states, and so may have flows between its own instances.
	Merges bool
	// Hosts says that an instance may also take the rows of motes that cannot run the step, and so may be on a node that samples nothing.
	Hosts bool

	// Layout is how its rows travel.
	Layout network.Layout
	// Order lists the columns that order rows of one event time, where several instances
	// send to one: ascending, with NULLs last, as a firing orders its groups.
	// Where that leaves a tie, the sender with the lower node comes first.
	Order []int
	// Beat, unless nil, is a TUMBLING window. Once the watermark has passed one of its ends, it is sent on
	// to other nodes even with no row to carry it. The end of the stream is always sent.
	Beat *algebra.Window

	// Cycles is the work for each row that comes in, or that a source samples.
	Cycles float64
	// Work is the stated time of one firing, by which it delays what it puts out.
	Work time.Duration
	// State is the bytes that an instance is expected to hold.
	State   float64
	Holding Holding
	// Inflows has, for each of its nodes with Firmware, what that reserves its room for.
	Inflows map[int][]Inflow
	// Operators describes the step's operators, each after its inputs.
	Operators []Operator
}

// Holding says how an instance's state follows from the rows that it really has. Where all is 0, they do not tell.
type Holding struct {
	// PerKey is the bytes for each value that the input's columns Keys have ever had.
	PerKey float64
	Keys   []int
	// PerRow is the bytes for each row that came in during the last Span of event time.
	PerRow float64
	Span   int64
	// PerResult is the bytes for each row of one firing.
	PerResult float64
}

// Source is where a step's rows come from.
type Source struct {
	Name string
	// Log gives all of the rows in one process, in event-time order if they have one.
	Log *algebra.Node
	// ByNode says that the last column of Log is TEXT and names each row's node. It is no column of the step.
	ByNode bool
	// NodeColumn is the step's column that names the node, or -1. Period is the declared one, or 0.
	NodeColumn int
	Period     int64
}

// Origin names the column that a source has last if it is ByNode. It numbers a log's rows in the order in which one process sees them.
const Origin = "origin"

// Operator is a row of EXPLAIN PLACEMENT. The figures are totals over the step's nodes.
type Operator struct {
	ID                int
	Name, Details     string
	Inputs            []int   // IDs
	Rows, Bytes, Cost float64 // a second
}

// Instance is a step on one of its nodes.
type Instance struct{ Step, Node int }

// Flow carries an instance's rows to an input of another.
// Flows from one instance to several on one node share their packets.
type Flow struct {
	From, To Instance
	Input    int
	// Root is the node whose routes it follows: its receiver's, or for partial states that where they all meet.
	Root int
	// Prompt says that no curfew holds its rows, which are partial states for a mote that has no room to wait for them.
	Prompt bool
}

// Route yields the links that the flow takes.
func (f Flow) Route(r *network.Router) iter.Seq[*network.Link] {
	return func(yield func(*network.Link) bool) {
		if f.From.Node == f.To.Node {
			return
		}
		for link := range r.To(f.Root).Route(f.From.Node) {
			if !yield(link) || link.To == f.To.Node {
				return
			}
		}
	}
}

// Use is what a node does. Transmissions and Bytes are those that it sends, with headers, repeats and relaying.
type Use struct {
	Transmissions, Bytes               float64
	RadioJoules, CPUJoules, IdleJoules float64
}

// Joules returns all the energy used.
func (u Use) Joules() float64 { return u.RadioJoules + u.CPUJoules + u.IdleJoules }

// Total adds up what all nodes do.
func Total(uses []Use) (sum Use) {
	for _, u := range uses {
		sum = Use{sum.Transmissions + u.Transmissions, sum.Bytes + u.Bytes, sum.RadioJoules + u.RadioJoules, sum.CPUJoules + u.CPUJoules, sum.IdleJoules + u.IdleJoules}
	}
	return sum
}

// Schema returns the columns of the step's rows.
func (s *Step) Schema() batch.Schema {
	if s.Source != nil {
		return s.Source.Log.Schema[:len(s.Layout.Columns)]
	}
	return s.Plan.Schema
}

// Where names the nodes of a step, or counts them if they are many.
func (p *Plan) Where(s *Step) string {
	const listed = 4
	var names []string
	for _, node := range s.Nodes[:min(len(s.Nodes), listed)] {
		names = append(names, p.Router.Nodes[node].Name)
	}
	switch {
	case len(s.Nodes) <= listed:
		return strings.Join(names, " ")
	case s.Merges:
		return fmt.Sprint(len(s.Nodes), " junctions")
	}
	return fmt.Sprint(len(s.Nodes), " motes")
}
