package catalog

// Statistics is what ANALYZE found in a stream or table.
type Statistics struct {
	Rows int64
	// Nodes has the rows of each value of the node_column.
	Nodes map[string]int64 `json:",omitempty"`
}

// Facts is what has been measured of the data.
type Facts interface {
	// Statistics returns nil for a stream or table that has not been analysed.
	Statistics(stream string) *Statistics
}
