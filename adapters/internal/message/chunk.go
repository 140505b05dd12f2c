package message

import (
	"bytes"
	"slices"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// chunk gathers records for as long as one splitter and one judge serve them all. It is the lines.Records of every framer.
type chunk struct {
	rows
	muted bool // the current message gives neither rows nor bad rows

	splitter lines.Splitter
	judge    *scan.Judge
	records  []byte
	owners   []int32 // the message of each line
	cells    [][]cell.Cell
	// line begins at records[at]. Both only rise, so that finding lines takes one pass.
	line, at int
}

func (c *chunk) judgeBy(j *scan.Judge) {
	if j != c.judge {
		c.flush()
		c.judge = j
	}
}

func (c *chunk) Add(s lines.Splitter, records []byte) {
	if c.muted || len(records) == 0 {
		return
	}
	n := bytes.Count(records, []byte{'\n'})
	if n*c.envelopeBytes(c.current) > maxDecoded {
		c.Reject(records, tooLarge, "")
		return
	}
	if s != c.splitter || len(c.records) >= lines.ChunkBytes {
		c.flush()
		c.splitter = s
	}
	c.records = append(c.records, records...)
	for range n {
		c.owners = append(c.owners, c.current)
	}
}

func (c *chunk) Reject(text []byte, cause, hint string) {
	if !c.muted {
		c.flush() // bad rows are reported in order
		c.reject(bytes.TrimRight(text, "\r\n"), cause, hint)
	}
}

func (c *chunk) flush() {
	if len(c.records) == 0 {
		return
	}
	c.records, c.line, c.at = slices.Grow(c.records, lines.Slack), 0, 0
	c.splitter.Begin(c.records)
	b := c.payload
	for first, more := 0, true; more; {
		var text []byte
		text, more = c.splitter.Split(c.cells, &b.Extent)
		c.dropUnrelated(first)
		for i, v := range b.Batch.Cols {
			c.parsers[i].Parse(v, text, c.cells[i][:len(b.Lines)], &b.Notes[i])
		}
		owners := c.owners[first:]
		first += int(b.Span)
		c.settle(c.judge, owners)
	}
	c.records, c.owners = c.records[:0], c.owners[:0]
}

// dropUnrelated makes broken lines of the rows that mention no column. The block begins at the line first.
func (c *chunk) dropUnrelated(first int) {
	if len(c.cells) == 0 {
		return
	}
	e, kept := &c.payload.Extent, 0
	for row, line := range e.Lines {
		if !slices.ContainsFunc(c.cells, func(column []cell.Cell) bool { return column[row] != cell.Cell{} }) {
			e.Break(line, c.lineAt(first+int(line)), "has none of the keys that the columns read", "")
			continue
		}
		if kept < row {
			e.Lines[kept] = line
			for _, column := range c.cells {
				column[kept] = column[row]
			}
		}
		kept++
	}
	e.Lines = e.Lines[:kept]
}

func (c *chunk) lineAt(line int) []byte {
	for ; c.line < line; c.line++ {
		c.at += bytes.IndexByte(c.records[c.at:], '\n') + 1
	}
	text, _, _ := bytes.Cut(c.records[c.at:], []byte{'\n'})
	return bytes.TrimRight(text, "\r")
}
