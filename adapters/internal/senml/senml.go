// Package senml reads Sensor Measurement Lists (RFC 8428) in JSON, as a row for each resolved record.
package senml

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/jsonl"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/adapters/internal/sequence"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// Format is SenML's.
var Format = sequence.Format{Text: true, Columns: columns, Open: open}

func columns(sequence.Input) ([]algebra.SourceColumn, error) {
	return []algebra.SourceColumn{
		{Name: "ts", Type: batch.Timestamp}, {Name: "name", Type: batch.Text}, {Name: "unit", Type: batch.Text},
		{Name: "value", Type: batch.Double}, {Name: "string_value", Type: batch.Text}, {Name: "bool_value", Type: batch.Bool},
		{Name: "data_value", Type: batch.Blob}, {Name: "sum", Type: batch.Double}, {Name: "update_time", Type: batch.Double},
	}, nil
}

// Match returns the place in a resolved record of each of a source's columns, which may go by a label.
func Match(s *algebra.Source) ([]int, error) {
	all, _ := columns(sequence.Input{})
	names, renamed := (&algebra.Source{Columns: all}).Schema().Names(), algebra.Source{Columns: slices.Clone(s.Columns)}
	for i, c := range s.Columns {
		if k := slices.Index(labels[:], strings.ToLower(cmp.Or(c.From, c.Name))); k >= 0 {
			renamed.Columns[i].From = names[k]
		}
	}
	return scan.Match(&renamed, "SenML", names)
}

type reader struct {
	sequence.Input
	plan    *scan.Plan
	fields  []int
	parsers []*cell.Parser

	values *jsonl.Values
	pack   *pack
	packs  int
	err    error
	text   []byte
	cells  [][]cell.Cell
}

func open(plan *scan.Plan, in sequence.Input) (func(*scan.Block) error, error) {
	fields, err := Match(plan.Source)
	r := &reader{Input: in, plan: plan, fields: fields, parsers: plan.NewParsers(), values: jsonl.NewValues(in, ""), packs: -1, cells: make([][]cell.Cell, len(plan.Columns))}
	return r.fill, err
}

func (r *reader) fill(b *scan.Block) error {
	const mostBytes = 4 << 20
	if r.err != nil {
		return r.err
	}
	r.text = r.text[:0]
	for i := range r.cells {
		r.cells[i] = r.cells[i][:0]
	}
	for ; int(b.Span) < r.plan.BatchRows && len(r.text) < mostBytes && (b.Span == 0 || !r.values.Waits()); b.Span++ {
		var record []byte
		if record, r.err = r.values.Next(); r.err != nil {
			break
		}
		r.add(record, b)
	}
	for i, v := range b.Batch.Cols {
		r.parsers[i].Parse(v, r.text, r.cells[i], &b.Notes[i])
	}
	return nil
}

func (r *reader) add(record []byte, b *scan.Block) {
	if r.packs != r.values.Arrays {
		r.pack, r.packs = newPack(r.Now()), r.values.Arrays
	}
	row, relative, flaw := r.pack.resolve(record)
	if flaw != "" {
		b.Break(b.Span, record, flaw, "")
		return
	} else if row[nameColumn] == nil {
		return
	}
	if relative && r.Guessed {
		r.Guessed = false
		b.Alerts = append(b.Alerts, scan.Remark{Line: b.Span, Cause: "SenML counts times below 2^28 from when the pack was sent, which is taken to be when the file was last changed: " +
			string(literal.AppendTime(nil, r.pack.now, time.UTC))})
	}
	for i, column := range r.plan.Columns {
		c := cell.Cell{From: int32(len(r.text))}
		if text := row[r.fields[column]]; text != nil {
			r.text, c.Kind = append(r.text, text...), cell.String
		}
		c.To = int32(len(r.text))
		r.cells[i] = append(r.cells[i], c)
	}
	b.Lines = append(b.Lines, b.Span)
}
