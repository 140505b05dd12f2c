package exec

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/panics"
)

func (s *step) Save() ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	saved := bytes.NewBuffer(make([]byte, 0, s.Size()))
	c, shape := state.Saving(saved), s.shape()
	state.Keep(c, &shape)
	s.state(c)
	return saved.Bytes(), c.Err()
}

func (s *step) Restore(saved []byte) error {
	if s.err != nil {
		return s.err
	}
	if err := panics.Caught(func() error { return s.restore(saved) }); err != nil {
		s.query.Stop(fmt.Errorf("the saved state of a step cannot be restored: %w", err))
	}
	return s.err
}

func (s *step) restore(saved []byte) error {
	c, shape := state.Restoring(bytes.NewReader(saved)), ""
	if state.Keep(c, &shape); c.Err() != nil {
		return c.Err()
	} else if shape != s.shape() {
		return errors.New("it is that of another plan")
	}
	// Those that have read Values are no longer new.
	for _, v := range s.query.vertices {
		if v.node != nil && v.op != nil {
			if err := s.makeOperator(v); err != nil {
				return err
			}
		}
	}
	if s.state(c); c.Err() != nil {
		return c.Err()
	}
	s.query.bytes = 0
	for _, v := range s.query.vertices {
		if v.op != nil {
			v.bytes = v.op.Size()
			s.query.bytes += v.bytes
		}
	}
	return nil
}

func (s *step) state(c *state.Codec) {
	for _, v := range s.query.vertices {
		if state.Keep(c, &v.mark); v.op != nil {
			v.op.State(c)
		}
	}
	for _, l := range s.leaves {
		state.Keep(c, &l.held)
	}
}

// shape tells plans apart. A fingerprint would not do: that of a function registered from Go lasts only as long as its process.
func (s *step) shape() string {
	var text strings.Builder
	for _, v := range s.query.vertices {
		if v.node != nil {
			fmt.Fprintf(&text, "%s %v\n", v.node, v.node.Schema.Types())
		}
	}
	return text.String()
}
