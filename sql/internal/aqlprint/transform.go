package aqlprint

import "github.com/moteql/moteql/internal/algebra"

// transform finds a Transform under the projection that adds its event time.
func (p *printer) transform(n *algebra.Node) *flow {
	op, ok := n.Input().Op.(*algebra.Transform)
	if !ok {
		return nil
	}
	// The binder puts a projection on each input, to pick the attributes of its type.
	var inputs []*algebra.Node
	for _, picked := range n.Input().Inputs {
		inputs = append(inputs, picked.Input())
	}
	f := p.combined(inputs)
	if f != nil {
		f.add(op.Name)
		f.gives(n.Schema.Names())
	}
	return f
}
