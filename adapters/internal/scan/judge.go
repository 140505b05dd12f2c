package scan

import (
	"cmp"
	"slices"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Judge settles what depends on earlier rows or on on_error, for blocks that come in input order.
type Judge struct {
	plan   *Plan
	start  algebra.Place // of the current block
	lines  []int32
	out    batch.Batch
	kept   *batch.Batch
	clocks []clock
}

// NewJudge returns the judge of a plan's blocks.
func NewJudge(plan *Plan) *Judge {
	return &Judge{plan: plan, kept: batch.New(plan.Types()[:plan.Shown]), clocks: make([]clock, plan.Shown)}
}

// Settle returns the rows to keep of a block that begins at start. They are
// good until the next call, and an error follows them. rejected may be nil.
func (j *Judge) Settle(b *Block, start algebra.Place, rejected func(*algebra.BadRow)) (*batch.Batch, error) {
	j.start, j.lines = start, b.Lines
	j.out.Cols, j.out.N, j.out.Sel, j.out.Time = b.Batch.Cols[:j.plan.Shown], len(b.Lines), nil, nil
	j.settleTimes(b)
	return &j.out, j.applyOnError(b, rejected)
}

// Place locates a row that Settle kept.
func (j *Judge) Place(row int) algebra.Place { return j.placeOf(j.lines[row]) }

func (j *Judge) placeOf(line int32) algebra.Place { return below(j.start, line) }

func below(start algebra.Place, lines int32) algebra.Place {
	start.Line += int64(lines)
	return start
}

// flaw is a broken line, or a bad cell of a row.
type flaw struct {
	line   int32
	column int // in Source.Columns, or -1 for a broken line
	cell.Fault
}

func (j *Judge) flaws(b *Block) []flaw {
	var flaws []flaw
	for _, m := range b.Broken {
		flaws = append(flaws, flaw{m.Line, -1, cell.Fault{Value: m.Value, Cause: m.Cause, Hint: m.Hint}})
	}
	for i, notes := range b.Notes {
		for _, f := range notes.Faults {
			// A cell that only needs a wider type is no reason to skip its row.
			if i < j.plan.Shown || f.Wider == batch.Null {
				flaws = append(flaws, flaw{b.Lines[f.Row], j.plan.Columns[i], f})
			}
		}
	}
	slices.SortFunc(flaws, func(a, b flaw) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column)) })
	return flaws
}

func (j *Judge) applyOnError(b *Block, rejected func(*algebra.BadRow)) error {
	source := j.plan.Source
	var skipped []int32
	for _, f := range j.flaws(b) {
		if len(skipped) > 0 && skipped[len(skipped)-1] == f.line {
			continue
		}
		bad := algebra.BadRow{Place: j.placeOf(f.line), Value: f.Value, Cause: f.Cause, Hint: f.Hint, WholeRow: f.column < 0}
		if f.column >= 0 {
			bad.Column = source.Columns[f.column].Name
		}
		switch {
		case f.Wider != batch.Null:
			// No rows go first: a query that has put out nothing can be planned again.
			j.out.N = 0
			return &algebra.Contradiction{BadRow: bad, Source: source, Index: f.column, Wider: f.Wider}
		case source.OnError() == algebra.FailOnError:
			j.keep(func(line int32) bool { return line < f.line })
			return &bad
		case source.OnError() == algebra.SkipOnError:
			skipped = append(skipped, f.line)
		}
		if rejected != nil {
			rejected(&bad)
		}
	}
	if len(skipped) > 0 {
		j.keep(func(line int32) bool {
			_, found := slices.BinarySearch(skipped, line)
			return !found
		})
	}
	return nil
}

func (j *Judge) keep(wanted func(line int32) bool) {
	rows := make([]int32, 0, len(j.lines))
	for row, line := range j.lines {
		if wanted(line) {
			j.lines[len(rows)] = line
			rows = append(rows, int32(row))
		}
	}
	j.kept.Reset()
	j.kept.AppendRows(&j.out, rows)
	j.out.Cols, j.out.N, j.lines = j.kept.Cols, len(rows), j.lines[:len(rows)]
}
