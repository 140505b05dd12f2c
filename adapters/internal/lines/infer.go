package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

const (
	// The sample is the first sampleBytes of the input. It goes on up to
	// searchBytes for the sake of columns that have had no value.
	sampleBytes = 512 << 10
	searchBytes = 8 << 20
	// patience is how long a live file has, after its first row, to add to the sample.
	patience = 250 * time.Millisecond
)

type sampler struct {
	source  algebra.Source
	rules   *cell.Rules
	tallies []*cell.Tally
	bytes   int
	rows    int
	broken  *algebra.BadRow // the first line that was no row
}

// Infer finds the columns of files from their first rows.
func Infer(ctx context.Context, format Format, source *algebra.Source, files *input.Files) ([]algebra.SourceColumn, error) {
	s := &sampler{source: algebra.Source{Options: source.Options, Zone: source.Zone, Inferred: true}}
	var err error
	if s.rules, err = cell.NewRules(&s.source); err != nil {
		return nil, err
	}
	for _, f := range files.List {
		t, err := openText(ctx, files, f, source.Options, true)
		if err != nil {
			return nil, err
		}
		if err = s.sampleFile(ctx, format, t); err == io.EOF {
			err = nil
		}
		if closeErr := t.stream.Close(); err == nil {
			err = closeErr
		}
		if errors.Is(err, input.ErrIdle) || err == nil && s.enough() {
			break
		} else if err != nil {
			return nil, err
		}
	}
	switch {
	case s.broken != nil && s.rows == 0 && source.OnError() == algebra.FailOnError:
		return nil, s.broken
	case s.broken != nil && len(s.source.Columns) == 0:
		return nil, errors.New("cannot infer any columns: " + s.broken.Fault())
	case len(s.source.Columns) == 0:
		return nil, fmt.Errorf("%s is empty, so its columns cannot be inferred\nhint: declare them", input.File{Path: source.Options.Get("path")}.Name())
	}
	return s.source.Columns, s.rules.Decide(s.source.Columns, s.tallies)
}

func (s *sampler) enough() bool {
	return s.bytes >= searchBytes || s.bytes >= sampleBytes && s.rows > 0 && !slices.ContainsFunc(s.tallies, (*cell.Tally).Empty)
}

func (s *sampler) sampleFile(ctx context.Context, format Format, t *Text) error {
	layout, err := t.layOut(format, &s.source, s.rules)
	if err != nil {
		return err
	}
	// A header shows its columns even if no row follows.
	for chunk := make([]byte, 0, Slack); ctx.Err() == nil; {
		if err := s.sampleChunk(t, layout, chunk); err != nil || s.enough() {
			return err
		}
		if s.rows > 0 {
			t.stream.EndBy(time.Now().Add(patience))
		}
		if chunk, err = t.chunk(chunk, sampleBytes/2+headBytes, layout.Cut); err != nil {
			return t.locate(err)
		}
	}
	return ctx.Err()
}

func (s *sampler) sampleChunk(t *Text, layout Layout, chunk []byte) (err error) {
	if s.source.Columns, err = layout.Discover(chunk, s.source.Columns); err != nil {
		return err
	}
	plan := &scan.Plan{Source: &s.source, Rules: s.rules, BatchRows: batch.DefaultRows/max(16, len(s.source.Columns)) + 1}
	for i := range s.source.Columns {
		if i == len(s.tallies) {
			s.tallies = append(s.tallies, s.rules.NewTally())
		}
		if s.bytes < sampleBytes || s.tallies[i].Empty() {
			plan.Columns = append(plan.Columns, i)
		}
	}
	newSplitter, err := layout.Bind(plan)
	if err != nil {
		return err
	}
	splitter, cells := newSplitter(), NewCells(plan)
	splitter.Begin(chunk)
	var e scan.Extent
	for more := len(chunk) > 0; more; e.Reset() {
		var text []byte
		text, more = splitter.Split(cells, &e)
		at := func(line int32) algebra.Place { return algebra.Place{File: t.Name(), Line: t.Line + int64(line)} }
		for i, column := range plan.Columns {
			for row, c := range cells[i][:len(e.Lines)] {
				s.tallies[column].Add(text[c.From:c.To], c.Kind, at(e.Lines[row]))
			}
		}
		if s.broken == nil && len(e.Broken) > 0 {
			first := e.Broken[0]
			s.broken = &algebra.BadRow{Place: at(first.Line), Value: first.Value, Cause: first.Cause, Hint: first.Hint, WholeRow: true}
		}
		s.rows, t.Line = s.rows+len(e.Lines), t.Line+int64(e.Span)
	}
	s.bytes += len(chunk)
	return nil
}
