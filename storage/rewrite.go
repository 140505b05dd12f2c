package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/durable"
)

func (t *txn) Exclude(ctx context.Context) (err error) {
	if t.excludes {
		return nil
	}
	err = t.store.lockUpkeep(ctx)
	t.excludes = err == nil
	return err
}

func (t *txn) Rewrite(ctx context.Context, table int64, layout durable.Layout, bounds []durable.Bound, edit durable.Edit) error {
	if err := t.Exclude(ctx); err != nil {
		return err
	}
	if t.base == nil || t.base.Position != t.store.Latest() {
		var err error
		if t.base, err = t.store.reshape(nil); err != nil {
			return err
		}
	}
	p, request := t.pending(table, layout), durable.Request{Table: table, Layout: layout, Columns: layout.All(), Threads: 2}
	if err := errors.Join(p.added.finish(), p.revised.finish()); err != nil {
		return err
	}
	stored := cmp.Or(t.base.Tables[table], emptyTable(layout))
	if len(stored.Schema) > len(layout.Schema) {
		return errors.New("a column was added meanwhile; run the statement again")
	}
	if from, to := t.store.toMerge(stored.Runs, false); from < to {
		t.store.tidySoon()
	}
	// The table is a list of places: its own runs, then the transaction's.
	var places [][]*run
	for _, r := range stored.Runs {
		if others, ok := p.Replaced[r.Number]; ok {
			places = append(places, others)
		} else {
			places = append(places, []*run{r})
		}
	}
	places = append(places, p.revised.all(), p.added.all())
	all := slices.Concat(places...)
	at := len(all)
	for i, runs := range slices.Backward(places) {
		fresh, changed := []*run{}, false
		for _, r := range slices.Backward(runs) {
			others := []*run{r}
			if at--; slices.ContainsFunc(r.Groups, func(g *group) bool { return !excludedBy(&layout, g, bounds) }) {
				var lostKeys bool
				var err error
				rows := t.store.newReader(stored, all, func(k int) bool { return k == at }, request)
				if others, lostKeys, err = t.rewriteRun(p, rows, r, edit); err != nil {
					return err
				}
				// The rows that those keys had replaced in older runs must go too.
				if lostKeys && expiredRowsHide(&layout) {
					bounds = nil
				} else if lostKeys {
					bounds = onKey(&layout, bounds)
				}
			}
			fresh, changed = slices.Insert(fresh, 0, others...), changed || len(others) != 1 || others[0] != r
		}
		switch own := i - len(stored.Runs); {
		case !changed:
		case own == 0:
			p.revised.runs = fresh
		case own == 1:
			p.added.runs = fresh
		case p.Replaced == nil:
			p.Replaced = map[int64][]*run{stored.Runs[i].Number: fresh}
		default:
			p.Replaced[stored.Runs[i].Number] = fresh
		}
	}
	return nil
}

// rewriteRun returns the runs to stand in place of one, and whether they lack any row that was not hidden.
func (t *txn) rewriteRun(p *pending, rows *reader, r *run, edit durable.Edit) (_ []*run, lostKeys bool, _ error) {
	defer rows.Close()
	kept, hidden := t.loader(p), 0
	changed, err := edit(rows, kept.add)
	if rows.shadow != nil {
		hidden = rows.shadow.hidden
	}
	if changed = changed || hidden > 0; err == nil && changed {
		err = kept.finish()
	}
	if err = errors.Join(err, kept.wait()); !changed {
		return []*run{r}, false, err
	}
	left := r.rows() - hidden
	for _, other := range kept.runs {
		left -= other.rows()
	}
	return kept.runs, left > 0, err
}
