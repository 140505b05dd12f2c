package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// Edit is given some rows of a table with all its columns, and passes keep what is to stand in their place. It reports whether that differs.
type Edit func(rows *Reader, keep func(*batch.Batch) error) (changed bool, err error)

// Exclude waits until nothing else is replacing runs, and keeps it so until the transaction ends.
func (t *Txn) Exclude(ctx context.Context) (err error) {
	if t.excludes {
		return nil
	}
	err = t.store.lockUpkeep(ctx)
	t.excludes = err == nil
	return err
}

// Rewrite edits a table, a run at a time. Runs with no row within the bounds are left alone.
// Rows that others add meanwhile come after it. An edit must leave keys as they are.
func (t *Txn) Rewrite(ctx context.Context, table int64, layout Layout, bounds []Bound, edit Edit) error {
	if err := t.Exclude(ctx); err != nil {
		return err
	}
	if t.base == nil {
		var err error
		if t.base, err = t.store.reshape(nil); err != nil {
			return err
		}
	}
	p, request := t.pending(table, layout), Request{Table: table, Layout: layout, Columns: layout.All(), Threads: 2}
	if err := errors.Join(p.added.finish(), p.revised.finish()); err != nil {
		return err
	}
	stored := cmp.Or(t.base.Tables[table], emptyTable(layout))
	if len(stored.Schema) > len(layout.Schema) {
		return errors.New("a column was added meanwhile; run the statement again")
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
	all, at := slices.Concat(places...), 0
	// A row that has been replaced must go before the one that hides it can.
	bounds = layout.onKey(bounds)
	for i, runs := range places {
		fresh, changed := []*run{}, false
		for _, r := range runs {
			others, err := t.rewriteRun(p, t.store.newReader(stored, all, func(k int) bool { return k == at }, request), r, bounds, edit)
			if at++; err != nil {
				return err
			}
			fresh, changed = append(fresh, others...), changed || len(others) != 1 || others[0] != r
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

func (t *Txn) rewriteRun(p *pending, rows *Reader, r *run, bounds []Bound, edit Edit) ([]*run, error) {
	defer rows.Close()
	if !slices.ContainsFunc(r.Groups, func(g *group) bool { return !p.layout.excludedBy(g, bounds) }) {
		return []*run{r}, nil
	}
	kept := t.loader(p)
	changed, err := edit(rows, kept.add)
	if changed = changed || rows.shadow != nil && rows.shadow.hidden > 0; err == nil && changed {
		err = kept.finish()
	}
	if err = errors.Join(err, kept.wait()); !changed {
		return []*run{r}, err
	}
	return kept.runs, err
}
