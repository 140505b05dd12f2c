package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/meta"
)

// checkColumns refuses a sink that takes only one set of columns, if the queries that write to it differ in theirs.
// A query that is about to start stands in for any of its name; with "" there is none. The caller holds the lock of the queries.
func (e *Engine) checkColumns(sink *meta.Stream, starting string) error {
	if c, _ := connector.Named(sink.Options.Get("connector")); sink.Kind != "sink" || c.Sink == nil || c.Sink.Uniform == nil || !c.Sink.Uniform(sink.Options) {
		return nil
	}
	writers := e.writersTo(sink.Name)
	first, columns := starting, sink.Schema().Names()
	for _, name := range slices.Sorted(maps.Keys(writers)) {
		if first == "" {
			first, columns = name, writers[name]
		} else if !strings.EqualFold(name, starting) && !slices.Equal(writers[name], columns) {
			return fmt.Errorf("the sink %s has one header for all rows, but %s gives it (%s) and %s gives it (%s)\nhint: give the columns the same names, use a sink for each query, or write jsonl",
				sink.Name, name, strings.Join(writers[name], ", "), first, strings.Join(columns, ", "))
		}
	}
	return nil
}

// writersTo returns the names of the columns of each query that may yet give a sink rows.
func (e *Engine) writersTo(sink string) map[string][]string {
	writers := map[string][]string{}
	note := func(query string, insert *meta.Command) {
		if insert != nil && insert.Verb == meta.Insert && strings.EqualFold(insert.Stream.Name, sink) {
			writers[query] = insert.Stream.Schema().Names()
		}
	}
	for _, q := range e.queries.standing {
		insert := q.insert
		if q.State == finished || q.Outbox == 0 {
			continue
		} else if insert == nil {
			insert, _ = q.bind(e.background()) // one that cannot be bound gives no rows
		}
		note(q.Name, insert)
	}
	for _, q := range e.queries.live {
		note(q.name, q.sink)
	}
	return writers
}
