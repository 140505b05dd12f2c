package meta

// Deployment is the latest placement of a query, as the system tables show it.
type Deployment struct {
	Query    string
	Partials []PartialQuery
	Streams  []PartialStream
	// Columns lists those of each operator that sends a stream.
	Columns map[int]string
}

// PartialQuery is all that each of some nodes runs of a query.
type PartialQuery struct {
	Nodes  []string
	Target string
	// Operators has their numbers in EXPLAIN PLACEMENT, and Plan spells them out.
	Operators, Plan string
}

// PartialStream is the rows that an operator on one node sends to another node.
type PartialStream struct {
	Operator         int
	Sender, Receiver string
	Hops             int
}
