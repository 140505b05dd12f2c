package algebra

import (
	"strconv"

	"github.com/moteql/moteql/internal/batch"
)

// These operators spread a section of a plan over cores. They come in after every rule, and never leave the process.

// Share adds a column with a number below Of, which is the same for rows with equal keys.
type Share struct {
	Keys []*Expr
	Of   int
}

func (*Share) derive(in []*Node) (batch.Schema, Traits) {
	return widened(in[0].Schema, batch.Field{Name: "share", Type: batch.Int}), in[0].Traits
}

func (s *Share) describe(n *Node) (string, string) {
	return "Share", formatList(s.Keys, n.Schema) + " among " + strconv.Itoa(s.Of)
}

// Collate unites the results of two copies of one section, each in the order of event time and then of the columns By.
type Collate struct{ By []int }

func (*Collate) derive(in []*Node) (batch.Schema, Traits) { return in[0].Schema, in[0].Traits }

func (*Collate) describe(*Node) (string, string) { return "Collate", "" }
