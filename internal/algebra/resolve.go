package algebra

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// TypeError says why an expression cannot be built.
type TypeError struct {
	Arg           int // the argument at fault, or -1
	Message, Hint string
}

func (e *TypeError) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "\nhint: " + e.Hint
}

// blame lays an error at an argument's door.
func blame(arg int, err error) *TypeError {
	if t, ok := errors.AsType[*TypeError](err); ok {
		return &TypeError{Arg: arg, Message: t.Message, Hint: t.Hint}
	}
	return &TypeError{Arg: arg, Message: err.Error()}
}

// blameAmong renumbers an error about some arguments, which stand at the given places.
func blameAmong(places []int, err error) *TypeError {
	if t, ok := errors.AsType[*TypeError](err); ok && t.Arg >= 0 {
		return blame(places[t.Arg], t)
	}
	return blame(-1, err)
}

// NewCall builds a call of a scalar function or operator. What comes back may be
// another expression with the same meaning. A comparison of an INT with a DOUBLE
// keeps both types, since neither holds all values of the other.
func NewCall(f *Function, args []*Expr, zone string) (*Expr, error) {
	b := builtins[f]
	if b == nil {
		b = &builtin{}
	}
	if b.prepare != nil && f.takesCount(len(args)) {
		args = slices.Clone(args)
		if e, err := b.prepare(args, zone); e != nil || err != nil {
			return e, err
		}
	}
	args, result, err := Resolve(f, args, zone)
	if err != nil {
		return nil, err
	}
	call := &Expr{Op: OpCall, Type: result, Name: f.Name, Args: args}
	if f.Scalar != nil {
		call.User = f
	}
	if f.Zoned && (result == batch.Timestamp || slices.Contains(ExprTypes(args), batch.Timestamp)) {
		call.Zone = zone
	}
	if b.pattern != nil && len(args) > 1 && isTextConstant(args[1]) {
		if err := b.pattern(args[1].Value.Bytes); err != nil {
			return nil, blame(1, err)
		}
	}
	if b.finish != nil {
		return b.finish(call, zone)
	}
	return call, nil
}

func callNamed(name, zone string, args ...*Expr) (*Expr, error) {
	return NewCall(FunctionNamed(name), args, zone)
}

func (f *Function) takesCount(n int) bool {
	return slices.ContainsFunc(f.Signatures, func(s Signature) bool { return s.takesCount(n) })
}

// Resolve picks the signature of f that asks least of the arguments, the first
// of equals, and returns them converted, with the type of the result.
func Resolve(f *Function, args []*Expr, zone string) ([]*Expr, batch.Type, error) {
	if !f.takesCount(len(args)) {
		return nil, batch.Null, countError(f, len(args))
	}
	if err := refuseMonths(args...); err != nil {
		return nil, batch.Null, err
	}
	var best []*Expr
	var result batch.Type
	var faults []*TypeError
	least := -1
	for _, s := range f.Signatures {
		if !s.takesCount(len(args)) {
			continue
		}
		converted, t, fault := s.apply(args, zone)
		if fault != nil {
			faults = append(faults, fault)
		} else if cost := conversionCost(args, converted); least < 0 || cost < least {
			best, result, least = converted, t, cost
		}
	}
	if least < 0 {
		return nil, batch.Null, mismatchError(f, args, faults)
	}
	return best, result, nil
}

func (s Signature) apply(args []*Expr, zone string) ([]*Expr, batch.Type, *TypeError) {
	out := slices.Clone(args)
	var open []int
	for i, arg := range args {
		var err error
		if want := s.argType(i); want == Any {
			open = append(open, i)
		} else if out[i], err = Coerce(arg, want, zone); err != nil {
			return nil, batch.Null, blame(i, err)
		}
	}
	chosen, fault := unifyAt(out, open, zone)
	if s.Result != Any {
		chosen = s.Result
	}
	return out, chosen, fault
}

func conversionCost(args, converted []*Expr) int {
	cost := 0
	for i, arg := range args {
		switch arg.Type {
		case converted[i].Type, batch.Null:
		case batch.Int:
			cost++
		default:
			cost += 4
		}
	}
	return cost
}

func countError(f *Function, n int) error {
	var counts []string
	for _, s := range f.Signatures {
		count := strconv.Itoa(len(s.Args))
		if s.Variadic {
			count += " or more"
		}
		counts = append(counts, count)
	}
	slices.Sort(counts)
	wanted := strings.Join(slices.Compact(counts), " or ") + " arguments"
	if wanted == "1 arguments" {
		wanted = "1 argument"
	}
	err := &TypeError{Arg: -1, Message: fmt.Sprintf("%s takes %s, not %d", f.Name, wanted, n)}
	if f.Usage != "" {
		err.Hint = "write " + f.Usage
	}
	return err
}

// mismatchError explains why no signature fits, given what is wrong with each.
func mismatchError(f *Function, args []*Expr, faults []*TypeError) error {
	// The signature that got furthest is the one that was probably meant.
	fault := slices.MaxFunc(faults, func(a, b *TypeError) int { return a.Arg - b.Arg })
	if isTextConstant(args[fault.Arg]) || slices.Contains(f.Signatures[0].Args, Any) && f.Kind == OperatorKind {
		return faults[slices.IndexFunc(faults, func(t *TypeError) bool { return t.Arg == fault.Arg })]
	}
	err := &TypeError{Arg: fault.Arg, Hint: fault.Hint}
	err.Message = fmt.Sprintf("%s cannot take %s", f.Name, typeList(ExprTypes(args), " and "))
	if f.Kind == OperatorKind {
		err.Message = "the operator " + err.Message
	}
	if err.Hint == "" {
		var forms []string
		for _, s := range f.Signatures {
			forms = append(forms, s.Describe(""))
		}
		err.Hint = "it takes " + strings.Join(forms, ", ")
	}
	return err
}

// NewCase builds a CASE from when, then, …, else. With no else, that is NULL.
func NewCase(args []*Expr, zone string) (*Expr, error) {
	args = slices.Clone(args)
	if len(args)%2 == 0 {
		args = append(args, Const(batch.Value{}))
	}
	var results []int
	for i := range args {
		var err error
		if i%2 == 1 || i == len(args)-1 {
			results = append(results, i)
		} else if args[i], err = Coerce(args[i], batch.Bool, zone); err != nil {
			return nil, blame(i, err)
		}
	}
	t, fault := unifyAt(args, results, zone)
	if fault != nil {
		return nil, fault
	}
	return &Expr{Op: OpCase, Type: t, Args: args}, nil
}
