package estimate

import (
	"maps"
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// The shares of rows that are taken to pass where nothing is known.
const (
	assumedEqual = 0.1
	assumedOther = 1.0 / 3
)

// selectivity returns the share of rows that pass the condition of n.
func (e *Estimator) selectivity(n *algebra.Node, cond *algebra.Expr, in *Estimate) float64 {
	if share, ok := e.facts.Counted(n.Subject()); ok {
		return share
	}
	j := judgement{Estimate: in}
	share := j.share(cond)
	if j.guessed {
		e.assume("%s is taken to pass %.0f%% of its rows; ANALYZE or a running query tells better", n, 100*share)
	}
	return share
}

type judgement struct {
	*Estimate
	guessed bool
}

func (j *judgement) guess(share float64) float64 {
	j.guessed = true
	return share
}

func (j *judgement) share(x *algebra.Expr) float64 {
	switch {
	case x.Op == algebra.OpConst:
		return float64(x.Value.Int)
	case x.Op == algebra.OpAnd:
		return j.all(x.Conjuncts())
	case x.Op == algebra.OpOr:
		// Tests of one column mostly exclude each other, and those of several are taken to be independent.
		sum, none := 0.0, 1.0
		for _, arg := range x.Args {
			share := j.share(arg)
			sum, none = sum+share, none*(1-share)
		}
		if first := rangeOperand(x.Args[0]); first != nil && !slices.ContainsFunc(x.Args, func(arg *algebra.Expr) bool { return !sameOperand(arg, first) }) {
			return min(1, sum)
		}
		return 1 - none
	case x.Op == algebra.OpColumn:
		return j.equal(x, batch.BoolOf(true))
	case x.Op != algebra.OpCall:
	case x.Name == "not":
		return 1 - j.share(x.Args[0])
	case x.Name == "is null":
		return 1 - j.present(x.Args[0])
	case x.Name == "<>" && x.Args[1].Op == algebra.OpConst:
		return max(0, j.present(x.Args[0])-j.equal(x.Args[0], x.Args[1].Value))
	case x.Name == "in":
		sum := 0.0
		for _, arg := range x.Args[1:] {
			sum += j.equal(x.Args[0], arg.Value)
		}
		return min(1, sum)
	}
	if c, ok := x.AsComparison(); ok {
		return j.compare(c)
	}
	return j.guess(assumedOther)
}

func rangeOperand(x *algebra.Expr) *algebra.Expr {
	c, _ := x.AsComparison()
	return c.Operand
}

func sameOperand(x, operand *algebra.Expr) bool {
	own := rangeOperand(x)
	return own != nil && own.Equal(operand)
}

// all takes two bounds on one column as a range, and other conditions as independent.
func (j *judgement) all(conditions []*algebra.Expr) float64 {
	product := 1.0
	for len(conditions) > 0 {
		share, operand := j.share(conditions[0]), rangeOperand(conditions[0])
		conditions = slices.DeleteFunc(slices.Clone(conditions[1:]), func(other *algebra.Expr) bool {
			same := operand != nil && j.column(operand).statistics != nil && sameOperand(other, operand)
			if same {
				share = max(0, share+j.share(other)-j.present(operand))
			}
			return same
		})
		product *= share
	}
	return product
}

// column sees through a conversion of an integer.
func (j *judgement) column(x *algebra.Expr) Column {
	if x.Op == algebra.OpCast && x.Type == batch.Double {
		x = x.Args[0]
	}
	return j.compute(x)
}

func (j *judgement) present(x *algebra.Expr) float64 {
	if s := j.column(x).statistics; s != nil {
		return 1 - s.Nulls
	}
	return 1
}

func (j *judgement) equal(x *algebra.Expr, value batch.Value) float64 {
	c := j.column(x)
	switch {
	case x.Op == algebra.OpCall && x.Name == "%" && x.Args[1].Value.Int > 0: // as in a round-robin split
		return 1 / float64(x.Args[1].Value.Int)
	case c.node || c.statistics == nil && c.overall > 0:
		return 1 / c.overall
	case c.statistics == nil:
		return j.guess(assumedEqual)
	}
	if share, ok := c.statistics.Common[literal.SQL(value)]; ok {
		return share
	}
	rest := 1 - c.statistics.Nulls
	for _, share := range slices.Sorted(maps.Values(c.statistics.Common)) {
		rest -= share
	}
	return max(0, rest) / max(1, c.statistics.Distinct-float64(len(c.statistics.Common)))
}

func (j *judgement) compare(c algebra.Comparison) float64 {
	s := j.column(c.Operand).statistics
	if c.Operator == "=" {
		return j.equal(c.Operand, c.Value)
	} else if c.Operand.Op == algebra.OpEventTime || c.Value.Type == batch.Timestamp {
		return 1 // a bound on the time says when rows come, not how often
	} else if s == nil || len(s.Quantiles) < 2 {
		return j.guess(assumedOther)
	}
	x := c.Value.Float + float64(c.Value.Int)
	if c.Operator == "<=" || c.Operator == ">" {
		x = math.Nextafter(x, unbounded)
	}
	i, _ := slices.BinarySearch(s.Quantiles, x)
	below := float64(min(i, 1))
	if i > 0 && i < len(s.Quantiles) {
		below = (float64(i-1) + (x/2-s.Quantiles[i-1]/2)/(s.Quantiles[i]/2-s.Quantiles[i-1]/2)) / float64(len(s.Quantiles)-1)
	}
	if c.Operator[0] == '>' {
		below = 1 - below
	}
	return below * (1 - s.Nulls)
}
