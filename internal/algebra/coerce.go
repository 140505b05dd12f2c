package algebra

import (
	"fmt"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

func isTextConstant(e *Expr) bool { return e.Op == OpConst && e.Type == batch.Text && e.Value.Valid }

// Coerce converts e where no CAST is needed: NULL to anything, INT to DOUBLE,
// TEXT to JSON and back, and a text constant to whatever it spells.
func Coerce(e *Expr, to batch.Type, zone string) (*Expr, error) {
	if err := refuseMonths(e); err != nil {
		return nil, blame(-1, err)
	}
	switch from := e.Type; {
	case isTextConstant(e) && to != batch.Text && to != batch.Null:
		return parseConstant(e.Value.Bytes, to, zone)
	case from == to, from == batch.Null,
		from == batch.Int && to == batch.Double,
		from == batch.Text && to == batch.JSON,
		from == batch.JSON && to == batch.Text:
		return NewCast(e, to, false, zone)
	}
	return nil, &TypeError{Arg: -1, Message: fmt.Sprintf("expected %s, found %s", to, e.Type), Hint: conversionHint(e.Type, to)}
}

func parseConstant(text string, to batch.Type, zone string) (*Expr, error) {
	location, err := literal.Zone(zone)
	if err != nil {
		return nil, err
	}
	times, err := literal.NewTimeParser("", location)
	if err != nil {
		return nil, err
	}
	v := batch.NewVector(to)
	if err := literal.AppendParsed(v, []byte(text), times); err != nil {
		if deep := CheckJSONDepth(to, []byte(text)); deep != nil {
			return nil, &TypeError{Arg: -1, Message: "the text " + deep.Error()}
		}
		return nil, &TypeError{Arg: -1, Message: fmt.Sprintf("%s %v", literal.SQL(batch.BytesOf(batch.Text, text)), err), Hint: spellings[to]}
	}
	return Const(v.Value(0)), nil
}

var spellings = map[batch.Type]string{
	batch.Timestamp: "write it like '2025-03-30 14:05:00', or use to_timestamp(text, format)",
	batch.Duration:  "write it like 90s, 10min or '2 hours'",
	batch.JSON:      `a JSON string has double quotes, as in '"on"'; ->> gives plain text`,
	batch.Array:     "write it like [1, 2.5]",
}

func conversionHint(from, to batch.Type) string {
	switch {
	case from.Numeric() && to == batch.Timestamp:
		return "to_timestamp(x) reads seconds since 1970, and epoch_ms(x) milliseconds"
	case from.Numeric() && to == batch.Duration:
		return "give the number a unit, as in 5s or x * 1s"
	case to.Numeric() && (from == batch.Timestamp || from == batch.Duration):
		return "epoch(x) gives seconds as a number"
	case from == batch.Blob && to.Numeric():
		return "functions such as read_int16_le(blob, offset) read a number out of a BLOB"
	case from == batch.Text && to == batch.Int:
		return "convert it with CAST(x AS INT) or CAST(x AS DOUBLE)"
	case castable(from, to):
		return fmt.Sprintf("convert it with CAST(x AS %s)", to)
	}
	return ""
}

// Unify brings expressions to one type. An error's Arg is the one that does not fit.
func Unify(exprs []*Expr, zone string) ([]*Expr, batch.Type, error) {
	if err := refuseMonths(exprs...); err != nil {
		return nil, batch.Null, err
	}
	t, err := commonType(exprs, zone)
	if err != nil {
		return nil, batch.Null, err
	}
	out := make([]*Expr, len(exprs))
	for i, e := range exprs {
		if out[i], err = Coerce(e, t, zone); err != nil {
			return nil, batch.Null, blame(i, err)
		}
	}
	return out, t, nil
}

// unifyAt unifies, in place, the expressions at the given places.
func unifyAt(exprs []*Expr, places []int, zone string) (batch.Type, *TypeError) {
	some := make([]*Expr, len(places))
	for k, i := range places {
		some[k] = exprs[i]
	}
	some, t, err := Unify(some, zone)
	if err != nil {
		return t, blameAmong(places, err)
	}
	for k, i := range places {
		exprs[i] = some[k]
	}
	return t, nil
}

func commonType(exprs []*Expr, zone string) (batch.Type, error) {
	t := batch.Null
	for i, e := range exprs {
		switch {
		case e.Type == t, e.Type == batch.Null, isTextConstant(e):
		case t == batch.Null:
			t = e.Type
		case t.Numeric() && e.Type.Numeric():
			t = batch.Double
		case t == batch.Text && e.Type == batch.JSON, t == batch.JSON && e.Type == batch.Text:
			t = batch.Text
		default:
			from, to := e.Type, t
			if to == batch.Text || to == batch.JSON || to.Numeric() && !from.Numeric() && from != batch.Text && from != batch.JSON {
				from, to = to, from
			}
			return t, &TypeError{Arg: i, Message: fmt.Sprintf("%s and %s do not mix", t, e.Type), Hint: conversionHint(from, to)}
		}
	}
	spellsFraction := func(e *Expr) bool {
		if !isTextConstant(e) {
			return false
		}
		_, notInt := parseConstant(e.Value.Bytes, batch.Int, zone)
		return notInt != nil
	}
	switch {
	case t == batch.Null && slices.ContainsFunc(exprs, isTextConstant):
		return batch.Text, nil
	case t == batch.Int && slices.ContainsFunc(exprs, spellsFraction):
		return batch.Double, nil
	}
	return t, nil
}

// NewCast builds CAST, or with try TRY_CAST.
func NewCast(e *Expr, to batch.Type, try bool, zone string) (*Expr, error) {
	if err := refuseMonths(e); err != nil {
		return nil, err
	}
	switch {
	case e.Type == to:
		return e, nil
	case e.Type == batch.Null:
		return Const(batch.NullOf(to)), nil
	case !castable(e.Type, to):
		return nil, &TypeError{Arg: 0, Message: fmt.Sprintf("cannot cast %s to %s", e.Type, to), Hint: conversionHint(e.Type, to)}
	case e.Op == OpConst && !e.Value.Valid:
		return Const(batch.NullOf(to)), nil
	case e.Op == OpConst && e.Type == batch.Int && to == batch.Double:
		return Const(batch.DoubleOf(float64(e.Value.Int))), nil
	case isTextConstant(e):
		// TIMESTAMP '…' is a literal, and wrong even if no row reaches it.
		parsed, err := parseConstant(e.Value.Bytes, to, zone)
		if err == nil {
			return parsed, nil
		} else if to == batch.Timestamp && !try {
			return nil, blame(0, err)
		}
	}
	cast := &Expr{Op: OpCast, Type: to, Args: []*Expr{e}}
	if try {
		cast.Name = "try"
	}
	if e.Type == batch.Timestamp || to == batch.Timestamp {
		cast.Zone = zone
	}
	return cast, nil
}

func castable(from, to batch.Type) bool {
	number := func(t batch.Type) bool { return t.Numeric() || t == batch.Bool }
	switch {
	case to == batch.Null:
		return false
	case from == batch.Text, to == batch.Text:
		return true
	case from == batch.Blob, to == batch.Blob:
		return false
	}
	return from == batch.JSON || to == batch.JSON || number(from) && number(to)
}

func castMayFail(from, to batch.Type) bool {
	return to != batch.Text && (from == batch.Text || from == batch.JSON) || from == batch.Double && to == batch.Int
}
