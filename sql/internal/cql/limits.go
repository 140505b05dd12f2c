package cql

import "github.com/moteql/moteql/sql/internal/token"

// With those of package token, these limits bound the depth and the size of the
// tree, so that whatever walks it may recurse.
const (
	maxChain     = 4000      // operators, joins or unions on the way from the root to a leaf
	maxRepeated  = 1_000_000 // tokens repeated by spelling out BETWEEN, CASE x and named windows
	maxParameter = 1_000_000
)

// size is what has been counted against the limits.
type size struct {
	nesting  int
	chain    int         // the longest chain inside the construct being read
	repeated int         // in all
	repeats  map[int]int // by the token that causes them
}

// chain counts the links of a construct that may become a tree as deep as it is long.
type chain struct {
	p            *parser
	links, outer int
}

func (p *parser) beginChain() chain {
	c := chain{p: p, outer: p.size.chain}
	p.size.chain = 0
	if p.size.nesting++; p.size.nesting > 3*token.MaxNesting {
		p.failAt(p.pos, "expressions and queries are nested deeper than the limit of %d", 3*token.MaxNesting)
	}
	return c
}

func (c *chain) link() {
	if c.links++; c.links+c.p.size.chain > maxChain {
		c.p.failAt(c.p.pos, "more than the limit of %d operators, joins or unions follow one another", maxChain).
			WithHint("use IN (…) or a table for a long list of values")
	}
}

func (c *chain) end() {
	c.link()
	c.p.size.chain = max(c.outer, c.links+c.p.size.chain)
	c.p.size.nesting--
}

// repeat notes that the token at makes the tree hold more copies of a range.
// Copies of copies count too: nested BETWEENs double the tree each time.
func (p *parser) repeat(at int, r tokenRange, copies int) {
	if p.err != nil || copies == 0 {
		return
	}
	weight := 0
	for i := r.first; i <= r.last; i++ {
		weight += 1 + p.size.repeats[i]
	}
	if p.size.repeats == nil {
		p.size.repeats = map[int]int{}
	}
	p.size.repeats[at] += weight * copies
	if p.size.repeated += weight * copies; p.size.repeated > maxRepeated {
		p.failAt(at, "spelling this out repeats more than the limit of %d words, values and symbols", maxRepeated).
			WithHint("compute the repeated value once, in a subquery")
	}
}
