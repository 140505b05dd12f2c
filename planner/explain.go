package planner

import "github.com/moteql/moteql/internal/algebra"

// Explain draws a plan, a line for each operator with its inputs under it.
// note, unless nil, gives more to say of an operator.
func Explain(plan *algebra.Node, note func(*algebra.Node) string) (lines []string) {
	var draw func(n *algebra.Node, first, later string)
	draw = func(n *algebra.Node, first, later string) {
		line := first + n.String()
		if note != nil {
			line += note(n)
		}
		lines = append(lines, line)
		for i, input := range n.Inputs {
			switch {
			case len(n.Inputs) == 1:
				draw(input, later, later)
			case i < len(n.Inputs)-1:
				draw(input, later+"├─ ", later+"│  ")
			default:
				draw(input, later+"└─ ", later+"   ")
			}
		}
	}
	draw(plan, "", "")
	return lines
}
