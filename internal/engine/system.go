package engine

import (
	"strings"
	"sync"

	"github.com/moteql/moteql/adapters"
	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A systemTable tells of the engine. Those that tell of definitions and of the language are the binder's.
type systemTable struct {
	name   string
	schema batch.Schema
	list   func(r *run, add func(...batch.Value))
}

var systemTables = []systemTable{
	{"system.errors", append(append(texts("stream", "file"), batch.Field{Name: "line", Type: batch.Int}), texts("column", "value", "cause", "action")...),
		func(r *run, add func(...batch.Value)) { r.engine.errors.list(add) }},
	{"system.options", texts("name", "statement", "description"),
		func(_ *run, add func(...batch.Value)) {
			for _, o := range adapters.SourceOptions() {
				add(text(o.Name), text("CREATE STREAM"), text(o.Doc))
			}
			for _, o := range adapters.CopyOptions() {
				add(text(o.Name), text("COPY"), text(o.Doc))
			}
		}},
	{"system.settings", texts("name", "value", "description"),
		func(r *run, add func(...batch.Value)) {
			for _, s := range settingTable {
				add(text(s.name), text(s.get(&r.settings)), text(s.doc))
			}
		}},
}

func texts(names ...string) (schema batch.Schema) {
	for _, name := range names {
		schema = append(schema, batch.Field{Name: name, Type: batch.Text})
	}
	return schema
}

// text is NULL for the empty string.
func text(s string) batch.Value { return batch.Value{Type: batch.Text, Valid: s != "", Bytes: s} }

func (t systemTable) definition() *catalog.Stream {
	s := &catalog.Stream{Kind: "table", Source: algebra.Source{Name: t.name}}
	for _, f := range t.schema {
		s.Columns = append(s.Columns, algebra.SourceColumn{Name: f.Name, Type: f.Type})
	}
	return s
}

func (t systemTable) rows(r *run) *batch.Batch {
	b := batch.New(t.schema.Types())
	t.list(r, func(row ...batch.Value) {
		for i, v := range row {
			b.Cols[i].AppendValue(v)
		}
		b.N++
	})
	return b
}

const (
	maxLoggedErrors = 100_000
	maxLoggedValue  = 1000 // bytes
)

// An errorLog keeps the latest bad rows and cells. One that is read again is kept once.
type errorLog struct {
	mu      sync.Mutex
	entries []loggedError // the oldest first
	known   map[loggedError]bool
}

type loggedError struct {
	algebra.Place
	stream, column, value, cause string
	skipped                      bool
}

func (l *errorLog) add(stream string, bad *algebra.BadRow, skipped bool) {
	value := strings.ToValidUTF8(strings.Clone(bad.Value[:min(len(bad.Value), maxLoggedValue)]), "\uFFFD")
	entry := loggedError{bad.Place, stream, bad.Column, value, bad.Cause, skipped}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil {
		l.known = map[loggedError]bool{}
	}
	if l.known[entry] {
		return
	}
	if l.entries, l.known[entry] = append(l.entries, entry), true; len(l.entries) > maxLoggedErrors {
		delete(l.known, l.entries[0])
		l.entries = l.entries[1:]
	}
}

func (l *errorLog) list(add func(...batch.Value)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		action := "null"
		if e.skipped {
			action = "skip"
		}
		add(text(e.stream), text(e.File), batch.IntOf(batch.Int, e.Line), text(e.column), text(e.value), text(e.cause), text(action))
	}
}
