package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/suggest"
)

func (qs *queries) standingNamed(name string) *standing { return qs.byName[strings.ToLower(name)] }

// byPriority is the order in which queries' rows for a record are stored.
func byPriority(a, b *standing) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
}

// enlist puts a query in the place of any of its name.
func (qs *queries) enlist(q *standing) {
	if qs.delist(q.Name); qs.byName == nil {
		qs.byName, qs.routes = map[string]*standing{}, map[route]int{}
	}
	i, _ := slices.BinarySearchFunc(qs.standing, q, byPriority)
	qs.standing, qs.byName[strings.ToLower(q.Name)] = slices.Insert(qs.standing, i, q), q
	for _, way := range q.Routes {
		qs.routes[way]++
	}
}

func (qs *queries) delist(name string) {
	q := qs.standingNamed(name)
	if q == nil {
		return
	}
	qs.standing = slices.DeleteFunc(qs.standing, func(other *standing) bool { return other == q })
	delete(qs.byName, strings.ToLower(name))
	for _, way := range q.Routes {
		if qs.routes[way]--; qs.routes[way] == 0 {
			delete(qs.routes, way)
		}
	}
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
	earliest, restored := e.queries.tail.Position(), packing{at: map[packPlace]*pack{}}
	for _, q := range some {
		if err := q.restore(e); err != nil {
			q.halt(err)
		} else if err := q.submit(e.failing(q.livePlan)); err != nil {
			q.halt(err)
		} else {
			earliest = min(earliest, q.pack.position)
			restored.add(q.pack)
		}
	}
	tail := e.store.TailFrom(earliest + 1)
	defer tail.Close()
	d.catchUp(tail, restored.packs...)
	for _, q := range some {
		if q.runs() && len(q.files) > 0 {
			q.stale = true // they may have changed while it was away
		}
	}
}

// catchUp brings some packs as far as the others are, and puts them among those.
// Each waits until the log has been read up to its own place, so a record costs nothing for those that are past it.
func (d *delivery) catchUp(tail durable.Tail, waiting ...*pack) {
	qs, packs := &d.run.engine.queries, []*pack(nil)
	slices.SortStableFunc(waiting, func(a, b *pack) int { return cmp.Compare(a.position, b.position) })
	behind := func() bool {
		for ; len(waiting) > 0 && waiting[0].position <= tail.Position(); waiting = waiting[1:] {
			packs = append(packs, waiting[0])
		}
		packs = merged(packs)
		return tail.Position() < qs.tail.Position() && len(packs)+len(waiting) > 0
	}
	for behind() {
		for i := 0; i < round && behind(); i++ {
			record, err := tail.Next()
			if err != nil {
				haltAll(slices.Concat(packs, waiting), err)
				waiting = nil
				break
			}
			d.give(packs, record, func(dataflow.Late) {}, func() {})
		}
		d.saveIfDue(packs)
		_ = d.commit() // the queries have been told
	}
	qs.packs = merged(slices.Concat(qs.packs, packs, waiting))
}

func (qs *queries) find(c meta.Bound) (*standing, error) {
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
func (r *run) controlQuery(c meta.Bound) error {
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
	d.unshares = e.store.Note(q.note(sharesNotes)) != nil
	switch {
	case c.Verb == meta.DropQuery:
		for _, prefix := range []string{queryNotes, progressNotes, checkpointNotes, sharesNotes} {
			txn.Note(q.note(prefix), nil)
		}
		txn.Hold(q.note(queryNotes), 0)
	case q.State == finished:
		return c.Locate(fmt.Errorf("%s has given all its rows\nhint: to run it anew, use CREATE OR REPLACE QUERY", q.Name))
	case c.Verb == meta.StartQuery:
		next.State = running
		noteJSON(txn, q.note(queryNotes), next)
	default:
		next.State, next.Late = stopped, q.lateRows()
		if noteJSON(txn, q.note(queryNotes), next); q.runs() {
			err = q.save(txn, nil)
		}
	}
	if err == nil {
		err = e.store.Commit(txn)
	}
	if err != nil {
		return err
	}
	if q.standingDefinition = next; c.Verb != meta.StartQuery {
		q.halt(nil)
	} else if d.creating = q; !q.runs() {
		d.resume(q)
	}
	if c.Verb == meta.DropQuery {
		e.forgetPlacement(q.Name)
		e.queries.delist(q.Name)
		q.State = finished
		e.couriers.writerGone()
	}
	if q.wantInput(e); q.err != nil {
		return failure(q.Name, q.err)
	}
	return nil
}

// checkpoint saves the state of the standing queries that the log has moved on from, and lets go of that log.
func (r *run) checkpoint(thorough bool) error {
	// Tidying first puts the checkpoints in a log file of their own, so that the older ones can go.
	return errors.Join(r.engine.store.Tidy(r.ctx, thorough), r.saveQueries(func(k *pack) bool { return k.behind || k.ticked }))
}

func (r *run) saveQueries(chosen func(*pack) bool) error {
	e, d := r.engine, &delivery{run: r}
	e.queries.mu.Lock()
	defer e.queries.mu.Unlock()
	d.complete()
	for _, k := range e.queries.packs {
		if !k.empty() && chosen(k) {
			d.save(k)
		}
	}
	err := d.commit()
	d.complete()
	return err
}

var queriesTable = systemTable{"system.queries", columns("name, state, priority INT, rows_out INT, late_rows INT, error, definition"),
	func(r *run, add func(...batch.Value)) {
		qs := &r.engine.queries
		qs.mu.Lock()
		defer qs.mu.Unlock()
		for _, q := range qs.standing {
			add(text(q.Name), text(q.state()), integer(q.Priority), integer(q.Rows), integer(q.lateRows()+r.engine.lateElsewhere(q.Fed)), text(firstLine(q.err)), text(q.Text))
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
