package over

import (
	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func newFunction(o *over) function {
	call := o.spec.Call
	if call.Function.TakesFrame() {
		return newFramed(o)
	}
	switch name := call.Function.Name; name {
	case "lag", "lead":
		rows := int64(1)
		if len(call.Args) > 1 {
			rows = call.Args[1].Value.Int
		}
		if (name == "lag") == (rows >= 0) || rows == 0 {
			return &lag{offset{direct{o}, max(rows, -rows)}}
		}
		return &lead{offset{direct{o}, max(rows, -rows)}}
	case "sustained":
		return &sustained{direct{o}}
	default:
		return &ranking{direct{o}, name}
	}
}

// direct is a function that settles each row itself, and keeps its state in the partitions.
type direct struct{ *over }

func (direct) read(*batch.Batch, []int32) error { return nil }
func (direct) finish() error                    { return nil }
func (direct) state(*state.Codec)               {}
func (direct) size() int                        { return 0 }

func (f direct) arg(i int) *state.Column { return &f.Inputs.Columns[len(f.sortKeys)+i] }

type ranking struct {
	direct
	name string
}

// resolve uses To for the end of the current run of ties.
func (f *ranking) resolve(_ int32, p *partition) int64 {
	for n := p.rows(); p.Next < n; f.settle(p) {
		switch e := p.at(p.Next); {
		case f.name == "row_number":
			f.value.Ints = append(f.value.Ints, p.Next+1)
		case f.name == "rank":
			f.value.Ints = append(f.value.Ints, e.First+1)
		case f.name == "dense_rank":
			f.value.Ints = append(f.value.Ints, e.Peers+1)
		case !p.Ended:
			return p.Next
		case f.name == "percent_rank":
			f.value.AppendFloat(float64(e.First) / float64(max(1, n-1)))
		case f.name == "cume_dist":
			for p.To < n && p.at(p.To).Peers <= e.Peers {
				p.To++
			}
			f.value.AppendFloat(float64(p.To) / float64(n))
		default:
			f.value.Ints = append(f.value.Ints, tile(p.Next, n, f.spec.Call.Args[0].Value.Int))
		}
	}
	return p.Next
}

// tile says which of so many tiles a row of n is in. The first tiles are the larger ones.
func tile(row, n, tiles int64) int64 {
	size, larger := n/tiles, n%tiles
	if row < larger*(size+1) {
		return row/(size+1) + 1
	}
	return larger + (row-larger*(size+1))/size + 1
}

type offset struct {
	direct
	rows int64
}

// counts reports whether a row is one of those that the offset counts.
func (f *offset) counts(p *partition, row int64) bool {
	return !f.spec.Call.IgnoreNulls || f.arg(0).Present[p.at(row).Slot]
}

// take settles the next row with another's value, or with the default if there is no such row.
func (f *offset) take(p *partition, row int64, found bool) {
	switch {
	case found:
		f.arg(0).AppendTo(f.value, p.at(row).Slot)
	case len(f.spec.Call.Args) > 2:
		f.arg(2).AppendTo(f.value, p.at(p.Next).Slot)
	default:
		f.value.AppendNull()
	}
	f.settle(p)
}

type lag struct{ offset }

// resolve keeps Count rows that count in [From, Next), and From on one of them.
func (f *lag) resolve(_ int32, p *partition) int64 {
	for p.Next < p.rows() {
		counts := f.counts(p, p.Next)
		if f.take(p, p.From, p.Count == f.rows); counts {
			p.Count++
		}
		for ; p.From < p.Next && (p.Count > f.rows || !f.counts(p, p.From)); p.From++ {
			if f.counts(p, p.From) {
				p.Count--
			}
		}
	}
	return p.From
}

type lead struct{ offset }

// resolve keeps Count rows that count in (Next, To).
func (f *lead) resolve(_ int32, p *partition) int64 {
	for p.Next < p.rows() {
		for p.To = max(p.To, p.Next+1); p.Count < f.rows && p.To < p.rows(); p.To++ {
			if f.counts(p, p.To) {
				p.Count++
			}
		}
		if p.Count < f.rows && !p.Ended {
			break
		}
		if f.take(p, p.To-1, p.Count == f.rows); p.Next < p.To && f.counts(p, p.Next) {
			p.Count--
		}
	}
	return p.Next
}

type sustained struct{ direct }

// The states of an alarm, in Count. From is the time since which the condition has held.
const (
	quiet = iota
	holding
	raised
)

func (f *sustained) resolve(_ int32, p *partition) int64 {
	cond, times := f.arg(0), &f.Inputs.Columns[0]
	for ; p.Next < p.rows(); f.settle(p) {
		s := p.at(p.Next).Slot
		holds, clears := cond.Present[s] && cond.Ints[s] != 0, cond.Present[s] && cond.Ints[s] == 0
		if len(f.spec.Call.Args) > 2 {
			clears = f.arg(2).Present[s] && f.arg(2).Ints[s] != 0
		}
		if holds = holds && times.Present[s]; p.Count == quiet && holds {
			p.Count, p.From = holding, times.Ints[s]
		} else if p.Count == holding && !holds {
			p.Count = quiet
		}
		switch {
		case p.Count == holding && times.Ints[s] >= algebra.AddTime(p.From, f.spec.Call.Args[1].Value.Int):
			p.Count = raised
			f.value.AppendString("raise")
		case p.Count == raised && clears:
			p.Count = quiet
			f.value.AppendString("clear")
		default:
			f.value.AppendNull()
		}
	}
	return p.Next
}
