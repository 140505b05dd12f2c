package exec

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/dataflow"
)

// sharedStates implements dataflow.Shared.
type sharedStates struct {
	states map[string][]byte
	names  map[*vertex]string
}

func (*graph) NewShared() dataflow.Shared { return &sharedStates{} }

func (s *sharedStates) States() map[string][]byte { return s.states }

func (s *sharedStates) nameOf(v *vertex) (string, error) {
	if name, known := s.names[v]; known {
		return name, nil
	} else if s.names == nil {
		s.states, s.names = map[string][]byte{}, map[*vertex]string{}
	}
	saved, err := savedState(v)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(saved))
	s.names[v], s.states[name] = name, saved
	return name, nil
}

func (q *query) Save() ([]byte, error) {
	saved, _, err := q.SaveApart(nil)
	return saved, err
}

func (q *query) SaveApart(shared dataflow.Shared) (own []byte, apart map[int]string, err error) {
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
		if apart[i], err = shared.(*sharedStates).nameOf(v); err != nil {
			return nil, nil, err
		}
	}
	return saved.Bytes(), apart, c.Err()
}

func (q *query) Restore(saved []byte) error { return q.RestoreApart(saved, nil) }

func (q *query) RestoreApart(own []byte, apart map[int][]byte) (err error) {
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

func (q *query) Level(other dataflow.Query) {
	with := other.(*query)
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

func (q *query) Reload(p dataflow.Prepared) {
	for _, l := range q.lookups {
		if rows := p.(*prepared).finite[l.table]; len(l.users) > 0 {
			l.call(l.makeOperator)
			l.prints[len(l.prints)-1] = rows.print
			l.load(1, rows)
		}
	}
}
