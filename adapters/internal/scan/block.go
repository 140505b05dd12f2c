// Package scan decodes the pieces of a source on several goroutines and hands
// out their rows in input order. Whatever depends on earlier rows is settled on
// the way out: line numbers, repeated local times and the handling of bad rows.
package scan

import (
	"slices"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Plan says what a scan decodes.
type Plan struct {
	Source *algebra.Source
	Rules  *cell.Rules
	// Columns are indexes in Source.Columns. The first Shown were asked for, and
	// the others are only checked.
	Columns   []int
	Shown     int
	BatchRows int
	// Spelt is Source.Columns with the spellings that were found for them. It may be replaced until the first parser is made.
	Spelt []algebra.SourceColumn
}

// NewPlan plans a scan for some of a source's columns.
func NewPlan(s *algebra.Source, columns []int, batchRows int) (*Plan, error) {
	const mostCells = 1 << 17
	rules, err := cell.NewRules(s)
	if err != nil {
		return nil, err
	}
	p := &Plan{Source: s, Rules: rules, Columns: slices.Clone(columns), Shown: len(columns), Spelt: s.Columns}
	if s.OnError() == algebra.SkipOnError {
		// Which rows there are must not depend on which columns a query reads.
		for i := range s.Columns {
			if !slices.Contains(columns, i) {
				p.Columns = append(p.Columns, i)
			}
		}
	}
	p.BatchRows = min(batchRows, max(1, mostCells/max(1, len(p.Columns))))
	return p, nil
}

// Types returns the type of each decoded column.
func (p *Plan) Types() []batch.Type {
	types := make([]batch.Type, len(p.Columns))
	for i, c := range p.Columns {
		types[i] = p.Source.Columns[c].Type
	}
	return types
}

// NewParsers returns a parser for each decoded column.
func (p *Plan) NewParsers() []*cell.Parser {
	parsers := make([]*cell.Parser, len(p.Columns))
	for i, c := range p.Columns {
		parsers[i] = p.Rules.NewParser(p.Spelt[c])
	}
	return parsers
}

// Extent is where a run of rows stands in a file. Its lines count from 0.
type Extent struct {
	Lines  []int32  // of each row
	Span   int32    // the number of lines covered
	Broken []Remark // lines that are not rows of the right shape
	Alerts []Remark // things to warn of
}

// Remark is something to say about a line.
type Remark struct {
	Line               int32
	Value, Cause, Hint string
}

// Reset empties the extent and keeps its buffers.
func (e *Extent) Reset() {
	e.Lines, e.Span, e.Broken, e.Alerts = e.Lines[:0], 0, e.Broken[:0], e.Alerts[:0]
}

// AddLines adds n rows of one line each.
func (e *Extent) AddLines(n int) {
	first := e.Span
	e.Lines, e.Span = slices.Grow(e.Lines, n)[:len(e.Lines)+n], first+int32(n)
	added := e.Lines[len(e.Lines)-n:]
	for i := range added {
		added[i] = first + int32(i)
	}
}

// Break notes that a line cannot be read as a row.
func (e *Extent) Break(line int32, text []byte, cause, hint string) {
	e.Broken = append(e.Broken, Remark{line, Excerpt(text), cause, hint})
}

// Excerpt is as much of a bad row as is kept.
func Excerpt(text []byte) string {
	const kept = 1024
	return string(text[:min(len(text), kept)])
}

// Block is a batch of decoded rows, and what is still to be settled about them.
type Block struct {
	Extent
	Batch *batch.Batch
	Notes []cell.Notes // for each column
	// Start is the place of line 0, or zero if the block follows on from the one before.
	Start algebra.Place

	size int
	last bool // stands for the end of a task, and holds only err
	err  error
}

// NewBlock returns an empty block of the decoded columns.
func (p *Plan) NewBlock() *Block {
	return &Block{Batch: batch.New(p.Types()), Notes: make([]cell.Notes, len(p.Columns))}
}

// Clear empties the block and keeps its buffers.
func (b *Block) Clear() {
	b.Reset()
	b.Batch.Reset()
	for i, n := range b.Notes {
		b.Notes[i] = cell.Notes{Faults: n.Faults[:0], Repeats: n.Repeats[:0]}
	}
	b.Start = algebra.Place{}
}

// Stop is a fault after which no more rows can be found, whatever on_error
// says. It stands at the line after the last block, or at Place if that is set.
type Stop struct {
	algebra.Place
	Cause, Hint string
}

func (s *Stop) Error() string {
	fault := (&algebra.BadRow{Place: s.Place, Cause: s.Cause}).Fault()
	if s.Hint == "" {
		return fault
	}
	return fault + "\nhint: " + s.Hint
}
