package connector

import (
	"context"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Sink is the side of a connector that delivers rows.
type Sink struct {
	Doc     string
	Options []Option
	// Formats says that the sink takes the option format, with the options of the format that it names.
	Formats bool
	// Check, unless nil, refuses options that do not go together, best with an *algebra.OptionError. Once a query
	// is to write to the sink it is called again with the columns, which are nil before. It reads no secret and opens nothing.
	Check func(o algebra.Options, columns batch.Schema) error
	// Uniform, unless nil, reports whether the rows of all queries must have the same columns.
	Uniform func(algebra.Options) bool
	// Open connects. The context is for that alone.
	Open func(ctx context.Context, c Config) (Sender, error)
}

// Rows are on their way to a sink. They have no selection, and are good until Send returns.
type Rows struct {
	*batch.Batch
	// Schema may differ from one call to the next. It ends with IDColumn, unless that is "".
	Schema   batch.Schema
	IDColumn string
	// IDs has each row's id, which is the same at every attempt. It is letters, digits and a hyphen.
	IDs  []string
	Zone *time.Location
}

// Sender is an open sink, for one goroutine.
type Sender interface {
	// Send returns how many of the first rows the other end has taken for good. It may take fewer than all, but without
	// an error at least one. The rest come again: after any error but a *Refusal to a new Sender, and after a pause.
	Send(ctx context.Context, rows Rows) (sent int, err error)
	Close() error
}

// Refusal is the error for a row that no attempt could deliver: the one after those sent. It is counted, kept in system.errors and passed over.
type Refusal struct{ Cause string }

func (r *Refusal) Error() string { return r.Cause }

// Pause is an error with which the other end has said how long to wait.
type Pause struct {
	error
	For time.Duration
}

// PauseFor wraps an error in a *Pause.
func PauseFor(d time.Duration, err error) error { return &Pause{err, d} }
