package algebra

// Exportable returns a plan that can be serialised although it reads variables. Each stands
// in it as a coalesce that has the variable's name, of the value that it has now.
func Exportable(plan *Node) *Node {
	return plan.Rebuilt(func(n *Node) *Node {
		return n.WithParts(func(e *Expr) *Expr {
			if e.Op != OpVariable {
				return nil
			}
			return &Expr{Op: OpCoalesce, Type: e.Type, Name: e.Name, Args: []*Expr{Const(e.Variable.Value)}}
		})
	})
}

// ExportedVariable returns the name of the variable that e stands for in an Exportable plan, or "".
func (e *Expr) ExportedVariable() string {
	if e.Op != OpCoalesce || len(e.Args) != 1 {
		return ""
	}
	return e.Name
}

// Rebuilt applies a rule to each node once, over what it has given for the node's inputs.
func (n *Node) Rebuilt(rule func(*Node) *Node) *Node {
	done := map[*Node]*Node{}
	for _, old := range n.Operators() {
		done[old] = rule(old.MapInputs(func(input *Node) *Node { return done[input] }))
	}
	return done[n]
}

// WithParts returns n with Replace applied to its expressions.
func (n *Node) WithParts(with func(*Expr) *Expr) *Node {
	return New(WithExprs(n.Op, func(e *Expr) *Expr { return e.Replace(with) }), n.Inputs...)
}

// WithLeaves is Rebuilt for a rule that only replaces nodes with no inputs.
func (n *Node) WithLeaves(replace func(*Node) *Node) *Node {
	return n.Rebuilt(func(n *Node) *Node {
		if len(n.Inputs) == 0 {
			return replace(n)
		}
		return n
	})
}
