package exec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/exec/internal/state"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/dataflow"
)

// prepared implements dataflow.Prepared.
type prepared struct {
	plan   *algebra.Node
	finite map[*algebra.Node]finiteRows
}

func (p *prepared) Plan() *algebra.Node { return p.plan }

type finiteRows struct {
	batches []*batch.Batch
	// print is of the rows, as a table or a file may change between one query's start and the next.
	// It is also of their plan, as two tables that are equal now may later differ.
	print algebra.Fingerprint
}

// Live reports whether a plan reads rows that are yet to come.
func Live(n *algebra.Node) bool {
	return reaches(n, func(*algebra.Node) bool { return true }, map[*algebra.Node]bool{})
}

// Endless reports whether it does so with nothing that would end it.
func Endless(n *algebra.Node) bool {
	return reaches(n, func(n *algebra.Node) bool {
		switch op := n.Op.(type) {
		case *algebra.Scan:
			return op.Source.Options.Get("connector") != algebra.Replay
		case *algebra.Limit:
			return op.Count < 0
		case *algebra.Until:
			return false
		}
		return true
	}, map[*algebra.Node]bool{})
}

// reaches looks for a way to a live Scan on which every node is open.
func reaches(n *algebra.Node, open func(*algebra.Node) bool, seen map[*algebra.Node]bool) bool {
	if seen[n] || !open(n) {
		return false
	}
	seen[n] = true
	scan, ok := n.Op.(*algebra.Scan)
	return ok && scan.Live || slices.ContainsFunc(n.Inputs, func(input *algebra.Node) bool { return reaches(input, open, seen) })
}

// CheckLive refuses a live plan that could never answer.
func CheckLive(plan *algebra.Node) error {
	_, err := finiteParts(plan)
	return err
}

// Prepare refuses a live plan that could never answer, and has run compute the finite parts of any other.
func Prepare(plan *algebra.Node, memoryLimit int64, run func(*algebra.Node, func(*batch.Batch) error) error) (dataflow.Prepared, error) {
	parts, err := finiteParts(plan)
	if err != nil {
		return nil, err
	}
	p, size := &prepared{plan, map[*algebra.Node]finiteRows{}}, int64(0)
	// Equal parts are read once, so that the same operators are shared whenever the plan starts.
	plans, read := algebra.Fingerprints{}, map[algebra.Fingerprint]finiteRows{}
	for _, n := range parts {
		part := plans.Of(n)
		if rows, done := read[part]; done {
			p.finite[n] = rows
			continue
		}
		var batches []*batch.Batch
		hash := sha256.New()
		digest := state.Saving(hash)
		state.Keep(digest, &part)
		err := run(n, func(b *batch.Batch) error {
			b = b.Clone()
			if batches, size = append(batches, b), size+int64(b.Size()); size > memoryLimit {
				return fmt.Errorf("the tables and files that the query reads take more than its memory_limit of %s\n"+
					"hint: raise it, or filter them", humanize.IBytes(uint64(memoryLimit)))
			}
			state.Keep(digest, b)
			return digest.Err()
		})
		if err != nil {
			return nil, err
		}
		p.finite[n] = finiteRows{batches, algebra.Fingerprint(hash.Sum(nil))}
		read[part] = p.finite[n]
	}
	return p, nil
}

// finiteParts returns the largest subplans that end by themselves and give plain rows.
func finiteParts(n *algebra.Node) (parts []*algebra.Node, err error) {
	live := Live(n)
	if !live && !n.Relation {
		return []*algebra.Node{n}, nil
	}
	for _, input := range n.Inputs {
		under, err := finiteParts(input)
		if err != nil {
			return nil, err
		}
		parts = append(parts, under...)
	}
	if live {
		err = waitsForEnd(n)
	}
	return parts, err
}

// waitsForEnd explains why an operator on a live input would give nothing, or forget nothing, until that ends.
func waitsForEnd(n *algebra.Node) error {
	refuse := func(what, fix string) error {
		return errors.New(what + " waits for the end of a stream that has none\nhint: " + fix + "; or SELECT from a stream that stores its rows")
	}
	switch op := n.Op.(type) {
	case *algebra.Sort:
		if op.Keys[0].Expr.Op == algebra.OpEventTime {
			return refuse("putting rows back in time order", "use FILL without GROUP BY, or Resample without keys")
		}
		return refuse("ORDER BY", "leave it out, as rows come in time order")
	case *algebra.Window:
		if op.Kind == algebra.WholeWindow {
			return refuse("an aggregate without a window", "give the stream one, such as [TUMBLING 1 MINUTE] or [UNBOUNDED]")
		} else if op.Kind == algebra.UnboundedWindow && op.Implied {
			return errors.New("a join would keep every row of a stream that has no window and no end\n" +
				"hint: give it one, such as [RANGE 1 MINUTE], or in an inner join bound the time difference both ways; [UNBOUNDED] asks for it all the same")
		}
	case *algebra.Over:
		if op.Hold == algebra.HoldAll {
			return refuse(op.Call.Format(n.Schema)+" OVER the whole input", "order it by the event time")
		} else if op.Hold == algebra.HoldNone && readsToEnd(op) {
			return refuse(op.Call.Format(n.Schema)+" OVER a whole partition", "look only at earlier rows, or add window_end to its PARTITION BY")
		}
	case *algebra.Union:
		if !n.Relation && !n.Ordered {
			return refuse("a union of rows that are not all in time order", "unite only streams, not tables")
		}
	case *algebra.Join:
		if op.Method == algebra.TableJoin && Live(n.Inputs[1]) {
			return refuse("a join or subquery that reads a stream as a table", "give that stream a window, such as [RANGE 1 MINUTE]")
		}
	}
	return nil
}

// readsToEnd reports whether no row has its value before its partition is whole.
func readsToEnd(op *algebra.Over) bool {
	if f := op.Call.Function; !f.TakesFrame() {
		return slices.Contains([]string{"ntile", "percent_rank", "cume_dist"}, f.Name)
	}
	return !op.Frame.End.Valid
}
