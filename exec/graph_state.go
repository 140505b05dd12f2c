package exec

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
)

// Shared collects, for queries that are saved together, the large states of the operators that several of them use.
type Shared struct {
	// States has each by a hash of it.
	States map[string][]byte
	names  map[*vertex]string
}

func (s *Shared) nameOf(v *vertex) (string, error) {
	if name, known := s.names[v]; known {
		return name, nil
	} else if s.names == nil {
		s.States, s.names = map[string][]byte{}, map[*vertex]string{}
	}
	saved, err := savedState(v)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(saved))
	s.names[v], s.States[name] = name, saved
	return name, nil
}

// Save returns all that the query carries from one batch to the next.
func (q *Query) Save() ([]byte, error) {
	saved, _, err := q.SaveApart(nil)
	return saved, err
}

// SaveApart is Save, but leaves some states to shared unless that is nil, and names them by the places of their operators.
func (q *Query) SaveApart(shared *Shared) (own []byte, apart map[int]string, err error) {
	const large = 2 << 10
	q.release()
	var saved bytes.Buffer
	c := state.Saving(&saved)
	state.Keep(c, &q.late)
	for i, v := range q.vertices {
		if state.Keep(c, &v.mark); shared == nil || len(v.users) == 1 || v.bytes < large {
			v.op.State(c)
			continue
		} else if apart == nil {
			apart = map[int]string{}
		}
		if apart[i], err = shared.nameOf(v); err != nil {
			return nil, nil, err
		}
	}
	return saved.Bytes(), apart, c.Err()
}

// Restore gives a query that shares no operator the state that one of the same plan saved.
func (q *Query) Restore(saved []byte) error { return q.RestoreApart(saved, nil) }

// RestoreApart is Restore for what SaveApart gave, with the states that it named.
func (q *Query) RestoreApart(own []byte, apart map[int][]byte) (err error) {
	for _, v := range q.vertices {
		if v.begun = true; v.node != nil {
			err = errors.Join(err, v.makeOperator())
		}
	}
	if err != nil {
		return err
	}
	c := state.Restoring(bytes.NewReader(own))
	state.Keep(c, &q.late)
	for i, v := range q.vertices {
		state.Keep(c, &v.mark)
		from := c
		if saved, isApart := apart[i]; isApart {
			from = state.Restoring(bytes.NewReader(saved))
		}
		if v.op.State(from); from.Err() != nil {
			return from.Err()
		}
	}
	return c.Err()
}

// Level moves the time of the query's inputs on to that of another query of the same plan. It may share no operator itself.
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
