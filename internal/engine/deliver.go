package engine

import (
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/literal"
)

// A delivery brings the log's new records to the running queries, and then the
// rows that those add to streams in turn. It works under the lock of the queries.
type delivery struct {
	run *run
	// The failure of these is the statement's own.
	starting *query
	creating *standing

	outputs  []output    // not yet committed
	finished []*standing // by those
	late     []lateCount
	// unshares says that a checkpoint may have let go of a shared state.
	unshares bool
}

// An output is what a running query has given. fail is told if it cannot be committed.
type output struct {
	txn  durable.Txn
	fail func(error)
}

type lateCount struct {
	stream, fate string
	rows         int64
}

// round is how many records' outputs may share a sync.
const round = 256

// deliver returns once the running queries have all that has been committed.
func (r *run) deliver() {
	r.engine.queries.mu.Lock()
	defer r.engine.queries.mu.Unlock()
	(&delivery{run: r}).complete()
}

// deliverSoon is deliver for a caller that may hold the lock of the queries. Whoever does, delivers before it lets go, or at its next turn.
func (e *Engine) deliverSoon() {
	if e.queries.mu.TryLock() {
		defer e.queries.mu.Unlock()
		(&delivery{run: e.background()}).complete()
	}
}

// complete goes on until the running queries are at rest. Rows that have been
// stored must reach them, so it does not heed the statement's context.
func (d *delivery) complete() {
	qs := &d.run.engine.queries
	// Others may go on committing, and deliver their own records.
	for goal := d.run.engine.store.Latest(); ; goal = d.run.engine.store.Latest() {
		for i := 0; i < round && qs.tail.Position() < goal; i++ {
			d.dispatch()
		}
		qs.packs = merged(qs.packs)
		d.saveIfDue(qs.packs)
		d.collect()
		committed := len(d.outputs) > 0
		_ = d.commit() // the queries have been told
		if d.retire(); !committed && qs.tail.Position() >= goal {
			break
		}
	}
	qs.tail.Release()
	for _, l := range d.late {
		d.run.warn(fmt.Sprintf("%s of %s %s", literal.Count(l.rows, "late row"), l.stream, l.fate))
	}
	d.late = nil
}

// dispatch gives the next record to every running query.
func (d *delivery) dispatch() {
	qs := &d.run.engine.queries
	record, err := qs.tail.Next()
	if err != nil {
		d.abandonLog(err)
		return
	}
	d.run.engine.postRecord(record)
	for _, c := range record.Changes {
		// Rows that a statement has added to a live stream tell its time too.
		if c.Mark == 0 && !c.Passing && c.Rows > 0 && record.Notes[noteOf(ledgerNotes, c.Table)] == nil {
			if in := d.run.engine.intakes.of(c.Table); in != nil {
				in.inbox.note(func(m *mail) { m.inserted = max(m.inserted, c.Newest) })
			}
		}
	}
	// Queries may differ on which rows are late. The one that loses most speaks for all.
	var worst, lost []dataflow.Late
	note := func(late dataflow.Late) { lost = append(lost, late) }
	judge := func() {
		if lateRows(lost) > lateRows(worst) {
			worst = lost
		}
		lost = nil
	}
	d.give(qs.packs, record, note, judge)
	fed := slices.DeleteFunc(slices.Clone(qs.live), func(q *query) bool { return q.ended || !q.heed(record) })
	for _, q := range fed {
		q.reload()
	}
	widest := func(id int64) (input *stored) {
		for _, q := range fed {
			if own := q.input(id); own != nil && (input == nil || len(own.layout.Schema) > len(input.layout.Schema)) {
				input = own
			}
		}
		return input
	}
	if err := feed(qs.graph, record, widest, note); err != nil {
		for _, q := range fed {
			q.inGraph.Stop(err)
		}
	}
	judge()
	for _, late := range worst {
		// A source tells of its own late rows.
		if !late.Reorder.Op.(*algebra.Reorder).Paced || !slices.ContainsFunc(record.Changes, func(c durable.Change) bool { return c.Mark != 0 }) {
			d.divert(late)
		}
	}
}

// give has the packs that are before a record take it, and calls done after each.
func (d *delivery) give(packs []*pack, record *durable.Record, late func(dataflow.Late), done func()) {
	var touched []*standing
	for _, k := range packs {
		if !k.empty() && k.position < record.Position {
			touched = append(touched, k.take(record, late)...)
			done()
		}
	}
	slices.SortFunc(touched, byPriority)
	for _, q := range slices.Compact(touched) {
		d.hand(q, q.settle())
	}
}

func lateRows(all []dataflow.Late) (n int) {
	for _, late := range all {
		n += late.Rows.N
	}
	return n
}

// abandonLog fails the queries that a record cannot be read for, and goes on from the log's end.
func (d *delivery) abandonLog(cause error) {
	qs := &d.run.engine.queries
	haltAll(qs.packs, cause)
	for _, q := range qs.live {
		q.inGraph.Stop(cause)
	}
	qs.tail.Close()
	qs.tail = d.run.engine.store.TailFrom(d.run.engine.store.Latest() + 1)
}

// hand takes what a standing query has given for a record, which may be nothing.
func (d *delivery) hand(q *standing, txn durable.Txn) {
	if q.err != nil {
		d.fail(q, q.err)
	} else if txn != nil {
		d.outputs = append(d.outputs, output{txn, func(err error) { d.failToCommit(q, err) }})
		if q.State == finished {
			d.finished = append(d.finished, q)
		}
	}
}

func (d *delivery) fail(q *standing, err error) {
	if q.halt(err); q != d.creating {
		d.run.warn(failure(q.Name, err).Error())
	}
}

func (d *delivery) failToCommit(q *standing, err error) {
	if d.fail(q, err); q.State == finished {
		q.State = running // its last rows are not stored
	}
	_ = q.readProgress(d.run.engine.store) // restore tells of a fault
}

func (d *delivery) saveIfDue(packs []*pack) {
	for _, k := range packs {
		if k.convergeIfDue(); !k.empty() && k.due(&d.run.engine.options) {
			d.save(k)
		}
	}
}

// commit stores the outputs with one sync. If it cannot, their queries fail, and can start again from their checkpoints.
func (d *delivery) commit() error {
	txns := make([]durable.Txn, len(d.outputs))
	for i, o := range d.outputs {
		txns[i] = o.txn
	}
	err := d.run.engine.store.Commit(txns...)
	for i := 0; err != nil && i < len(d.outputs); i++ {
		d.outputs[i].fail(err)
	}
	for _, q := range d.finished {
		q.wantInput(d.run.engine)
		d.run.engine.couriers.writerGone()
	}
	if d.unshares && err == nil {
		d.run.engine.forgetShared()
	}
	d.outputs, d.finished, d.unshares = nil, nil, false
	return err
}

// collect takes the rows that the queries of exec have given to streams.
func (d *delivery) collect() {
	for _, q := range d.run.engine.queries.live {
		if into, ok := q.outlet.(*streamOutlet); ok && into.txn != nil {
			d.outputs, into.txn = append(d.outputs, output{into.txn, func(err error) {
				q.inGraph.Stop(err)
				q.err = err
			}}), nil
		}
	}
}

// retire closes the outlets of the queries of exec that have ended.
func (d *delivery) retire() {
	qs := &d.run.engine.queries
	qs.live = slices.DeleteFunc(qs.live, func(q *query) bool {
		if !q.ended {
			return false
		}
		d.run.engine.want(q.owner(), false)
		d.run.engine.couriers.writerGone()
		defer signal(q.ready)
		var cause error
		if q.err != nil {
			cause = q.failure()
		}
		if err := q.outlet.close(cause); q.err == nil {
			q.err = err
		}
		switch {
		case q.err != nil:
			if q.state = failed; !q.killing && q != d.starting {
				d.run.warn(q.failure().Error())
			}
		case q.killing:
			q.state = killed
		default:
			q.state = finished
		}
		return true
	})
}

// divert counts late rows, and puts them where they belong.
func (d *delivery) divert(late dataflow.Late) {
	op := late.Reorder.Op.(*algebra.Reorder)
	fate := "kept in the stream, but left out of running queries; REFRESH QUERY brings their results up to date"
	if op.LateInto != "" {
		fate = "left out of running queries, and put into " + op.LateInto
		txn, r := d.run.engine.store.Begin(), d.run.detached()
		if _, err := r.addLate(txn, op.LateInto, late.Reorder, []*batch.Batch{late.Rows}, nil); err != nil {
			txn.Abort()
			fate = fmt.Sprintf("left out of running queries, and not put into %s: %v", op.LateInto, err)
		} else {
			d.outputs = append(d.outputs, output{txn, func(err error) { d.run.warn(fmt.Sprintf("cannot put late rows into %s: %v", op.LateInto, err)) }})
		}
	}
	i := slices.IndexFunc(d.late, func(l lateCount) bool { return l.stream == op.Stream && l.fate == fate })
	if i < 0 {
		i, d.late = len(d.late), append(d.late, lateCount{stream: op.Stream, fate: fate})
	}
	d.late[i].rows += int64(late.Rows.N)
}
