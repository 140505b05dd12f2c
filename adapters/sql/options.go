// Package sql is the sink that inserts rows into a table of PostgreSQL or SQLite.
//
// Values travel as parameters and names in quotes, so no user's text is read as SQL.
package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

// maxName is the length, in bytes, to which PostgreSQL silently cuts a name.
const maxName = 63

var serverOptions = slices.Concat([]connector.Option{
	{Name: "url", Doc: "A PostgreSQL database, as in 'postgres://host:5432/name'.", Check: isURL, Secret: true, Open: true},
}, connector.Login, connector.Certificates)

func init() {
	connector.Register(connector.Connector{Name: "sql", Sink: &connector.Sink{
		Doc: "Inserts rows into a table of PostgreSQL or SQLite, which it creates if need be.",
		Options: append([]connector.Option{
			{Name: "path", Doc: "An SQLite file.", Check: option.NotEmpty, Path: true},
			{Name: "table", Doc: "The table, or in PostgreSQL schema.table; by default the sink's name.", Check: option.NotEmpty},
			{Name: "timeout", Doc: "How long connecting, or a transaction, may take; by default 30s.", Check: option.Period},
		}, serverOptions...),
		Check: check,
		Open:  open,
	}})
}

func check(o algebra.Options, columns batch.Schema) error {
	if !o.Has("path") && !outgoing.Given(o, "url") {
		return &algebra.OptionError{Name: "connector", Message: "the connector sql needs a url for PostgreSQL, or a path for SQLite"}
	}
	for _, other := range serverOptions {
		if name := outgoing.Spelling(o, other.Name); name != "" && o.Has("path") {
			return &algebra.OptionError{Name: name, InName: true, Message: "the option " + name + " is for PostgreSQL, and path is for SQLite"}
		}
	}
	if parts := tableOf(o, "unnamed"); len(parts) > 2 || slices.Contains(parts, "") {
		return &algebra.OptionError{Name: "table", Message: "table must be a name, or schema.table"}
	}
	return checkNames(o, slices.Concat(tableOf(o, ""), columns.Names()))
}

func checkNames(o algebra.Options, names []string) error {
	for _, name := range names {
		if strings.Contains(name, "\x00") {
			return fmt.Errorf("the name %q has a NUL in it, which no database takes", name)
		} else if len(name) > maxName && !o.Has("path") {
			return fmt.Errorf("the name %q is longer than the %d bytes that PostgreSQL takes\nhint: give a shorter one, to a column with AS", name, maxName)
		}
	}
	return nil
}

// tableOf returns the parts of the table's name.
func tableOf(o algebra.Options, sink string) []string {
	switch {
	case !o.Has("table"):
		return []string{sink}
	case o.Has("path"):
		return []string{o.Get("table")}
	}
	return strings.Split(o.Get("table"), ".")
}
