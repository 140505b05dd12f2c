package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/exec"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql"
	"github.com/moteql/moteql/storage"
)

func (qs *queries) standingNamed(name string) *standing {
	if i := slices.IndexFunc(qs.standing, func(q *standing) bool { return strings.EqualFold(q.Name, name) }); i >= 0 {
		return qs.standing[i]
	}
	return nil
}

// enlist puts a query in the place of any of its name, in the order in which they get each record.
func (qs *queries) enlist(q *standing) {
	qs.standing = slices.DeleteFunc(qs.standing, func(other *standing) bool { return strings.EqualFold(other.Name, q.Name) })
	i, _ := slices.BinarySearchFunc(qs.standing, q, func(a, b *standing) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
	})
	qs.standing = slices.Insert(qs.standing, i, q)
}

// Query makes a scope tell the binder of standing queries. It takes no lock of theirs, as some bind under that.
func (s *scope) Query(name string) (definition, zone string, ok bool) {
	name = strings.ToLower(name)
	q, ok := s.queries[name]
	if !ok && s.frozen == nil {
		if ok = json.Unmarshal(s.run.engine.store.Note(queryNotes+name), &q) == nil; ok {
			s.queries[name] = q
		}
	}
	return q.Text, q.Zone, ok
}

// loadQueries finds the standing queries of a database that has just been opened.
func (e *Engine) loadQueries() error {
	for _, name := range e.store.NoteNames(queryNotes) {
		q := &standing{}
		if err := json.Unmarshal(e.store.Note(queryNotes+name), &q.standingDefinition); err != nil {
			return fmt.Errorf("the definition of the query %s is damaged: %w", name, err)
		}
		q.err = q.readProgress(e.store)
		e.queries.enlist(q)
	}
	e.resumeQueries()
	return nil
}

// resumeQueries starts those that should run and do not. One that cannot is left as failed.
func (e *Engine) resumeQueries() {
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	d := &delivery{run: e.background()}
	d.resume(slices.DeleteFunc(slices.Clone(e.queries.standing), func(q *standing) bool { return q.State != running || q.runs() })...)
	d.complete()
}

// resume starts queries from their checkpoints. One reading of the log serves them all.
func (d *delivery) resume(some ...*standing) {
	e := d.run.engine
	earliest := e.queries.tail.Position()
	for _, q := range some {
		if err := q.restore(e); err != nil {
			q.halt(err)
		} else {
			earliest = min(earliest, q.position)
		}
	}
	tail := e.store.TailFrom(earliest + 1)
	defer tail.Close()
	d.catchUp(tail, some...)
	for _, q := range some {
		if q.runs() && len(q.files) > 0 {
			q.stale = true // they may have changed while it was away
		}
	}
}

// catchUp brings some queries as far as the others are.
func (d *delivery) catchUp(tail *storage.Tail, some ...*standing) {
	behind := func() bool {
		return tail.Position() < d.run.engine.queries.tail.Position() && slices.ContainsFunc(some, (*standing).runs)
	}
	for behind() {
		for i := 0; i < round && behind(); i++ {
			record, err := tail.Next()
			for _, q := range some {
				if q.runs() && err != nil {
					q.halt(err)
				} else if q.runs() && q.position < record.Position {
					d.hand(q, q.take(tail, record, func(exec.Late) {}))
				}
			}
		}
		for _, q := range some {
			d.saveIfDue(q)
		}
		_ = d.commit() // the queries have been told
	}
}

func (r *run) createQuery(c sql.Bound) error {
	e, qs := r.engine, &r.engine.queries
	if !exec.Live(c.Sink.Plan) {
		return c.Locate(errors.New("the query reads no stored stream, so it would never get a new row\nhint: to run it once, use INSERT … SELECT"))
	}
	if name := r.scope.fleeting(c.Sink.Plan); name != "" {
		return c.Locate(fmt.Errorf("cannot run %s: it reads %s, which is not stored\nhint: join a copy, made with CREATE TABLE … AS SELECT", c.Name, name))
	}
	// The stored text has whole paths. The plan must be of that text, as it will be after a restart.
	insert, err := sql.BindStanding(c.Text, r.settings.zone, r.scope)
	if err != nil {
		return err
	}
	tail, view := e.store.Tail()
	defer tail.Close()
	defer view.Close()
	p, err := r.newLivePlan(insert.Plan, func(err error) error { return c.Locate(fmt.Errorf("cannot run %s: %w", c.Name, err)) })
	if err != nil {
		return err
	}
	q := &standing{position: view.Position, standingDefinition: standingDefinition{
		Name: c.Name, Text: c.Text, Zone: r.settings.zone, Priority: c.Priority, State: running, MemoryLimit: r.settings.memoryLimit,
		Streams: r.scope.named, Queries: r.scope.queries, Files: p.inferredFiles(),
		Variables: map[string]batch.Type{}, Routes: p.routesTo(insert),
	}}
	for name, v := range p.variables {
		q.Variables[name] = v.Value.Type
	}
	admit := func() error {
		if qs.standingNamed(c.Name) != nil && !c.Replace {
			return c.Locate(fmt.Errorf("the query %s exists already\nhint: use CREATE OR REPLACE QUERY, or IF NOT EXISTS", c.Name))
		} else if err := e.checkDefined(q.Streams); err != nil {
			return c.Locate(err)
		} else if err := qs.checkRoutes(q.Name, q.Routes); err != nil {
			return c.Locate(err)
		}
		return nil
	}
	qs.mu.Lock()
	err = admit()
	qs.mu.Unlock()
	if err = cmp.Or(err, p.updateVariables()); err == nil {
		err = q.begin(p, insert)
	}
	// The history is read while others go on. Its rows commit with the definition, so a crash leaves both or neither.
	if err == nil && c.FromBeginning {
		err = p.feedHistory(q.graph, view, func() bool { return !q.ended })
	}
	if err = cmp.Or(err, q.err); err != nil {
		q.halt(err)
		return err
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	d := &delivery{run: r, creating: q}
	if err = admit(); err == nil {
		err = d.register(q)
	}
	if err != nil {
		q.halt(err)
		return err
	}
	d.catchUp(tail, q)
	d.complete()
	return nil
}

// fleeting names a source of a plan that could not be read again at a restart, or is "".
// That happens under the lock of the queries, which some system tables take.
func (s *scope) fleeting(plan *algebra.Node) string {
	for _, n := range plan.Operators() {
		if scan, ok := n.Op.(*algebra.Scan); ok && scan.Source.Options.Get("path") == "-" {
			return "standard input"
		} else if ok && s.rows[scan.Source.Name] != nil {
			return scan.Source.Name
		}
	}
	return ""
}

// inferredFiles returns the columns of the files that the plan names in FROM.
func (p *livePlan) inferredFiles() map[string][]algebra.SourceColumn {
	files := map[string][]algebra.SourceColumn{}
	for _, n := range p.plan.Operators() {
		if scan, ok := n.Op.(*algebra.Scan); ok && len(scan.Source.Options) == 1 {
			if path := scan.Source.Options.Get("path"); p.run.scope.inferred[path] != nil {
				files[path] = scan.Source.Columns
			}
		}
	}
	return files
}

// register commits a new query with its first checkpoint.
func (d *delivery) register(q *standing) error {
	e := d.run.engine
	d.complete()
	noteJSON(q.pending(), q.note(queryNotes), q.standingDefinition)
	if !q.ended {
		if err := q.save(q.txn); err != nil {
			return err
		}
	}
	if err := e.store.Commit(q.settle()); err != nil {
		return err
	}
	if q.runs() {
		q.run = q.run.detached()
	}
	e.queries.enlist(q)
	return nil
}

func (qs *queries) find(c sql.Bound) (*standing, error) {
	if q := qs.standingNamed(c.Name); q != nil {
		return q, nil
	}
	var names []string
	for _, q := range qs.standing {
		names = append(names, q.Name)
	}
	return nil, c.Locate(fmt.Errorf("unknown query %s\nhint: %s", c.Name, cmp.Or(suggest.Hint(c.Name, names), "CREATE QUERY starts one")))
}

// controlQuery carries out START, STOP and DROP QUERY.
func (r *run) controlQuery(c sql.Bound) error {
	e, d := r.engine, &delivery{run: r}
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	q, err := e.queries.find(c)
	if err != nil {
		return err
	}
	d.complete()
	defer d.complete()
	txn, next := e.store.Begin(), q.standingDefinition
	switch {
	case c.Verb == catalog.DropQuery:
		for _, prefix := range []string{queryNotes, progressNotes, checkpointNotes} {
			txn.Note(q.note(prefix), nil)
		}
		txn.Hold(q.note(queryNotes), 0)
	case q.State == finished:
		return c.Locate(fmt.Errorf("%s has given all its rows\nhint: to run it anew, use CREATE OR REPLACE QUERY", q.Name))
	case c.Verb == catalog.StartQuery:
		next.State = running
		noteJSON(txn, q.note(queryNotes), next)
	default:
		next.State, next.Late = stopped, q.lateRows()
		if noteJSON(txn, q.note(queryNotes), next); q.runs() {
			err = q.save(txn)
		}
	}
	if err == nil {
		err = e.store.Commit(txn)
	}
	if err != nil {
		return err
	}
	if q.standingDefinition = next; c.Verb != catalog.StartQuery {
		q.halt(nil)
	} else if d.creating = q; !q.runs() {
		d.resume(q)
	}
	if c.Verb == catalog.DropQuery {
		e.queries.standing = slices.DeleteFunc(e.queries.standing, func(other *standing) bool { return other == q })
	} else if q.err != nil {
		return failure(q.Name, q.err)
	}
	return nil
}

// checkpoint saves the state of the standing queries that the log has moved on from, and lets go of that log.
func (r *run) checkpoint(thorough bool) error {
	e, d := r.engine, &delivery{run: r}
	// Tidying first puts the checkpoints in a log file of their own, so that the older ones can go.
	err := e.store.Tidy(r.ctx, thorough)
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	d.complete()
	for _, q := range e.queries.standing {
		if q.runs() && q.behind {
			d.save(q)
		}
	}
	err = errors.Join(err, d.commit())
	d.complete()
	return err
}

var queriesTable = systemTable{"system.queries", columns("name, state, priority INT, rows_out INT, late_rows INT, error, definition"),
	func(r *run, add func(...batch.Value)) {
		qs := &r.engine.queries
		qs.mu.Lock()
		defer qs.mu.Unlock()
		for _, q := range qs.standing {
			add(text(q.Name), text(q.state()), integer(q.Priority), integer(q.Rows), integer(q.lateRows()), text(firstLine(q.err)), text(q.Text))
		}
		for _, name := range slices.Sorted(maps.Keys(qs.latest)) {
			q := qs.latest[name]
			add(text(q.name), text(q.state), integer(0), integer(q.rows), q.lateRows(), text(firstLine(q.err)), text("exec "+q.name))
		}
	}}

func firstLine(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
