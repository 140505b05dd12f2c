package relate

import "github.com/moteql/moteql/internal/batch"

// minTurns keeps inputs that take turns only now and then from breaking the output into small batches.
const minTurns = 64

// turns returns how many times, up to limit, a row of a and then one of b come
// next. That is the rule for the branches of a split, and needs no places.
func turns(a, b *lane, limit int) int {
	n := min(limit, len(a.times)-1, len(b.times))
	if n < minTurns {
		return 0
	}
	aTimes, aTies, bTimes, bTies := a.times[1:][:n], a.ties[1:][:n], b.times[:n], b.ties[:n]
	s, sTie := a.times[0], a.ties[0]
	for i, t := range bTimes {
		if s > t || s == t && sTie > bTies[i] {
			return i
		}
		if s, sTie = aTimes[i], aTies[i]; s < t || s == t && sTie <= bTies[i] {
			return i
		}
	}
	return n
}

// zip takes n rows out of each of two queues, by turns, into rows.
func (m *interleaving) zip(n int) {
	a, b := &m.inputs[0].Queue, &m.inputs[1].Queue
	m.rows.Reset()
	m.rows.N, m.rows.Time = 2*n, zipped(m.rows.Time, a.Rows.Time[a.Head:], b.Rows.Time[b.Head:], n)
	for c, out := range m.rows.Cols {
		x, y := a.Rows.Cols[c], b.Rows.Cols[c]
		switch out.Type.Layout() {
		case batch.IntLayout:
			out.Ints = zipped(out.Ints, x.Ints[a.Head:], y.Ints[b.Head:], n)
		case batch.FloatLayout:
			out.Floats = zipped(out.Floats, x.Floats[a.Head:], y.Floats[b.Head:], n)
		case batch.BytesLayout:
			for i := range n {
				out.AppendBytes(x.Bytes(a.Head + i))
				out.AppendBytes(y.Bytes(b.Head + i))
			}
		}
		for i := 0; i < n && (x.MayHaveNulls() || y.MayHaveNulls()); i++ {
			if x.IsNull(a.Head + i) {
				out.SetNull(2 * i)
			}
			if y.IsNull(b.Head + i) {
				out.SetNull(2*i + 1)
			}
		}
	}
	a.Head, b.Head = a.Head+n, b.Head+n
}

func zipped[T int64 | float64](dst, a, b []T, n int) []T {
	dst, a, b = batch.Sized(dst, 2*n), a[:n], b[:n]
	for i := range a {
		dst[2*i+1], dst[2*i] = b[i], a[i]
	}
	return dst
}
