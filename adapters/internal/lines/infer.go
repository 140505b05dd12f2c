package lines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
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
	// least is the size of the sample.
	least, bytes, rows int
	live               bool
	broken             *algebra.BadRow // the first line that was no row
	found              algebra.Options // in the first file
}

// Infer finds the columns of files from their first rows, and sets the source's Found.
func Infer(ctx context.Context, format Format, source *algebra.Source, files *input.Files) ([]algebra.SourceColumn, error) {
	s := &sampler{source: algebra.Source{Options: source.Options, Zone: source.Zone, Inferred: true}, least: sampleBytes}
	switch err := s.sample(ctx, format, files); {
	case err != nil:
		return nil, err
	case s.broken != nil && s.rows == 0 && source.OnError() == algebra.FailOnError:
		return nil, s.broken
	case s.broken != nil && len(s.source.Columns) == 0:
		return nil, errors.New("cannot infer any columns: " + s.broken.Fault())
	case len(s.source.Columns) == 0:
		return nil, fmt.Errorf("%s is empty, so its columns cannot be inferred\nhint: declare them", input.File{Path: source.Options.Get("path")}.Name())
	}
	err := s.rules.Decide(s.source.Columns, s.tallies, s.semicolons())
	// The files of a glob need not be laid out alike.
	if source.Found = cell.SpellingOptions(s.source.Columns); source.Options.Get("path") == files.List[0].Path {
		maps.Copy(source.Found, s.found)
	}
	return s.source.Columns, err
}

// spell finds how the declared columns of a plan are written, and refuses any column whose dates read in several ways.
func spell(ctx context.Context, format Format, plan *scan.Plan, files *input.Files) error {
	if !plan.Source.Inferred {
		s := &sampler{source: *plan.Source, least: 1}
		s.source.Columns = slices.Clone(s.source.Columns)
		// The scan meets any fault again, after the rows before it.
		sampled := &input.Files{List: files.List}
		if err := s.sample(ctx, format, sampled); err != nil && slices.ContainsFunc(s.tallies, (*cell.Tally).Undecided) {
			return err
		} else if err == nil && len(files.List) == 1 && sampled.Read.Load() == 0 {
			return io.EOF // to open an empty pipe again would be to wait for another writer
		}
		s.rules.Spell(s.source.Columns, s.tallies, s.semicolons())
		plan.Spelt = s.source.Columns
	}
	for _, i := range plan.Columns {
		if c := plan.Spelt[i]; c.Type == batch.Timestamp && c.Why != "" {
			return errors.New(strings.Replace(c.Why, ": say ", "\nhint: say ", 1))
		}
	}
	return nil
}

func (s *sampler) semicolons() bool {
	return cmp.Or(s.source.Options.Get("delimiter"), s.found.Get("delimiter")) == ";"
}

func (s *sampler) sample(ctx context.Context, format Format, files *input.Files) (err error) {
	if s.rules, err = cell.NewRules(&s.source); err != nil {
		return err
	}
	for _, f := range files.List {
		t, err := openText(ctx, files, f, s.source.Options, true)
		if err != nil {
			return err
		}
		if err = s.sampleFile(ctx, format, t); err == io.EOF {
			err = nil
		}
		if err = cmp.Or(err, t.stream.Close()); errors.Is(err, input.ErrIdle) || err == nil && s.enough() {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// enough lets the search for the order of dates go to the end of the input, unless that would have to be held in memory.
func (s *sampler) enough() bool {
	if slices.ContainsFunc(s.tallies, (*cell.Tally).Undecided) {
		return s.live && s.bytes >= searchBytes
	}
	return s.bytes >= searchBytes || !s.source.Inferred && s.broken != nil || s.bytes >= s.least && s.rows > 0 && !slices.ContainsFunc(s.tallies, (*cell.Tally).Empty)
}

func (s *sampler) sampleFile(ctx context.Context, format Format, t *Text) error {
	layout, err := t.layOut(format, &s.source, s.rules)
	if err != nil {
		return err
	}
	if s.live = s.live || t.Live; s.found == nil {
		s.found = t.Found
	}
	// A header shows its columns even if no row follows.
	for chunk := make([]byte, 0, Slack); ctx.Err() == nil; {
		if err := s.sampleChunk(t, layout, chunk); err != nil || s.enough() {
			return err
		}
		if s.rows > 0 {
			t.stream.EndBy(time.Now().Add(patience))
		}
		if chunk, err = t.chunk(chunk, s.least/2+headBytes, layout.Cut); err != nil {
			return t.locate(err)
		}
	}
	return ctx.Err()
}

// counts reports whether all that a column's cells show is still wanted, and not only the order of its dates.
func (s *sampler) counts(column int) bool {
	if c := s.source.Columns[column]; !s.source.Inferred {
		return s.rows == 0 && (c.Type.Numeric() || c.Type == batch.Timestamp)
	} else if c.Type != batch.Null {
		return false
	}
	return s.bytes < s.least || s.bytes < searchBytes && s.tallies[column].Empty()
}

func (s *sampler) sampleChunk(t *Text, layout Layout, chunk []byte) (err error) {
	if s.source.Inferred && s.bytes < searchBytes {
		if s.source.Columns, err = layout.Discover(chunk, s.source.Columns); err != nil {
			return err
		}
	}
	plan := &scan.Plan{Source: &s.source, Rules: s.rules, BatchRows: batch.DefaultRows/max(16, len(s.source.Columns)) + 1}
	var counted []bool
	for i, c := range s.source.Columns {
		if i == len(s.tallies) {
			s.tallies = append(s.tallies, s.rules.NewTally(c.Type))
		}
		if s.counts(i) || s.tallies[i].Undecided() {
			plan.Columns, counted = append(plan.Columns, i), append(counted, s.counts(i))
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
		at := func(line int32) algebra.Place {
			place := t.Place()
			place.Line += int64(line)
			return place
		}
		for i, column := range plan.Columns {
			for row, c := range cells[i][:len(e.Lines)] {
				if counted[i] {
					s.tallies[column].Add(text[c.From:c.To], c.Kind, at(e.Lines[row]))
				} else {
					s.tallies[column].SeeDate(text[c.From:c.To], at(e.Lines[row]))
				}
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
