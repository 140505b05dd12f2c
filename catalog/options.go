package catalog

import "slices"

// FixedOption reports whether an option of a live stream decides how its rows are stored or what
// they mean to a query, so that it cannot be altered.
func FixedOption(name string) bool {
	return slices.Contains([]string{"connector", "time", "retention", "node", "node_column", "unique", "unique_within"}, name)
}
