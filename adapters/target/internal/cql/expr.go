package cql

import (
	"math"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// opAtom marks SQL that is already written, in Name. No other variable gets past the screen.
const opAtom = algebra.OpVariable

func atom(text string, t batch.Type) *algebra.Expr {
	return &algebra.Expr{Op: opAtom, Type: t, Name: text}
}

// sql writes an expression so that it binds to the same types again. It gives "" for nil.
func sql(e *algebra.Expr) string {
	if e == nil {
		return ""
	}
	var texts []string
	verbatim := func(text string) *algebra.Expr {
		texts = append(texts, text)
		return algebra.Column(len(texts)-1, batch.Null)
	}
	return e.Replace(func(x *algebra.Expr) *algebra.Expr {
		switch x.Op {
		case opAtom:
			return verbatim(x.Name)
		case algebra.OpConst:
			return verbatim(constant(x.Value))
		}
		return nil
	}).Format(texts)
}

func constant(v batch.Value) string {
	text := literal.SQL(v)
	switch {
	case !v.Valid && v.Type != batch.Null:
		return "CAST(NULL AS " + v.Type.String() + ")"
	case v.Type == batch.Double && !math.IsInf(v.Float, 0) && !strings.ContainsAny(text, ".eE"):
		text += ".0"
	}
	if strings.HasPrefix(text, "-") {
		return "(" + text + ")" // after another minus it would begin a comment
	}
	return text
}

func list(exprs []*algebra.Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = sql(e)
	}
	return strings.Join(texts, ", ")
}
