// Package connector is the contract between the engine and the packages that reach
// brokers, devices and servers. Each of those registers itself when it is imported.
//
// A connector moves bytes. The engine decodes them, keeps time, stores rows, queues
// what is to be sent, and tries again with backoff after any error.
package connector

import (
	"maps"
	"slices"
	"sync"
)

// MaxMessage is the most bytes that a message or a request's body may have.
const MaxMessage = 16 << 20

// Connector is what the option connector names. Either of its sides may be nil.
type Connector struct {
	Name   string
	Source *Source
	Sink   *Sink
}

// Option is a setting of one connector.
type Option struct {
	Name, Doc string
	// Check, unless nil, refuses a value by saying what it must be.
	Check          func(value string) error
	List, Required bool
	// Path says that the value names a file. It is made absolute, and a statement from the network is held to --files.
	Path bool
	// Secret adds the options Name_env and Name_file, which say where the value is.
	// It may stand in the statement itself only if Open is set too, and then not as a URL with a password.
	Secret, Open bool
}

var (
	lock       sync.RWMutex
	connectors = map[string]Connector{}
)

// Register is for a package's init function.
func Register(c Connector) {
	lock.Lock()
	defer lock.Unlock()
	connectors[c.Name] = c
}

// Named finds a registered connector.
func Named(name string) (Connector, bool) {
	lock.RLock()
	defer lock.RUnlock()
	c, ok := connectors[name]
	return c, ok
}

// All lists the registered connectors by name.
func All() (all []Connector) {
	lock.RLock()
	defer lock.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(connectors)) {
		all = append(all, connectors[name])
	}
	return all
}
