package exec

import (
	"bytes"
	"errors"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
)

// Save returns all that the query carries from one batch to the next.
func (q *Query) Save() ([]byte, error) {
	var saved bytes.Buffer
	c := state.Saving(&saved)
	q.state(c)
	return saved.Bytes(), c.Err()
}

// Restore gives a query that shares no operator the state that one of the same plan saved.
func (q *Query) Restore(saved []byte) (err error) {
	for _, v := range q.vertices {
		if v.node != nil {
			err = errors.Join(err, v.makeOperator())
		}
	}
	if err != nil {
		return err
	}
	c := state.Restoring(bytes.NewReader(saved))
	q.state(c)
	return c.Err()
}

func (q *Query) state(c *state.Codec) {
	state.Keep(c, &q.late)
	for _, v := range q.vertices {
		state.Keep(c, &v.mark)
		v.op.State(c)
	}
}

// Level moves the time of the query's inputs on to that of another query of the same plan. Neither may share an operator.
func (q *Query) Level(with *Query) {
	for i, v := range q.vertices {
		if v.node == nil {
			continue
		}
		if _, ok := v.node.Op.(*algebra.Reorder); ok && with.vertices[i].mark > v.mark {
			v.call(func() error { return v.op.Advance(0, with.vertices[i].mark) })
		}
	}
}

// A lookup is a join with a table.
type lookup struct {
	*vertex
	table *algebra.Node
}

// Reload gives the query's joins the tables of a new preparation of its plan. Its other operators keep their state.
func (q *Query) Reload(p *Prepared) {
	for _, l := range q.lookups {
		if rows := p.finite[l.table]; len(l.users) > 0 {
			l.call(l.makeOperator)
			l.prints[len(l.prints)-1] = rows.print
			l.load(1, rows)
		}
	}
}
