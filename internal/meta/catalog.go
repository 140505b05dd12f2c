// Package meta has the records of the catalog, the commands that statements are bound to, and the interface of
// the catalog itself. They stand here, and not in package catalog, so that they may change between releases.
package meta

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
)

// Catalog is safe for concurrent use.
type Catalog interface {
	Statistics() Shelf[Statistics]  // by stream
	Deployments() Shelf[Deployment] // by query
	Types() Shelf[algebra.RowType]
	Transformers() Shelf[Transformer]
	Modules() Shelf[Module] // by hash

	// Close gives up the directory. Calling it again does nothing.
	Close() error
	// Stream finds a definition by name, in any letter case.
	Stream(name string) (*Stream, bool)
	// Streams lists the definitions by name.
	Streams() []*Stream
	// Put adds or replaces a definition, which is on disk when Put returns.
	Put(s *Stream) error
	// Delete removes a definition, if there is one.
	Delete(name string) error
	// Backup makes a database in a new or empty directory, with a copy of the catalog and what fill adds.
	// The directory counts as a database only once all is there, and is left empty on an error.
	Backup(dir string, fill func() error) (err error)
	// ChangeNetwork applies all of the definitions or, with an error, none. It returns how many
	// changed something, or with an error the index of the one at fault, or -1.
	ChangeNetwork(definitions []network.Definition, conflict network.Conflict) (int, error)
	// Network returns the nodes and links as they are now.
	Network() *network.Network
	// NodeTypes lists the built-in types, then the user's.
	NodeTypes() []network.Type
}

// Shelf holds records of one kind by name, in any letter case. They must not change once they are on it.
type Shelf[T any] interface {
	// Get returns nil if there is no such record.
	Get(name string) *T
	// All lists the records by name.
	All() (all []*T)
	// Put adds or replaces a record, or with nil removes it. The change is on disk when Put returns.
	Put(name string, value *T) error
}
