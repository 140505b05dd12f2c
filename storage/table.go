package storage

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// A table never changes once a Store has it.
type table struct {
	durable.Layout
	Newest int64
	// Mark and Floor are those of the last changes that had them.
	Mark  int64  `json:",omitempty"`
	Floor int64  `json:",omitempty"`
	Runs  []*run // the oldest first
}

func emptyTable(l durable.Layout) *table { return &table{Layout: l, Newest: batch.NoTime} }

// A run is rows in time order with no key twice, in a segment file or in memory. Or else it is loose.
type run struct {
	Number int64
	Groups []*group
	// Size and Sums are those of its file, which has the first Width columns.
	Size  int64
	Sums  []uint32
	Width int

	// loose has rows as they came, and bytes their size. Only the last run, if it is open, takes more.
	loose []*batch.Batch
	bytes int
	open  bool
}

// A group is the least that is read of a run.
type group struct {
	Rows        int
	First, Last int64 // times
	Ranges      []valueRange

	batches []*batch.Batch // unless it is in a file
}

func (r *run) rows() (n int) {
	for _, g := range r.Groups {
		n += g.Rows
	}
	for _, b := range r.loose {
		n += b.N
	}
	return n
}

func (r *run) span() (first, last int64) { return r.Groups[0].First, r.Groups[len(r.Groups)-1].Last }

// cutoff returns the oldest time that is kept.
func (t *table) cutoff(now int64) int64 {
	if newest := min(t.Newest, now); t.Retention > 0 && newest > batch.NoTime+t.Retention {
		return newest - t.Retention
	}
	return cmp.Or(t.Floor, batch.NoTime)
}

// withoutBefore lets go of the first chunks of an open run that are wholly before a time, so that a queue which keeps up writes no segment.
func withoutBefore(runs []*run, column int, floor int64) []*run {
	n := len(runs)
	if n == 0 || !runs[n-1].open {
		return runs
	}
	last := *runs[n-1]
	for len(last.loose) > 0 && slices.Max(last.loose[0].Cols[column].Ints) < floor {
		last.bytes, last.loose = last.bytes-last.loose[0].Size(), last.loose[1:]
	}
	if runs = runs[: n-1 : n-1]; len(last.loose) == 0 {
		return runs
	}
	return append(runs, &last)
}

// expiredRowsHide reports whether a row that has expired may replace one that has not.
func expiredRowsHide(l *durable.Layout) bool {
	return l.Retention > 0 && l.Key != nil && !slices.Contains(l.Key, l.Time)
}

// withLoose returns the runs with some more rows, which it keeps.
func withLoose(runs []*run, chunks []*batch.Batch) []*run {
	last := &run{open: true}
	if n := len(runs); n > 0 && runs[n-1].open {
		runs, last.loose, last.bytes = runs[:n-1], slices.Clone(runs[n-1].loose), runs[n-1].bytes
	}
	for _, chunk := range chunks {
		last.loose, last.bytes = addChunk(last.loose, chunk), last.bytes+chunk.Size()
	}
	return append(slices.Clip(runs), last)
}

// addChunk merges small chunks as a binary counter carries, so that rows
// added one at a time end up in full batches after few copies. It changes none.
func addChunk(chunks []*batch.Batch, chunk *batch.Batch) []*batch.Batch {
	for n := len(chunks); n > 0 && chunks[n-1].N <= chunk.N && len(chunks[n-1].Cols) == len(chunk.Cols) && chunks[n-1].FitsWith(chunk); n-- {
		merged := chunks[n-1].Clone()
		merged.Append(chunk)
		chunk, chunks = merged, chunks[:n-1]
	}
	return append(chunks, chunk)
}

// project returns a view of some columns, with NULLs for those that the rows are too old to have.
func project(l *durable.Layout, b *batch.Batch, columns []int) *batch.Batch {
	view := &batch.Batch{N: b.N, Cols: make([]*batch.Vector, len(columns))}
	for i, c := range columns {
		if c < len(b.Cols) {
			view.Cols[i] = b.Cols[c]
		} else {
			view.Cols[i] = nulls(l.Schema[c].Type, b.N)
		}
	}
	return view
}

func nulls(t batch.Type, n int) *batch.Vector {
	v := batch.NewVector(t)
	for range n {
		v.AppendNull()
	}
	return v
}

func appendKey(key []byte, b *batch.Batch, columns []int, row int) []byte {
	for _, c := range columns {
		switch v := b.Cols[c]; {
		case v.IsNull(row):
			key = append(key, 0)
		case v.Type.Layout() == batch.IntLayout:
			key = binary.AppendVarint(append(key, 1), v.Ints[row])
		case v.Type.Layout() == batch.FloatLayout:
			key = binary.LittleEndian.AppendUint64(append(key, 1), math.Float64bits(v.Floats[row]+0)) // -0 is 0
		default:
			key = append(binary.AppendUvarint(append(key, 1), uint64(len(v.Bytes(row)))), v.Bytes(row)...)
		}
	}
	return key
}

// arrange returns rows as a run has them: with all columns, in time order, and each key's last alone.
func arrange(l *durable.Layout, chunks []*batch.Batch) (arranged []*batch.Batch) {
	sorted, newest := l.Key == nil, batch.NoTime
	for _, chunk := range chunks {
		if arranged = append(arranged, project(l, chunk, l.All())); l.Time >= 0 {
			times := chunk.Cols[l.Time].Ints
			sorted, newest = sorted && times[0] >= newest && slices.IsSorted(times), times[chunk.N-1]
		}
	}
	if sorted {
		return arranged
	}
	all := batch.New(l.Schema.Types())
	for _, b := range arranged {
		all.Append(b)
	}
	arranged = nil
	for rows := range slices.Chunk(timeOrder(l, all), batch.DefaultRows) {
		b := batch.New(all.Types())
		b.AppendRows(all, rows)
		arranged = append(arranged, b)
	}
	return arranged
}

// timeOrder lists the rows to keep, in their order.
func timeOrder(l *durable.Layout, b *batch.Batch) []int32 {
	type entry struct {
		time int64
		row  int32
	}
	entries := make([]entry, b.N)
	for row := range entries {
		if entries[row].row = int32(row); l.Time >= 0 {
			entries[row].time = b.Cols[l.Time].Ints[row]
		}
	}
	slices.SortFunc(entries, func(x, y entry) int {
		if x.time != y.time {
			return cmp.Compare(x.time, y.time)
		}
		return int(x.row - y.row)
	})
	rows, last, byTime := make([]int32, 0, b.N), map[string]int32{}, slices.Contains(l.Key, l.Time)
	var key []byte
	for len(entries) > 0 {
		// Rows can share a key that has the time in it only if they share the time.
		n := len(entries)
		if i := slices.IndexFunc(entries, func(e entry) bool { return !byTime || e.time != entries[0].time }); byTime && i > 0 {
			n = i
		}
		rivals := l.Key != nil && n > 1
		for i := 0; rivals && i < n; i++ {
			key = appendKey(key[:0], b, l.Key, int(entries[i].row))
			last[string(key)] = max(last[string(key)], entries[i].row)
		}
		for _, e := range entries[:n] {
			if rivals {
				key = appendKey(key[:0], b, l.Key, int(e.row))
			}
			if !rivals || last[string(key)] == e.row {
				rows = append(rows, e.row)
			}
		}
		if entries = entries[n:]; rivals {
			last = map[string]int32{}
		}
	}
	return rows
}

// A group ends at whichever of these comes first.
const (
	groupRows  = 64 << 10
	groupBytes = 8 << 20
)

// grouped cuts arranged rows into groups in memory.
func grouped(l *durable.Layout, batches []*batch.Batch) (groups []*group) {
	bytes := 0
	for _, b := range batches {
		if len(groups) == 0 || groups[len(groups)-1].Rows+b.N > groupRows || bytes > groupBytes {
			groups, bytes = append(groups, &group{}), 0
		}
		g := groups[len(groups)-1]
		if g.batches, g.Rows, bytes = append(g.batches, b), g.Rows+b.N, bytes+b.Size(); l.Time >= 0 {
			g.First, g.Last = g.batches[0].Cols[l.Time].Ints[0], b.Cols[l.Time].Ints[b.N-1]
		}
	}
	return groups
}
