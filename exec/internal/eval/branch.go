package eval

import (
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// undecided is the rows that a branching node has no answer for yet.
type undecided struct {
	rows   []int32 // in the batch
	places []int32 // in the node's result
}

func (u *undecided) start(b *batch.Batch, rows []int32) {
	u.places = batch.Sized(u.places, countRows(b, rows))
	for i := range u.places {
		u.places[i] = int32(i)
	}
	if rows == nil {
		rows = u.places
	}
	u.rows = append(u.rows[:0], rows...)
}

// move makes entry from the entry to, which is not after it.
func (u *undecided) move(to, from int) { u.rows[to], u.places[to] = u.rows[from], u.places[from] }

func (u *undecided) truncate(n int) { u.rows, u.places = u.rows[:n], u.places[:n] }

// logic is AND or OR.
type logic struct {
	args     []node
	decisive int64 // the value of an argument that settles the result
	open     undecided
	out      *batch.Vector
}

func (l *logic) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	l.open.start(b, rows)
	l.out.Resize(len(l.open.rows))
	for _, arg := range l.args {
		if len(l.open.rows) == 0 {
			break
		}
		v, err := arg.eval(b, l.open.rows)
		if err != nil {
			return nil, err
		}
		left := 0
		for k, place := range l.open.places {
			x := v.Ints[k]
			if v.IsNull(k) {
				x = 1 - l.decisive
				l.out.SetNull(int(place))
			} else if l.out.MayHaveNulls() && x == l.decisive {
				l.out.SetValid(int(place))
			}
			l.out.Ints[place] = x
			l.open.move(left, k)
			left += int(bit(x != l.decisive))
		}
		l.open.truncate(left)
	}
	return l.out, nil
}

// mosaic puts a result together from the rows of several vectors.
type mosaic struct {
	undecided
	parts vectors
	tiles []tile // for each row of the result
	out   *batch.Vector
}

type tile struct{ part, row int32 }

func (m *mosaic) start(b *batch.Batch, rows []int32) {
	m.undecided.start(b, rows)
	m.parts, m.tiles = m.parts[:0], batch.Sized(m.tiles, len(m.rows))
}

// add computes n for some rows, and takes its values for their places in the result.
func (m *mosaic) add(n node, b *batch.Batch, some undecided) (*batch.Vector, error) {
	v, err := n.eval(b, some.rows)
	for k, place := range some.places {
		m.tiles[place] = tile{int32(len(m.parts)), int32(k)}
	}
	m.parts = append(m.parts, v)
	return v, err
}

func (m *mosaic) finish() (*batch.Vector, error) {
	switch {
	case len(m.parts) == 1:
		return m.parts[0], nil
	case m.out.Type.Layout() != batch.BytesLayout:
		m.layNumbers()
		return m.out, nil
	}
	m.out.Reset()
	for _, t := range m.tiles {
		m.out.AppendRow(m.parts[t.part], int(t.row))
		if len(m.out.Data) > maxVectorBytes {
			return nil, errVectorSize
		}
	}
	return m.out, nil
}

func (m *mosaic) layNumbers() {
	m.out.Resize(len(m.tiles))
	for i := range m.out.Ints {
		m.out.Ints[i] = m.parts[m.tiles[i].part].Ints[m.tiles[i].row]
	}
	for i := range m.out.Floats {
		m.out.Floats[i] = m.parts[m.tiles[i].part].Floats[m.tiles[i].row]
	}
	if slices.ContainsFunc(m.parts, (*batch.Vector).MayHaveNulls) {
		for i, t := range m.tiles {
			if m.parts[t.part].IsNull(int(t.row)) {
				m.out.SetNull(i)
			}
		}
	}
}

type coalesce struct {
	args []node
	mosaic
}

func (c *coalesce) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	c.start(b, rows)
	for _, arg := range c.args {
		v, err := c.add(arg, b, c.undecided)
		if err != nil {
			return nil, err
		}
		left := 0
		for k := range min(len(c.rows), 8*len(v.Valid)) {
			c.move(left, k)
			left += int(bit(v.IsNull(k)))
		}
		if c.truncate(left); left == 0 {
			break
		}
	}
	return c.finish()
}

// choice is CASE.
type choice struct {
	whens []filter
	thens []node // one more than whens: the last is ELSE
	taken undecided
	mosaic
}

func newChoice(args []node, out *batch.Vector) *choice {
	c := &choice{mosaic: mosaic{out: out}}
	for ; len(args) > 1; args = args[2:] {
		c.whens, c.thens = append(c.whens, filterOf(args[0])), append(c.thens, args[1])
	}
	c.thens = append(c.thens, args[0])
	return c
}

func (c *choice) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	c.start(b, rows)
	for i := 0; i < len(c.thens) && len(c.rows) > 0; i++ {
		some := c.undecided
		if i < len(c.whens) {
			passed, err := c.whens[i].keep(b, c.rows)
			if err != nil {
				return nil, err
			}
			if len(passed) == 0 {
				continue
			}
			some = c.take(passed)
		}
		if _, err := c.add(c.thens[i], b, some); err != nil {
			return nil, err
		}
	}
	return c.finish()
}

// take removes some rows from the undecided ones, and returns them with their places.
func (c *choice) take(rows []int32) undecided {
	places, left := c.taken.places[:0], 0
	for k, row := range c.rows {
		if len(places) < len(rows) && rows[len(places)] == row {
			places = append(places, c.places[k])
		} else {
			c.move(left, k)
			left++
		}
	}
	c.truncate(left)
	c.taken = undecided{rows, places}
	return c.taken
}
