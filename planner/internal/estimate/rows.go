package estimate

import (
	"cmp"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	assumedElements = 10
	assumedDeadband = 0.25
)

// ofRows estimates the operators that take one stream and keep its columns.
func (e *Estimator) ofRows(n *algebra.Node, in, out *Estimate) {
	everything := in.rows()
	if n.Input().Timed {
		everything = unbounded
	}
	switch op := n.Op.(type) {
	case *algebra.Apply:
		e.apply(op, in, out)
	case *algebra.Previous:
		out.State = e.keys(in, op.Keys) * 24
	case *algebra.Distinct:
		e.distinct(op, in, out)
	case *algebra.Over:
		back := -float64(op.Frame.Start.Int)
		if op.Frame.Range {
			back *= in.Rate / 1e9
		}
		if out.State = (1 + max(1, back)) * e.keys(in, op.PartitionBy) * in.rowBytes(); op.Hold == algebra.HoldAll {
			out.State = everything * in.rowBytes()
		}
	case *algebra.Sort:
		if out.State = everything * in.rowBytes(); op.Top > 0 {
			out.State = float64(op.Top) * in.rowBytes()
			out.Rate = min(in.Rate, float64(op.Top)/Horizon)
		}
		if !n.Ordered {
			out.Bursts = 1.0 / Horizon
		}
	case *algebra.Limit:
		if op.Count >= 0 && in.rows() > float64(op.Count) {
			out.thin(in.rows() / float64(max(1, op.Count)))
		}
	case *algebra.Unnest:
		e.assume("an array is taken to have %d elements", assumedElements)
		out.scale(assumedElements)
	case *algebra.Resample:
		out.regularly(op.Every, e.keys(in, algebra.Columns(n.Schema[:op.Keys])))
	case *algebra.Fill:
		out.regularly(op.Window.Slide, e.keys(in, algebra.Columns(n.Schema[:op.Keys])))
	}
}

func (e *Estimate) regularly(every algebra.Extent, keys float64) {
	e.Bursts, e.TimeBytes, e.regular = 1e9/float64(every.Nanos()), TimeBytes(every.Nanos()), true
	e.Rate, e.State = keys*e.Bursts, keys*e.rowBytes()
}

func (e *Estimator) apply(op *algebra.Apply, in, out *Estimate) {
	keys := e.keys(in, op.Keys)
	out.State = keys * 48
	switch k := op.Kernel; {
	case k == algebra.FFT:
		size := float64(op.Params[0].Int)
		out.thin(cmp.Or(float64(op.Params[1].Int), size))
		out.Rate, out.State = out.Rate*(size/2+1), keys*size*24
	case op.KeepAll || k == algebra.Delta:
	case k == algebra.Deadband:
		e.assume("Deadband is taken to pass %.0f%% of its rows", 100*assumedDeadband)
		out.scale(assumedDeadband)
	case k.Takes > 0 && k.Gives > 0:
		out.thin(float64(k.Takes))
		out.Rate *= float64(k.Gives)
	default:
		e.assume("%s is taken to give a row for each that it takes", k.Name)
	}
}

func (e *Estimator) distinct(op *algebra.Distinct, in, out *Estimate) {
	if !op.Samples() {
		e.assume("no row is taken to repeat another")
		if out.State = unbounded; op.Within > 0 {
			out.State = max(1, in.Rate*float64(op.Within)/1e9) * in.rowBytes()
		}
		return
	}
	keys := e.keys(in, op.Keys[1:])
	out.Rate, out.State = min(in.Rate, keys*1e9/float64(op.Within)), keys*24
	if out.Bursts = min(in.Bursts, out.Rate); in.regular {
		out.Bursts = min(in.Bursts, 1e9/float64(op.Within))
	}
}

// These are cycles of the generated C on an ATmega128, which TestCyclesAreCalibrated holds against simavr.
const (
	sampling   = 1400
	handling   = 200 // of a row by any operator
	windowing  = 500
	merging    = 700  // of two states
	lookingUp  = 1500 // of a key
	applying   = 500
	transcends = 2500
)

func cyclesPerRow(op algebra.Operator) float64 {
	cycles := float64(handling)
	switch op := op.(type) {
	case *algebra.Aggregate:
		cycles += merging*float64(len(op.Calls)) + lookingUp*min(1, float64(len(op.Keys)))
	case *algebra.Window:
		cycles += windowing + lookingUp*min(1, float64(len(op.PartitionBy)))
	case *algebra.Apply:
		if cycles += applying + lookingUp*min(1, float64(len(op.Keys))); op.Kernel == algebra.FFT {
			cycles += transcends
		}
	case *algebra.Join, *algebra.Sort, *algebra.Over, *algebra.Distinct:
		cycles += lookingUp
	}
	algebra.WithExprs(op, func(e *algebra.Expr) *algebra.Expr {
		e.Any(func(x *algebra.Expr) bool {
			cycles += cyclesOf(x)
			return false
		})
		return e
	})
	return cycles
}

func cyclesOf(x *algebra.Expr) float64 {
	switch {
	case x.Op != algebra.OpCall:
		return 10
	case x.Name == "*" && x.Type != batch.Double, x.Name == "/" || x.Name == "div" || x.Name == "%" || x.Name == "sqrt":
		return 500
	case x.Type == batch.Bool || x.Name == "abs":
		return 60
	case len(x.Name) == 1:
		return 150
	}
	return transcends
}
