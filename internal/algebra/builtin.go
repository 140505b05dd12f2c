package algebra

import (
	"cmp"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// builtin is a row of the tables of scalar functions and operators.
type builtin struct {
	// names holds the name and then its aliases, between commas.
	names string
	// forms holds the signatures, between commas, each like "INT INT > INT". A
	// last argument that ends in "..." may repeat, and a result that ends in "!"
	// can be an error.
	forms               string
	usage, doc, example string
	zoned               bool

	// prepare adjusts the arguments before a signature is chosen. If it returns
	// an expression, that stands for the whole call.
	prepare func(args []*Expr, zone string) (*Expr, error)
	// finish checks a resolved call, and returns it or what it is short for.
	finish func(call *Expr, zone string) (*Expr, error)
	// pattern, unless nil, checks the second argument where that is a constant
	// TEXT. Where it is not, the call can fail.
	pattern func(text string) error

	function *Function
	fails    []bool // for each signature
}

var (
	builtins       = map[*Function]*builtin{}
	functionByName = map[string]*Function{}
	functionList   []*Function
)

func init() {
	for _, b := range operators() {
		b.define(OperatorKind)
	}
	for _, b := range slices.Concat(conditionals(), mathScalars(), bitScalars(), textScalars(), timeScalars(), payloadScalars(), arrayScalars()) {
		b.define(ScalarKind)
	}
	for _, b := range aggregates() {
		b.define(AggregateKind)
	}
	for _, b := range overFunctions() {
		b.define(OverKind)
	}
	for _, f := range functionList {
		functionByName[f.Name] = f
		for _, alias := range f.Aliases {
			functionByName[alias] = f
		}
	}
}

func (b builtin) define(kind FunctionKind) {
	names := strings.Split(b.names, ", ")
	b.function = &Function{
		Name: names[0], Aliases: names[1:], Kind: kind,
		Usage: b.usage, Doc: b.doc, Example: b.example, Zoned: b.zoned,
	}
	for form := range strings.SplitSeq(b.forms, ", ") {
		args, result, _ := strings.Cut(form, "> ")
		result, fails := strings.CutSuffix(result, "!")
		args, variadic := strings.CutSuffix(args, "... ")
		s := Signature{Result: formType(result), Variadic: variadic}
		for _, name := range strings.Fields(args) {
			s.Args = append(s.Args, formType(name))
		}
		b.function.Signatures, b.fails = append(b.function.Signatures, s), append(b.fails, fails)
	}
	builtins[b.function] = &b
	functionList = append(functionList, b.function)
}

func formType(name string) batch.Type {
	t, ok := batch.TypeNamed(name)
	switch {
	case name == "ANY":
		return Any
	case !ok:
		panic("algebra: a signature names the unknown type " + name)
	}
	return t
}

// Functions lists the built-in operators and functions of every kind, by name.
func Functions() []*Function {
	return slices.SortedFunc(slices.Values(functionList), func(a, b *Function) int { return cmp.Compare(a.Name, b.Name) })
}

// FunctionNamed finds a built-in by its name or an alias, in any letter case, or returns nil.
func FunctionNamed(name string) *Function { return functionByName[strings.ToLower(name)] }

// Describe spells out a call of the signature, as in "round(DOUBLE, INT)".
func (s Signature) Describe(name string) string {
	text := name + "(" + typeList(s.Args, ", ")
	if s.Variadic {
		text += "..."
	}
	return text + ")"
}

func typeList(types []batch.Type, separator string) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = "ANY"
		if t != Any {
			names[i] = t.String()
		}
	}
	return strings.Join(names, separator)
}

func (s Signature) takesCount(n int) bool { return n == len(s.Args) || s.Variadic && n > len(s.Args) }

func (s Signature) argType(i int) batch.Type { return s.Args[min(i, len(s.Args)-1)] }

// Takes reports whether args have the signature's types as they stand.
func (s Signature) Takes(args []*Expr) bool {
	if !s.takesCount(len(args)) {
		return false
	}
	chosen := Any
	for i, arg := range args {
		want := s.argType(i)
		if want == Any {
			if chosen == Any {
				chosen = arg.Type
			}
			want = chosen
		}
		if arg.Type != want {
			return false
		}
	}
	return true
}

// MayFail reports whether some input makes e an error, running out of room aside.
func (e *Expr) MayFail() bool {
	return e.Any(func(x *Expr) bool {
		switch x.Op {
		case OpCast:
			return x.Name != "try" && castMayFail(x.Args[0].Type, x.Type)
		case OpCall:
			return x.User != nil || callMayFail(x)
		}
		return false
	})
}

func callMayFail(call *Expr) bool {
	b := builtins[FunctionNamed(call.Name)]
	if b == nil {
		return true
	}
	if b.pattern != nil && len(call.Args) > 1 && call.Args[1].Type == batch.Text && call.Args[1].Op != OpConst {
		return true
	}
	at := slices.IndexFunc(b.function.Signatures, func(s Signature) bool { return s.Takes(call.Args) })
	return at < 0 || b.fails[at]
}
