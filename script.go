package moteql

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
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
	loaded     bool          // by load, from the statement's File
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

// bind deals args out to the statements, and puts those of loaded files in their places.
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
	var calls []call
	for _, c := range s {
		c.args, values = values[:c.parameters], values[c.parameters:]
		for step, err := range c.expand(nil) {
			if err == nil && step.loaded {
				_, err = sql.Parameters(step.statement)
			}
			if err != nil {
				return nil, err
			}
			calls = append(calls, step)
		}
	}
	return calls, nil
}

// expand yields c, or if that is load, the statements of its file as they are
// read. outer has the files that are being loaded. An error ends the sequence.
func (c call) expand(outer []os.FileInfo) iter.Seq2[call, error] {
	return func(yield func(call, error) bool) {
		path, loads := sql.Loads(c.statement)
		if !loads {
			yield(c, nil)
			return
		}
		file, info, err := openScript(path, outer)
		if err != nil {
			st := c.statement
			yield(call{}, &Error{File: st.File, Line: st.Line, Column: st.Column, Message: fmt.Sprintf("cannot load %s: %v", path, err)})
			return
		}
		defer func() { _ = file.Close() }() // it was only read
		for step, err := range readScript(path, file, append(slices.Clip(outer), info)) {
			if !yield(step, err) {
				return
			}
		}
	}
}

// readScript yields a script's statements, with loaded files in their places. An error ends the sequence.
func readScript(name string, text io.Reader, loading []os.FileInfo) iter.Seq2[call, error] {
	return func(yield func(call, error) bool) {
		for st, err := range sql.Split(name, text) {
			if err != nil {
				yield(call{}, err)
				return
			}
			for step, err := range (call{statement: st, loaded: len(loading) > 0}).expand(loading) {
				if !yield(step, err) || err != nil {
					return
				}
			}
		}
	}
}

func openScript(path string, outer []os.FileInfo) (file *os.File, info os.FileInfo, err error) {
	info, err = os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("it is a directory")
	case slices.ContainsFunc(outer, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
		err = errors.New("it loads itself")
	default:
		file, err = os.Open(path)
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return file, info, err
}

// locate gives the failure of a loaded statement its file and line, if it has none.
func (c call) locate(err error) error {
	if _, located := errors.AsType[*Error](err); err == nil || located || !c.loaded {
		return err
	}
	return fmt.Errorf("%s:%d: %w", c.statement.File, c.statement.Line, err)
}
