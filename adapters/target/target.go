// Package target writes the partial queries of a placed plan in the languages of their nodes.
package target

import (
	"github.com/moteql/moteql/adapters/target/internal/flink"
	"github.com/moteql/moteql/internal/placed"
)

// Languages has each by the name that a node type gives as its target.
func Languages() map[string]placed.Target {
	return map[string]placed.Target{
		"flink": flink.Target{},
	}
}
