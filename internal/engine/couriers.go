package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
)

// couriers has one for each sink that has been given rows. Only close waits for them, so the other methods may be called under any lock.
type couriers struct {
	mu      sync.Mutex
	bySink  map[string]*courier // in lower case
	closed  bool
	working sync.WaitGroup
}

func (cs *couriers) all() []*courier {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.SortedFunc(maps.Values(cs.bySink), func(a, b *courier) int { return strings.Compare(a.sink, b.sink) })
}

func (cs *couriers) of(sink string) *courier {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.bySink[strings.ToLower(sink)]
}

func (cs *couriers) queued() (rows int64) {
	for _, c := range cs.all() {
		rows += c.report().queued
	}
	return rows
}

// loadOutboxes finds those of a database that has just been opened.
func (e *Engine) loadOutboxes() error {
	for _, name := range e.store.NoteNames(outboxNotes) {
		id, _ := strconv.ParseInt(name, 10, 64)
		x := e.store.Extent(id)
		if err := e.post(id, e.store.Note(outboxNotes+name), x.Newest-max(x.Cutoff, 1)+1); err != nil {
			return err
		}
	}
	return nil
}

// postRecord tells the couriers of the rows that a record has put in outboxes.
func (e *Engine) postRecord(record *durable.Record) {
	for i := 0; i < len(record.Changes) && len(record.Notes) > 0; i++ {
		if c := record.Changes[i]; !c.Passing {
			if note := record.Notes[noteOf(outboxNotes, c.Table)]; note != nil {
				_ = e.post(c.Table, note, c.Rows) // the note has just been written
			}
		}
	}
}

func (e *Engine) post(id int64, note []byte, rows int64) error {
	n := &outboxNote{}
	if err := json.Unmarshal(note, n); err != nil {
		return fmt.Errorf("the queue %d of a sink is damaged: %w", id, err)
	}
	cs := &e.couriers
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.bySink[strings.ToLower(n.Sink)]
	if c == nil {
		ctx, stop := context.WithCancelCause(context.Background())
		c = &courier{engine: e, sink: n.Sink, stop: stop, woken: make(chan struct{}, 1), redefined: make(chan struct{}, 1), outboxes: map[int64]*outboxNote{}}
		if c.kind = n.Options.Get("connector"); cs.bySink == nil {
			cs.bySink = map[string]*courier{}
		}
		if cs.bySink[strings.ToLower(n.Sink)] = c; !cs.closed {
			cs.working.Go(func() { c.run(ctx) })
		}
	}
	c.add(id, n, rows)
	return nil
}

// writerGone has the couriers look for outboxes that will get no more rows.
func (cs *couriers) writerGone() {
	for _, c := range cs.all() {
		c.update(func() { c.sweeping = true })
		signal(c.woken)
	}
}

var errDropped = errors.New("the sink was dropped")

// redefineSink follows a change to a name that was a sink's.
func (r *run) redefineSink(name string) {
	cs := &r.engine.couriers
	c := cs.of(name)
	if s, ok := r.engine.catalog.Stream(name); c == nil {
		return
	} else if ok && s.Kind == "sink" {
		signal(c.redefined)
		return
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.bySink, strings.ToLower(name))
	if c.stop(errDropped); c.report().queued > 0 {
		r.warn(fmt.Sprintf("%s is gone, and with it %s not yet delivered", c.sink, literal.Count(c.report().queued, "row")))
	}
}

// lingering is how long closing waits for sinks: in all if their rows are safe on disk, and else since the last one that was taken.
const lingering = 5 * time.Second

// closeCouriers gives the sinks some time to take their rows. It is an error if any are lost.
func (e *Engine) closeCouriers() (err error) {
	durable := e.dir != ""
	busy := func(c *courier) bool { s := c.report(); return s.queued > 0 && (!durable || s.fault == "") }
	for left, since := e.couriers.queued(), time.Now(); slices.ContainsFunc(e.couriers.all(), busy) && time.Since(since) < lingering; time.Sleep(2 * time.Millisecond) {
		if now := e.couriers.queued(); now < left && !durable {
			left, since = now, time.Now()
		}
	}
	e.couriers.mu.Lock()
	e.couriers.closed = true
	e.couriers.mu.Unlock()
	for _, c := range e.couriers.all() {
		c.stop(nil)
	}
	e.couriers.working.Wait()
	for _, c := range e.couriers.all() {
		if s := c.report(); s.queued > 0 && durable {
			slog.Warn("rows stay queued until the database is next open", "sink", c.sink, "rows", s.queued, "cause", s.fault)
		} else if s.queued > 0 {
			err = errors.Join(err, fmt.Errorf("%s could not be delivered to %s: %s\nhint: with a database on disk, rows stay queued until the sink takes them",
				literal.Count(s.queued, "row"), c.sink, cmp.Or(s.fault, "there is no answer")))
		}
	}
	return err
}

var sinksTable = systemTable{"system.sinks", columns("sink, connector, state, queued_rows INT, sent_rows INT, refused_rows INT, retries INT, error"),
	func(r *run, add func(...batch.Value)) {
		e := r.engine
		row := func(name, kind string, s courierReport) {
			add(text(name), text(kind), text(s.state()), integer(s.queued), integer(s.sent), integer(s.refused), integer(s.retries), text(s.fault))
		}
		for _, s := range slices.DeleteFunc(e.catalog.Streams(), func(s *meta.Stream) bool { return s.Kind != "sink" }) {
			row(s.Name, s.Options.Get("connector"), cmp.Or(e.couriers.of(s.Name), &courier{}).report())
		}
		for _, c := range e.couriers.all() {
			if _, named := e.catalog.Stream(c.sink); !named {
				row(c.sink, c.kind, c.report())
			}
		}
	}}
