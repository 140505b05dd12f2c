package meta

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// SchemaSource is what the binder knows of a database.
type SchemaSource interface {
	Stream(name string) (*Stream, bool)
	// Streams lists the definitions by name, with any system tables of the source's own.
	Streams() []*Stream
	// Query returns the statement that created a running query, and its time zone.
	Query(name string) (definition, zone string, ok bool)
	// Variable returns a variable's value, or with live what will follow it. It is nil if there is none.
	Variable(name string, live bool) *algebra.Expr
	// Presume gives a variable that has no value one for this statement, until it is set.
	Presume(name string, value batch.Value)
	// Inspect checks a source's options and, if its columns are to be inferred, sets them.
	Inspect(*algebra.Source) error
	// InspectSink checks a sink's options, and that they suit any columns that it has.
	InspectSink(*Stream) error
	// Path makes a path absolute, or refuses one that the statement may not reach.
	Path(string) (string, error)
	// Joined is true of a node that reads its own files. Pins reports whether operators' node= is to count in running them.
	Joined(node string) bool
	Pins() bool
	// NamesNode tells that a stream or operator of the statement is said to be at a node.
	NamesNode(what, node string)
	// Functions lists those that were registered from Go.
	Functions() []*algebra.Function
	// Types and Transformers list the definitions by name.
	Types() []*algebra.RowType
	Transformers() []*Transformer
	// Warn tells the user of something that is allowed, but probably not meant.
	Warn(message string)
	// Constant evaluates an expression that reads no row.
	Constant(*algebra.Expr) (batch.Value, error)
}
