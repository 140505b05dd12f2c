package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// The states of a named query.
const (
	defined  = "defined"
	running  = "running"
	finished = "finished"
	killed   = "killed"
	failed   = "failed"
)

// queries are those that exec has started.
type queries struct {
	// mu is held from before rows are stored until all running queries have taken
	// them, and guards each query. It is taken before Engine.mu.
	mu     sync.Mutex
	graph  exec.Graph
	live   []*query          // those in the graph, oldest first
	latest map[string]*query // by name in lower case
}

// A query is one run of exec.
type query struct {
	name  string
	state string
	rows  int64
	err   error
	// acknowledged says that status or kill has shown err.
	acknowledged bool

	cancel context.CancelCauseFunc // of one with finite input

	// The rest is for one with live input.
	session *Session
	inGraph *exec.Query
	reads   []string
	tables  []string // the finite sources, which were read at the start
	routes  []route
	outlet  outlet
	ended   bool // in the graph
	killing bool
}

// A route is a way by which a running query turns new rows of one stream into new rows of another.
type route struct{ from, to string }

// Push and End make a query an exec.Consumer.
func (q *query) Push(b *batch.Batch) error {
	q.rows += int64(b.N)
	return q.outlet.write(b)
}

func (q *query) End(cause error) { q.ended, q.err = true, cause }

func (q *query) failure() error { return fmt.Errorf("the query %s failed: %w", q.name, q.err) }

func (qs *queries) named(name string) *query { return qs.latest[strings.ToLower(name)] }

func (qs *queries) checkIdle(name string) error {
	if q := qs.named(name); q != nil && q.state == running {
		return fmt.Errorf("%s is running already\nhint: to start it anew, first run kill %s", q.name, q.name)
	}
	return nil
}

func (qs *queries) remember(q *query) {
	if qs.latest == nil {
		qs.latest = map[string]*query{}
	}
	qs.latest[strings.ToLower(q.name)] = q
}

// checkUnused refuses to drop or replace a stream that a running query needs.
func (qs *queries) checkUnused(name string) error {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	if q := qs.named(name); q != nil && q.state == running {
		return fmt.Errorf("cannot drop or replace %s while it runs\nhint: first run kill %s", q.name, q.name)
	}
	for _, q := range qs.live {
		if slices.ContainsFunc(q.reads, is) || slices.ContainsFunc(q.routes, func(r route) bool { return is(r.to) }) {
			return fmt.Errorf("cannot drop or replace %s: the running query %s uses it\nhint: first run kill %s", name, q.name, q.name)
		}
	}
	return nil
}

// forget is for a name that has a new meaning, or none.
func (qs *queries) forget(name string) { delete(qs.latest, strings.ToLower(name)) }

func (r *run) kill(c sql.Bound) error {
	qs := &r.engine.queries
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.named(c.Stream.Name)
	switch {
	case q == nil:
		return c.Locate(fmt.Errorf("%s is not running\nhint: exec %s starts it", c.Stream.Name, c.Stream.Name))
	case q.state == killed:
		return c.Locate(fmt.Errorf("%s is not running: it has been killed already", q.name))
	case q.state == running && q.cancel != nil:
		q.state = killed
		q.cancel(errKilled)
	case q.state == running:
		r.finish(q)
	}
	if q.state == failed {
		q.acknowledged = true
		return q.failure()
	}
	return nil
}

var errKilled = errors.New("the query was killed")

// finish ends a live query's input, and passes on what that brings out. The caller holds the lock.
func (r *run) finish(q *query) {
	q.killing = true
	q.inGraph.Finish()
	(&delivery{run: r}).complete()
}

// finishAll kills those of some live queries that still run, each after those
// that feed it, and returns their failures in doing so.
func (r *run) finishAll(some []*query) (err error) {
	qs := &r.engine.queries
	for {
		some = slices.DeleteFunc(slices.Clone(some), func(q *query) bool { return q.state != running })
		if len(some) == 0 {
			return err
		}
		next := some[0]
		for _, q := range some {
			if q.sink() != nil && slices.ContainsFunc(next.reads, func(read string) bool { return qs.leads(nil, q.sink().Name, read) }) {
				next = q
			}
		}
		if r.finish(next); next.err != nil {
			err = errors.Join(err, next.failure())
		}
	}
}

// sink returns the stream that gets the query's rows, or nil.
func (q *query) sink() *catalog.Stream {
	if into, ok := q.outlet.(*streamOutlet); ok {
		return into.insert.Stream
	}
	return nil
}

// leads reports whether new rows of one stream can come to be new rows of
// another, by the running queries' routes and some more.
func (qs *queries) leads(more []route, from, to string) bool {
	routes := slices.Clone(more)
	for _, q := range qs.live {
		routes = append(routes, q.routes...)
	}
	reached := []string{strings.ToLower(from)}
	for i := 0; i < len(reached); i++ {
		for _, r := range routes {
			if next := strings.ToLower(r.to); strings.EqualFold(r.from, reached[i]) && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return slices.Contains(reached, strings.ToLower(to))
}

var statusSchema = batch.Schema{
	{Name: "name", Type: batch.Text}, {Name: "state", Type: batch.Text},
	{Name: "rows_out", Type: batch.Int}, {Name: "late_rows", Type: batch.Int}, {Name: "shared_operators", Type: batch.Int},
	{Name: "error", Type: batch.Text},
}

func (qs *queries) status(name string) *batch.Batch {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.named(name)
	if q == nil {
		q = &query{name: name, state: defined}
	}
	count := func(n int64) batch.Value { return batch.IntOf(batch.Int, n) }
	late, shared, cause := count(0), count(0), ""
	if q.inGraph != nil {
		late, shared = count(q.inGraph.Late()), count(int64(q.inGraph.Shared()))
	} else if q.cancel != nil {
		late = batch.NullOf(batch.Int) // the statement's warnings tell of them
	}
	if q.err != nil {
		cause, _, _ = strings.Cut(q.err.Error(), "\n")
		q.acknowledged = true
	}
	b := batch.New(statusSchema.Types())
	for i, value := range []batch.Value{text(q.name), text(q.state), count(q.rows), late, shared, text(cause)} {
		b.Cols[i].AppendValue(value)
	}
	b.N = 1
	return b
}
