// Package bind turns a syntax tree into the algebra.
//
// A SELECT block is bound in two steps. The first resolves names and types, and
// gives every value that is not a scalar expression a slot: a column of FROM, an
// aggregate, a subquery. Until the second step, an expression's columns are
// slots. The second builds the operators from FROM upward, and a frame says where
// each slot stands in the newest one.
package bind

import (
	"errors"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// binder binds one text. It keeps the first mistake and goes on with stand-in
// values, so that callers need not check. What is built after a mistake is never used.
type binder struct {
	meta.SchemaSource
	text, zone string
	args       []batch.Value
	err        *syntax.Error
	inAQL      bool
	// kept is set for a text of the catalog, whose paths were allowed when it was stored.
	kept bool
	// live makes a stream without a path stand for the rows that will be appended to it.
	live bool
	// marking keeps what operators say of node= and work=, for placement.
	marking bool
	// exporting keeps variables as such, since motes hear of their changes.
	exporting bool
	// running is set where the plan is to be run, and not only shown or stored.
	running bool
	// defining is set in a computed column, which must give the same for ever.
	defining bool

	slots  []*slot
	places map[*algebra.Expr]syntax.Span // of each reference to a slot
	with   []namedQuery                  // the innermost last
	views  []string                      // those being read, to find a cycle
	files  []syntax.Name                 // the paths in the text, made absolute
	clock  *algebra.Expr                 // the value of now(), if the text has used it
	spent  *spending
}

func newBinder(source meta.SchemaSource, text, zone string, args []batch.Value) *binder {
	return &binder{SchemaSource: source, text: text, zone: zone, args: args, places: map[*algebra.Expr]syntax.Span{}, spent: &spending{}}
}

// stored returns a binder for a text that the catalog holds.
func (b *binder) stored(text, zone string) *binder {
	inner := newBinder(b.SchemaSource, text, zone, nil)
	inner.views, inner.spent, inner.live, inner.marking, inner.exporting = b.views, b.spent, b.live, b.marking, b.exporting
	inner.kept, inner.running = true, b.running
	return inner
}

// fail notes a mistake, and returns it for the caller to add a hint.
func (b *binder) fail(at syntax.Span, format string, args ...any) *syntax.Error {
	err := syntax.Errorf(at, format, args...)
	if b.err == nil {
		b.err = err
	}
	return err
}

// failWith notes an error of another package, whose text may end in a hint.
func (b *binder) failWith(at syntax.Span, err error) *syntax.Error {
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		return b.fail(at, "%s", mistake.Message).WithHint(mistake.Hint)
	}
	message, hint, _ := strings.Cut(err.Error(), "\nhint: ")
	return b.fail(at, "%s", message).WithHint(hint)
}

// spelling returns what was written at a place, on one line.
func (b *binder) spelling(at syntax.Span) string {
	return strings.Join(strings.Fields(b.text[min(at.From, len(b.text)):min(at.To, len(b.text))]), " ")
}

func null() *algebra.Expr { return algebra.Const(batch.Value{}) }

func integer(n int64) *algebra.Expr { return algebra.Const(batch.IntOf(batch.Int, n)) }

func boolean(b bool) *algebra.Expr { return algebra.Const(batch.BoolOf(b)) }

func text(s string) *algebra.Expr { return algebra.Const(batch.BytesOf(batch.Text, s)) }
