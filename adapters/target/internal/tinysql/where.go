package tinysql

import (
	"math"
	"slices"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	// mostQueries is how many one filter may take. A mote has room for few, and samples for each.
	mostQueries    = 4
	tooManyQueries = "OR, and room for the queries that would stand for it,"
	// mostRegions stops a condition that doubles them with each term.
	mostRegions = 256
)

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// where returns the readings for which e has the wanted value. No reading is NULL, so it has one of two.
func (s *script) where(e *algebra.Expr, want bool, attributes []string) []region {
	switch {
	case s.Lacking != "":
	case e.Op == algebra.OpConst && e.Value.Valid:
		if (e.Value.Int != 0) == want {
			return []region{nil}
		}
		return nil
	case e.Op == algebra.OpAnd, e.Op == algebra.OpOr:
		return s.chain(e.Args, e.Op == algebra.OpOr, want, attributes)
	case e.Op == algebra.OpCoalesce:
		return s.where(e.Args[0], want, attributes)
	case e.Op != algebra.OpCall:
		s.Refuse(onlyComparisons)
	case e.Name == "not":
		return s.where(e.Args[0], !want, attributes)
	case e.Name == "is null" && e.Args[0].Op == algebra.OpColumn:
		return s.where(algebra.Const(batch.BoolOf(false)), want, attributes)
	case e.Name == "in":
		equals := algebra.MapExprs(e.Args[1:], func(value *algebra.Expr) *algebra.Expr {
			return &algebra.Expr{Op: algebra.OpCall, Type: batch.Bool, Name: "=", Args: []*algebra.Expr{e.Args[0], value}}
		})
		return s.chain(equals, true, want, attributes)
	case mirrored[e.Name] != "" && e.Args[0].Op == algebra.OpConst:
		return s.compare(e.Args[1], mirrored[e.Name], e.Args[0], want, attributes)
	case mirrored[e.Name] != "":
		return s.compare(e.Args[0], e.Name, e.Args[1], want, attributes)
	default:
		s.Refuse(onlyComparisons)
	}
	return nil
}

// chain sorts readings by the first term that has the decisive value, which keeps the regions apart.
func (s *script) chain(terms []*algebra.Expr, decisive, want bool, attributes []string) (decided []region) {
	open := []region{nil}
	for _, term := range terms {
		if want == decisive {
			decided = append(decided, intersect(open, s.where(term, decisive, attributes))...)
		}
		if open = intersect(open, s.where(term, !decisive, attributes)); len(open)+len(decided) > mostRegions {
			s.Refuse(tooManyQueries)
			return nil
		}
	}
	if want == decisive {
		return decided
	}
	return open
}

const onlyComparisons = "tests other than those of a reading against a number"

func (s *script) compare(reading *algebra.Expr, op string, limit *algebra.Expr, want bool, attributes []string) []region {
	reading = widened(reading)
	if reading.Op != algebra.OpColumn || !reading.Type.Numeric() || limit.Op != algebra.OpConst || !limit.Value.Valid {
		s.Refuse(onlyComparisons)
		return nil
	}
	x := limit.Value.Float
	if limit.Type == batch.Int {
		x = float64(limit.Value.Int)
	}
	if x < 0 || x > math.MaxInt16-1 {
		s.Refuse("constants below 0 or above 32766")
		return nil
	}
	// Readings are whole, so a fraction moves the limit, and nothing equals it.
	below, above, attribute := int(math.Ceil(x))-1, int(math.Floor(x))+1, attributes[reading.Index]
	spans := []span{{attribute, -unbounded, below}, {attribute, below + 1, above - 1}, {attribute, above, unbounded}}
	var kept []span
	for i, holds := range [][]string{{"<", "<=", "<>"}, {"=", "<=", ">="}, {">", ">=", "<>"}} {
		if last := len(kept) - 1; slices.Contains(holds, op) != want || spans[i].low > spans[i].high {
			continue
		} else if last >= 0 && kept[last].high+1 == spans[i].low {
			kept[last].high = spans[i].high
		} else {
			kept = append(kept, spans[i])
		}
	}
	regions := make([]region, len(kept))
	for i, s := range kept {
		regions[i] = region{s}
	}
	return regions
}
