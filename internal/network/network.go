// Package network describes the nodes and links that a query is spread over,
// finds routes between them, and says how many bytes rows take on a link.
package network

import "time"

// Base is the index of the node that takes the statement, and BaseName its name.
const (
	Base     = 0
	BaseName = "base"
)

// Type is a kind of node. It is all that the planner knows of the hardware.
type Type struct {
	Name string
	// Target is the language that its partial queries are written in.
	Target string
	// Mote says that such nodes are taken to sample a stream with a node_column, where no statistics tell.
	Mote bool
	// Operators and Functions list what it can run. Nil is everything.
	Operators, Functions []string

	Memory   float64 // bytes for operators' state; 0 is no limit
	Capacity float64 // cycles a second; 0 is no limit

	CycleJoules               float64
	SendJoules, ReceiveJoules float64 // for a byte
	IdleWatts                 float64
	Battery                   float64 // joules when full; 0 is mains power

	Payload, Header int     // bytes of a packet
	Bandwidth       float64 // bits a second, of the links that do not state their own

	Source string // of the figures
}

// Node is a mote, gateway or server, with its type's figures filled in where it has none of its own.
type Node struct {
	Name string
	Type *Type
	// Battery is the joules left. 0 is mains power.
	Battery          float64
	Memory, Capacity float64
	X, Y             float64
	Located          bool // X and Y are given

	// URL, unless "", is where it takes jobs. Bridge, unless "", is the address at which they reach this process.
	URL, Bridge string
	Parallelism int // 0 is the cluster's own
}

// Link carries packets one way, between the nodes of those indexes.
type Link struct {
	From, To  int
	Delivery  float64 // the chance that one transmission arrives, above 0
	Bandwidth float64 // bits a second, above 0
	Latency   time.Duration
}

// Network does not change once it is made. Nodes[Base] is the base, and the others follow by name.
type Network struct {
	Nodes []Node
	Links []Link
}
