// Package target writes the partial queries of a placed plan in the languages of their nodes.
package target

import (
	"github.com/moteql/moteql/adapters/target/internal/borealis"
	"github.com/moteql/moteql/adapters/target/internal/c"
	"github.com/moteql/moteql/adapters/target/internal/cql"
	"github.com/moteql/moteql/adapters/target/internal/flink"
	"github.com/moteql/moteql/adapters/target/internal/nesc"
	"github.com/moteql/moteql/adapters/target/internal/own"
	"github.com/moteql/moteql/adapters/target/internal/tinysql"
	"github.com/moteql/moteql/internal/placed"
)

// Languages has each by the name that a node type gives as its target. They are for one goroutine.
func Languages() map[string]placed.Target {
	motes := &c.Target{}
	return map[string]placed.Target{
		"borealis": borealis.Target{},
		"c":        motes,
		"moteql":   own.Target{Motes: motes},
		"nesc":     nesc.Target{Target: motes},
		"stream":   cql.Target{},
		"tinydb":   tinysql.Target{},
		"flink":    flink.Target{},
	}
}
