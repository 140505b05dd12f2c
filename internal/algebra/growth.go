package algebra

import (
	"errors"
	"slices"

	"github.com/moteql/moteql/internal/batch"
)

// CheckGrowth refuses a plan that remembers ever more of an input that is endless, unless [UNBOUNDED] asks
// for that. State for each key counts as bounded. Joins are not judged here, since rules may bound them.
func (n *Node) CheckGrowth(endless func(*Node) bool) error {
	limited := map[*Node]bool{}
	for _, n := range slices.Backward(n.Operators()) {
		limit, limits := n.Op.(*Limit)
		_, projects := n.Op.(*Project)
		for _, input := range n.Inputs {
			before, seen := limited[input]
			limited[input] = (before || !seen) && (limits && limit.Count >= 0 || projects && limited[n])
		}
		if err := n.growth(limited[n]); err != nil && endless(n) {
			return err
		}
	}
	return nil
}

// growth explains what n would keep of an endless input. limited says that only so many of its rows are wanted.
func (n *Node) growth(limited bool) error {
	refuse := func(what, fix string) error {
		return errors.New(what + " of a stream that has no end\nhint: " + fix + "; [UNBOUNDED] after the stream asks for it all the same")
	}
	const window = "give the stream a window, such as [RANGE 1 HOUR]"
	switch op := n.Op.(type) {
	case *Distinct:
		if op.Within > 0 || limited || n.Input().Span(op.Keys) != batch.EndOfTime {
			break
		} else if n.dropsRepeatsOfSource() {
			return errors.New("the option unique would remember every row of a stream that has no end\nhint: give the stream unique_within too, as in unique_within = '10min'")
		} else if !n.asked() {
			return refuse("DISTINCT, or UNION without ALL, would remember every different row",
				"select the time too; or use UNION ALL, or SELECT DISTINCT with a window such as [TUMBLING 1 MINUTE]")
		}
	case *Over:
		if op.Call.KeepsValues() && !op.Frame.Start.Valid && !slices.ContainsFunc(op.PartitionBy, n.Input().Rises) && !n.asked() {
			return refuse(op.Call.Format(n.Schema)+" OVER all earlier rows would keep every value",
				"give it a frame, as in OVER (ORDER BY ts RANGE 1h PRECEDING) or ROWS 100 PRECEDING")
		}
	case *Aggregate:
		if i := slices.IndexFunc(op.Calls, Call.KeepsValues); i >= 0 && n.Input().holdsAll() {
			return refuse(op.Calls[i].Format(n.Input().Schema)+" would keep every value", window)
		} else if len(op.Calls) == 0 && len(op.Keys) > 0 && n.Input().holdsAll() {
			return refuse("DISTINCT, or UNION without ALL, would remember every different row", window)
		}
	case *Report:
		switch in := n.Input(); {
		case !in.holdsAll():
		case op.Mode == RStream:
			return refuse("RSTREAM, or any query that is evaluated anew at each instant, would keep and repeat every row", window+" or [NOW]")
		case op.Mode == DStream:
			return refuse("DSTREAM gives the rows that leave a window, so without one it would keep, and never give, the rows", window)
		case op.Mode == IStream && !in.Windowless():
			return refuse("ISTREAM of a UNION would keep every row", window+" or [NOW]")
		}
	}
	return nil
}

// holdsAll reports whether the relation n has all the rows of some stream that was given no window.
func (n *Node) holdsAll() bool {
	_, unites := n.Origin().Op.(*Union)
	return n.Windowless() || unites && slices.ContainsFunc(n.Origin().Inputs, (*Node).holdsAll)
}

// asked reports whether the last window that some of n's rows have been through is a written [UNBOUNDED].
func (n *Node) asked() bool {
	found := map[*Node]bool{}
	for _, n := range n.Operators() {
		if w, ok := n.Op.(*Window); ok && !bool(w.Implied) {
			found[n] = w.Kind == UnboundedWindow
		} else {
			found[n] = slices.ContainsFunc(n.Inputs, func(input *Node) bool { return found[input] })
		}
	}
	return found[n]
}

// dropsRepeatsOfSource reports whether the Distinct n stands for the option unique.
func (n *Node) dropsRepeatsOfSource() bool {
	for n = n.Input(); ; n = n.Input() {
		switch op := n.Op.(type) {
		case *Scan:
			return op.Source.Options.Has("unique") && !op.Source.Options.Has("unique_within")
		case *Reorder, *Distinct:
		default:
			return false
		}
	}
}
