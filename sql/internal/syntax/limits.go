package syntax

// The parser checks these to refuse early, and the binder because * and nesting add to them.
const (
	MaxColumns = 32_768 // of a select list
	MaxWith    = 5_000  // entries of WITH
)
