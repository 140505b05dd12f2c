package placed

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
)

// Runner is a Target whose nodes take jobs from a running engine, at their URL.
type Runner interface {
	Target
	// Job returns one that has not started, for a plan that lacks nothing. The name is what the node's own tools show.
	Job(name string, plan *algebra.Node, node *network.Node) (algebra.RemoteJob, error)
}

// Piece is one or more steps, as a tree with a Receive leaf for each of Inputs.
type Piece struct {
	Plan   *algebra.Node // nil once it is part of another
	Inputs []int         // earlier pieces, each once
}

// Fuse makes a piece part of its only reader, where together says that their rows need not travel and the target can run the two as one.
func Fuse(pieces []Piece, target Target, together func(from, to int) bool) {
	readers := make([]int, len(pieces))
	for _, p := range pieces {
		for _, from := range p.Inputs {
			readers[from]++
		}
	}
	for to := range pieces {
		for _, from := range pieces[to].Inputs {
			if readers[from] > 1 || pieces[from].Plan == nil || !together(from, to) {
				continue
			} else if fused := pieces[to].with(from, pieces[from]); target.Lacks(fused.Plan) == "" {
				pieces[to], pieces[from] = fused, Piece{}
			}
		}
	}
}

// with returns the piece with another, whose index is given, in the place of its leaves for that one.
func (p Piece) with(index int, other Piece) (fused Piece) {
	var rebuild func(of Piece) *algebra.Node
	rebuild = func(of Piece) *algebra.Node {
		return of.Over(func(from int, leaf *algebra.Node) *algebra.Node {
			if from == index {
				return rebuild(other)
			} else if !slices.Contains(fused.Inputs, from) {
				fused.Inputs = append(fused.Inputs, from)
			}
			return algebra.New(&algebra.Receive{Input: slices.Index(fused.Inputs, from), Schema: leaf.Schema, Traits: leaf.Traits})
		})
	}
	fused.Plan = rebuild(p)
	return fused
}

// Over returns the plan with other nodes in the place of its Receive leaves.
func (p Piece) Over(input func(piece int, leaf *algebra.Node) *algebra.Node) *algebra.Node {
	done := map[*algebra.Node]*algebra.Node{}
	for _, n := range p.Plan.Operators() {
		if leaf, ok := n.Op.(*algebra.Receive); ok {
			done[n] = input(p.Inputs[leaf.Input], n)
		} else {
			done[n] = n.MapInputs(func(under *algebra.Node) *algebra.Node { return done[under] })
		}
	}
	return done[p.Plan]
}
