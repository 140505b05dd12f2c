package moteql

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/sql"
)

// Session is a set of settings, which SET changes for the statements that start
// after it. It is safe for concurrent use and needs no closing.
type Session struct {
	db    *DB
	inner *engine.Session
}

// NewSession returns a session with the default settings.
func (db *DB) NewSession() *Session { return &Session{db, db.engine.NewSession()} }

// Result is what the statements of an Exec did.
type Result struct {
	// RowsAffected counts the rows that they inserted or copied.
	RowsAffected int64
	// Warnings tell of late and skipped rows.
	Warnings []string
}

// Exec runs the statements of text to their end, and discards any rows.
//
// Each statement takes as many of args as it has parameters, in order, so $1 is
// the first of that statement's own. Nothing runs if a statement does not parse
// or the arguments do not fit. Otherwise a failure ends the run: earlier
// statements keep their effect, and the Result describes them.
func (s *Session) Exec(ctx context.Context, text string, args ...any) (Result, error) {
	statements, err := parseScript(text)
	if err != nil {
		return Result{}, err
	}
	return s.exec(ctx, statements, args)
}

// Query is like Exec, but returns the rows of the last statement. They are
// computed as they are read, until ctx ends. Close them, or read them to the end.
func (s *Session) Query(ctx context.Context, text string, args ...any) (*Rows, error) {
	statements, err := parseScript(text)
	if err != nil {
		return nil, err
	}
	return s.query(ctx, statements, args)
}

func (s *Session) exec(ctx context.Context, statements script, args []any) (Result, error) {
	calls, err := statements.bind(args)
	if err != nil {
		return Result{}, err
	}
	return s.finishAll(ctx, calls)
}

func (s *Session) query(ctx context.Context, statements script, args []any) (*Rows, error) {
	calls, err := statements.bind(args)
	if err != nil {
		return nil, err
	}
	if len(calls) == 0 {
		return &Rows{}, nil
	}
	last := calls[len(calls)-1]
	earlier, err := s.finishAll(ctx, calls[:len(calls)-1])
	if err != nil {
		return nil, err
	}
	return s.start(ctx, last.statement, last.args, earlier)
}

func (s *Session) finishAll(ctx context.Context, calls []call) (total Result, err error) {
	for _, c := range calls {
		rows, err := s.start(ctx, c.statement, c.args, total)
		if err != nil {
			return total, err
		}
		if total, err = rows.discard(); err != nil {
			return total, err
		}
	}
	return total, nil
}

// start returns rows whose counts and warnings go on from those of earlier statements.
func (s *Session) start(ctx context.Context, st sql.Statement, args []batch.Value, earlier Result) (*Rows, error) {
	ctx, done, err := s.db.begin(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.inner.Execute(ctx, st, args)
	if err != nil {
		done()
		return nil, blameClose(ctx, err)
	}
	return newRows(ctx, result, earlier, done), nil
}

// Run runs each statement of script as soon as it has been read, and yields its
// rows, which are closed when the loop goes on. The first error is the last
// thing yielded, also one that arose while rows were read. Errors call the script name.
func (s *Session) Run(ctx context.Context, name string, script io.Reader) iter.Seq2[*Rows, error] {
	return func(yield func(*Rows, error) bool) {
		for st, err := range sql.Split(name, script) {
			more := true
			if err == nil {
				more, err = s.offer(ctx, st, yield)
			}
			if more && err != nil {
				yield(nil, err)
			}
			if !more || err != nil {
				return
			}
		}
	}
}

// offer closes the statement's rows even if the loop's body panics.
func (s *Session) offer(ctx context.Context, st sql.Statement, yield func(*Rows, error) bool) (more bool, err error) {
	rows, err := s.start(ctx, st, nil, Result{})
	if err != nil {
		return true, err
	}
	defer func() {
		if err = rows.Close(); err == nil {
			err = rows.Err()
		}
	}()
	return yield(rows, nil), nil
}

// Location returns the session's time zone.
func (s *Session) Location() *time.Location { return s.inner.Location() }

// Progress is how much input a statement has read.
type Progress struct {
	Rows, Bytes int64
	TotalBytes  int64 // 0 if unknown
}

// Progress describes the session's newest statement. Any goroutine may call it.
func (s *Session) Progress() Progress { return Progress(s.inner.Progress()) }
