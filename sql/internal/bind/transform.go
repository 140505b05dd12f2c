package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// A use is that of a transformer in the text of a view.
type use struct{ transformer, view string }

// noteUse comes before the transformer's inputs are bound where it can, so that a fault in those does not hide the use.
func (b *binder) noteUse(t *meta.Transformer) {
	if len(b.views) > 0 {
		b.spent.transformers = append(b.spent.transformers, use{t.Name, b.views[len(b.views)-1]})
	}
}

// transform gives the event time, and then the attributes of the transformer's type.
func (b *binder) transform(t *meta.Transformer, op syntax.Operator, inputs []flow) flow {
	if len(inputs) != len(t.In) {
		b.fail(op.Name.Span, "%s takes %s, and here it has %d", t.Name, literal.Count(len(t.In), "input"), len(inputs)).
			WithHint("its inputs are of the types " + strings.Join(t.InNames(), ", "))
	}
	var nodes []*algebra.Node
	for i := 0; i < len(inputs) && b.refuseClock(inputs[i]); i++ {
		nodes = append(nodes, b.conformed(t, i, b.inTimeOrder(inputs[i], op)))
	}
	if b.err != nil {
		return flowOf(standIn(), op.Span)
	}
	rows := algebra.New(&t.Transform, nodes...)
	time := algebra.Named{Name: algebra.TimeAttribute, Expr: algebra.EventTime()}
	return flowOf(tableOf(algebra.Projected(rows, slices.Insert(algebra.NamedColumns(rows.Schema), 0, time))), op.Span)
}

// conformed picks the columns of an input that its type's attributes name.
func (b *binder) conformed(t *meta.Transformer, input int, f flow) *algebra.Node {
	typ := &t.In[input]
	which := "the input " + cmp.Or(t.Labels[input], strconv.Itoa(input+1)) + " of " + t.Name
	var columns []algebra.Named
	for _, a := range typ.Schema() {
		i := slices.IndexFunc(f.fields, func(c field) bool { return c.role != originField && sameName(c.name, a.Name) })
		if i < 0 {
			b.fail(f.span, "%s is of the type %s, and has no column for its attribute %s %s", which, typ.Name, a.Name, a.Type).
				WithHint("its columns are " + strings.Join(f.table().node.Schema.Names(), ", ") + "; name one with AS")
			continue
		}
		value, err := algebra.Coerce(f.column(i), a.Type, b.zone)
		if err != nil {
			b.fail(f.span, "%s is of the type %s, whose attribute %s is %s, but its column %s is %s", which, typ.Name, a.Name, a.Type, f.fields[i].name, f.column(i).Type).
				WithHint("convert it with CAST")
			continue
		}
		columns = append(columns, algebra.Named{Name: a.Name, Expr: value})
	}
	return algebra.Projected(f.node, columns)
}

// transformed binds name(input, …) in FROM.
func (b *binder) transformed(from *syntax.From) table {
	if sameName(from.Name.Text, exportedName) {
		return b.exported(from)
	}
	t := b.transformerNamed(from.Name)
	if t == nil {
		return standIn()
	}
	b.noteUse(t)
	inputs := b.inputsOf(from.Inputs)
	if b.err != nil {
		return standIn()
	}
	return b.transform(t, syntax.Operator{Span: from.Span, Name: from.Name}, inputs).table()
}

func (b *binder) inputsOf(written []*syntax.From) (inputs []flow) {
	for _, in := range written {
		var rows table
		switch b.spendItems(1, in.Span); {
		case b.err != nil:
			return nil
		case in.Query != nil:
			rows = b.query(in.Query, nil, nil)
		case in.File.Text != "":
			rows = b.file(in.File)
		case in.Inputs != nil:
			rows = b.transformed(in)
		default:
			rows = b.named(in.Name)
		}
		inputs = append(inputs, flowOf(b.renamed(rows, in.Columns), in.Span))
	}
	return inputs
}

// applyTransformer binds one as an operator of AQL or a pipeline.
func (b *binder) applyTransformer(t *meta.Transformer, op syntax.Operator, inputs []flow) flow {
	b.noteUse(t)
	b.arguments(op, t.Name, "", placementParams...)
	return b.marked(op, inputs, func(in []flow) []flow { return []flow{b.transform(t, op, in)} })[0]
}

func (b *binder) aqlTransform(t *meta.Transformer, op syntax.Operator, flows []flow) []flow {
	if op.Input == 0 {
		return []flow{b.applyTransformer(t, op, flows)}
	}
	flows[op.Input-1] = b.applyTransformer(t, op, flows[op.Input-1:op.Input])
	return flows
}

// combiner returns the transformer that takes the branches of stages[0] as its inputs, if stages[1] is such.
// One with a single input takes them merged, as other operators do.
func (p *piping) combiner(stages []*syntax.Stage) *meta.Transformer {
	if len(stages) < 2 || len(stages[0].Branches) < 2 || stages[1].Operator == nil {
		return nil
	} else if t := p.findTransformer(stages[1].Operator.Name.Text); t != nil && len(t.In) > 1 {
		return t
	}
	return nil
}

// combineHeads binds (Sense… | Sense…) -> name.
func (p *piping) combineHeads(t *meta.Transformer, stages []*syntax.Stage, numbered bool) flow {
	var flows []flow
	for _, branch := range stages[0].Branches {
		flows = append(flows, p.head(branch, false))
	}
	if !numbered {
		return p.combine(t, stages, flows, 0)
	}
	return p.combine(t, stages, flows, 1)
}

func (p *piping) combine(t *meta.Transformer, stages []*syntax.Stage, flows []flow, origins int) flow {
	if p.err != nil {
		return flow{}
	}
	for i := range flows {
		flows[i].span = stages[0].Branches[i].Span
	}
	return p.pipeThrough(t, stages[1].Operator, flows, origins)
}

// pipeThrough numbers a transformer's rows anew for each of the splits that it stands in.
func (p *piping) pipeThrough(t *meta.Transformer, op *syntax.Operator, inputs []flow, origins int) flow {
	f := p.applyTransformer(t, *op, inputs)
	for range origins {
		f = f.withOrigin()
	}
	return f
}

func (f flow) origins() (n int) {
	for _, c := range f.fields {
		if c.role == originField {
			n++
		}
	}
	return n
}
