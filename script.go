package moteql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// script is a text's statements, all of which parse.
type script []call

type call struct {
	statement  sql.Statement
	parameters int
	args       []batch.Value // once bound
}

func parseScript(text string) (script, error) {
	var s script
	for st, err := range sql.Split("", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		n, err := sql.Parameters(st)
		if err != nil {
			return nil, err
		}
		s = append(s, call{statement: st, parameters: n})
	}
	return s, nil
}

func (s script) parameters() (n int) {
	for _, c := range s {
		n += c.parameters
	}
	return n
}

// bind deals args out to the statements.
func (s script) bind(args []any) ([]call, error) {
	if want := s.parameters(); want != len(args) {
		return nil, fmt.Errorf("wrong number of arguments: the parameters need %d, and got %d", want, len(args))
	}
	values := make([]batch.Value, len(args))
	for i, arg := range args {
		var err error
		if values[i], err = valueOf(arg); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	calls := slices.Clone(s)
	for i, c := range calls {
		calls[i].args, values = values[:c.parameters], values[c.parameters:]
	}
	return calls, nil
}
