// Package target writes the partial queries of a placed plan in the languages of their nodes.
package target

import (
	"github.com/moteql/moteql/adapters/target/internal/borealis"
	"github.com/moteql/moteql/adapters/target/internal/cql"
	"github.com/moteql/moteql/adapters/target/internal/tinysql"
	"github.com/moteql/moteql/internal/placed"
)

// Languages has each by the name that a node type gives as its target.
func Languages() map[string]placed.Target {
	return map[string]placed.Target{
		"borealis": borealis.Target{},
		"stream":   cql.Target{},
		"tinydb":   tinysql.Target{},
	}
}
