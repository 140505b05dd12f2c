package bind

import (
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// now binds now(), which is one time for all of a statement.
func (b *block) now(e *syntax.Expr) *algebra.Expr {
	if b.refuseAggregateClauses(e); len(e.Args) > 0 {
		b.fail(e.Span, "now takes no arguments")
	}
	if b.clock == nil {
		b.clock = algebra.Const(batch.IntOf(batch.Timestamp, time.Now().UnixNano()))
		b.places[b.clock] = e.Span
	}
	if b.kept {
		b.refuseNow()
	}
	return b.clock
}

// refuseNow is for a text that is stored. It is bound again at each restart, and must then mean the same.
func (b *binder) refuseNow() {
	if b.clock != nil {
		b.fail(b.places[b.clock], "now() cannot stand in a definition, whose rows must not depend on when it runs").
			WithHint("use it in the statement that reads the definition; for the latest rows use a window, and for the time of receipt FROM ARRIVAL")
	}
}
