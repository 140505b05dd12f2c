package bind

import (
	"strings"
	"unicode"

	"github.com/moteql/moteql/internal/batch"
)

// A nameIndex finds names, in any letter case, in a list that only grows. Without
// it, a statement that names each column of a wide stream would take quadratic time.
type nameIndex struct {
	places map[string][]int
	length int
}

// cover takes in what has been added to the list, whose length is now n.
func (x *nameIndex) cover(n int, name func(i int) string) {
	if x.places == nil {
		x.places = map[string][]int{}
	}
	for ; x.length < n; x.length++ {
		key := caseless(name(x.length))
		x.places[key] = append(x.places[key], x.length)
	}
}

// find returns the places of a name, in rising order.
func (x *nameIndex) find(name string) []int { return x.places[caseless(name)] }

// first returns the first place of a name, or -1.
func (x *nameIndex) first(name string) int {
	if places := x.find(name); len(places) > 0 {
		return places[0]
	}
	return -1
}

func indexOf(schema batch.Schema) *nameIndex {
	x := &nameIndex{}
	x.cover(len(schema), func(i int) string { return schema[i].Name })
	return x
}

// caseless is equal for two names exactly if sameName holds.
func caseless(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, name)
}
