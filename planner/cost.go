package planner

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
)

// stateful reports whether n's operator carries anything from one row to the next.
func stateful(n *algebra.Node) bool {
	switch n.Op.(type) {
	case *reference, *algebra.Scan, *algebra.Values, *algebra.Filter, *algebra.Project, *algebra.Unnest:
		return false
	}
	return true
}

func readsStdin(n *algebra.Node) bool {
	scan, ok := n.Op.(*algebra.Scan)
	return ok && scan.Source.Options.Get("path") == "-"
}

// costly reports whether running n's operator once is worth more than pushing
// each reader's filters under it. Putting a source in time order is not.
func costly(n *algebra.Node) bool {
	switch op := n.Op.(type) {
	case *algebra.Reorder:
		return false
	case *algebra.Sort:
		return len(op.Keys) > 1 || !n.Ordered
	}
	return stateful(n) || algebra.CallsRegistered(n.Op) || readsStdin(n)
}

func branches(n *algebra.Node) bool { return len(n.Inputs) > 1 }

// anywhere returns a test of whether a node or any under it passes a test.
func anywhere(test func(*algebra.Node) bool) (within func(*algebra.Node) bool) {
	known := map[*algebra.Node]bool{}
	return func(n *algebra.Node) bool {
		found, ok := known[n]
		if !ok {
			found = test(n) || slices.ContainsFunc(n.Inputs, within)
			known[n] = found
		}
		return found
	}
}

// maxCopied bounds the operators of a subgraph that is copied for each of its readers.
const maxCopied = 256

// unrepeatable returns a test of whether a subgraph has to be shared: standard
// input can be read only once, and nested copies would double at each level.
func unrepeatable() func(*algebra.Node) bool {
	sizes := map[*algebra.Node]int{}
	var size func(n *algebra.Node) int
	size = func(n *algebra.Node) int {
		if sizes[n] == 0 {
			total := 1
			for _, input := range n.Inputs {
				total += size(input)
			}
			sizes[n] = min(total, maxCopied)
		}
		return sizes[n]
	}
	return anywhere(func(n *algebra.Node) bool { return readsStdin(n) || size(n) == maxCopied })
}
