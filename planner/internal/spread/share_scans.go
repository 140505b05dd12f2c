package spread

import (
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// A reading is some scans of one stream, and the nodes whose rows they want.
type reading struct {
	stream algebra.Fingerprint
	scans  []*algebra.Node
	choice
}

// A choice names nodes, and has the test for their rows over all of the stream's columns. Without names it is of every node.
type choice struct {
	names []string
	cond  *algebra.Expr
}

func (c choice) overlaps(other choice) bool {
	return c.names == nil || other.names == nil || slices.ContainsFunc(c.names, func(name string) bool { return slices.Contains(other.names, name) })
}

func (c choice) or(other choice) choice {
	if c.names == nil || other.names == nil {
		return choice{}
	}
	names := slices.Concat(c.names, other.names)
	slices.Sort(names)
	return choice{slices.Compact(names), &algebra.Expr{Op: algebra.OpOr, Type: batch.Bool, Args: []*algebra.Expr{c.cond, other.cond}}}
}

// shareScans makes one scan of all that read the same sensors, since a
// sensor samples once and its rows need travel to a node only once.
//
//	Union ← (Scan s (a), Scan s (b))   →   Union ← (Project a ← #1, Project b ← #1), #1 = Scan s (a, b)
//
// Scans that want different nodes have no row in common, and stay apart:
//
//	SELECT a FROM s WHERE mote = 1 UNION ALL SELECT b FROM s WHERE mote = 2
func (p *placer) shareScans(plan *algebra.Node, readings []reading) *algebra.Node {
	shared := map[*algebra.Node]*algebra.Node{}
	for _, r := range readings {
		one := r.scans[0]
		if len(r.scans) > 1 {
			one = widest(r.scans)
			for _, n := range r.scans {
				shared[n] = one
			}
		}
		p.chosen[one] = r.choice
	}
	// The result is the plan that later rewrites stand for.
	defer clear(p.standsFor)
	return p.transform(plan, func(old, n *algebra.Node) *algebra.Node {
		one := shared[old]
		if one == nil {
			return n
		} else if slices.Equal(one.Schema, old.Schema) && p.hints[old] == (algebra.Hint{}) {
			return one
		}
		columns := algebra.NamedColumns(old.Schema)
		for i, c := range old.Op.(*algebra.Scan).Keep {
			columns[i].Expr = algebra.Column(slices.Index(one.Op.(*algebra.Scan).Keep, c), old.Schema[i].Type)
		}
		return algebra.Projected(one, columns)
	})
}

// widest returns a scan with the columns of all.
func widest(scans []*algebra.Node) *algebra.Node {
	var keep []int
	for _, n := range scans {
		keep = append(keep, n.Op.(*algebra.Scan).Keep...)
	}
	slices.Sort(keep)
	scan := *scans[0].Op.(*algebra.Scan)
	scan.Keep = slices.Compact(keep)
	return algebra.New(&scan)
}

// streamOf is the same for scans that differ only in the columns that they put out.
func streamOf(scan *algebra.Scan) algebra.Fingerprint {
	bare := *scan
	bare.Keep = nil
	return algebra.FingerprintOf(&bare)
}

// readings groups the scans of streams that start in the network, so that no two groups want the same rows.
func (p *placer) readings(plan *algebra.Node) (all []reading) {
	operators := plan.Operators()
	for _, n := range operators {
		scan, ok := n.Op.(*algebra.Scan)
		if !ok || !scan.Source.Options.Has("node") && !scan.Source.Options.Has("node_column") {
			continue
		}
		readers := slices.DeleteFunc(slices.Clone(operators), func(other *algebra.Node) bool { return !slices.Contains(other.Inputs, n) })
		r := reading{streamOf(scan), []*algebra.Node{n}, p.nodesChosen(scan, readers)}
		own := r.choice
		all = slices.DeleteFunc(all, func(other reading) bool {
			joins := other.stream == r.stream && own.overlaps(other.choice)
			if joins {
				r.scans, r.choice = slices.Concat(other.scans, r.scans), other.or(r.choice)
			}
			return joins
		})
		all = append(all, r)
	}
	return all
}
