package meta

// Statistics is what ANALYZE found in a stream or table.
type Statistics struct {
	Stream string
	Rows   int64
	// Instants counts the event times, which span Seconds and take TimeBytes each on a link.
	Instants           int64
	Seconds, TimeBytes float64
	// Nodes has the rows of each value of the node_column.
	Nodes   map[string]int64 `json:",omitempty"`
	Columns []ColumnStatistics
}

// Rate returns the rows a second, or 0 if they have no two times. The last instant lasts as long as the others.
func (s *Statistics) Rate() float64 {
	if s.Instants < 2 {
		return 0
	}
	return float64(s.Rows) * float64(s.Instants-1) / float64(s.Instants) / s.Seconds
}

// ColumnStatistics describes a column's values. Shares are of all rows.
type ColumnStatistics struct {
	Name            string
	Nulls, Distinct float64
	Bytes           float64 // on a link, on average
	// Quantiles cuts the finite values of a number, time or duration into runs of equal length.
	Quantiles []float64 `json:",omitempty"`
	// Common has the share of the commonest values, as SQL writes them.
	Common map[string]float64 `json:",omitempty"`
}

// Facts is what has been measured of the data.
type Facts interface {
	// Statistics returns nil for a stream or table that has not been analysed.
	Statistics(stream string) *Statistics
	// Counted returns what a running query has measured at an operator of that
	// algebra.Node.Subject: the share of rows that a filter passed, or a scan's rows a second.
	Counted(subject string) (float64, bool)
}
