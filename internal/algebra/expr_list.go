package algebra

import (
	"hash/maphash"

	"github.com/moteql/moteql/internal/batch"
)

// ExprList is a list in which an equal expression is found without a search. Its zero value is empty.
type ExprList struct {
	Exprs  []*Expr
	places map[uint64][]int // by hash
}

// ListOf returns the list of some expressions, which may repeat.
func ListOf(exprs []*Expr) *ExprList {
	l := &ExprList{}
	for _, e := range exprs {
		if _, isNew := l.Add(e); !isNew {
			l.Exprs = append(l.Exprs, e)
		}
	}
	return l
}

// Index returns the place of the first expression that equals e, or -1. The list may be nil.
func (l *ExprList) Index(e *Expr) int {
	if l != nil && len(l.Exprs) > 0 {
		for _, i := range l.places[e.hash(hashedLevels)] {
			if l.Exprs[i].Equal(e) {
				return i
			}
		}
	}
	return -1
}

// Add appends e unless an equal expression is there, and returns its place.
func (l *ExprList) Add(e *Expr) (i int, isNew bool) {
	if i = l.Index(e); i >= 0 {
		return i, false
	} else if l.places == nil {
		l.places = map[uint64][]int{}
	}
	i, hash := len(l.Exprs), e.hash(hashedLevels)
	l.Exprs, l.places[hash] = append(l.Exprs, e), append(l.places[hash], i)
	return i, true
}

// hashedLevels keeps it linear to look up every part of a deep expression.
const hashedLevels = 8

var exprSeed = maphash.MakeSeed()

func (e *Expr) hash(levels int) uint64 {
	type root struct {
		index int
		value batch.Value
		name  string
	}
	sum := maphash.Comparable(exprSeed, root{e.Index, e.Value, e.Name})
	for i := 0; i < len(e.Args) && levels > 1; i++ {
		sum = sum*31 + e.Args[i].hash(levels-1)
	}
	return sum
}
