// Package arrow reads and writes Arrow IPC, as files (Feather 2) and as streams.
package arrow

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/adapters/internal/sequence"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Format is Arrow's.
var Format = sequence.Format{Columns: columns, Open: open}

// maxBuffer limits a record batch as it is stored, and each of its buffers when unpacked.
const maxBuffer = 1 << 30

// bounded keeps a damaged length from taking all memory. The library turns its panic into an error.
type bounded struct{ memory.Allocator }

func (b bounded) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b bounded) Reallocate(size int, old []byte) []byte {
	if size > maxBuffer {
		panic(fmt.Errorf("a buffer of %d bytes is past the limit of 1 GiB", size))
	}
	return b.Allocator.Reallocate(size, old)
}

// records gives record batches, each good until the next.
type records interface {
	Schema() *arrow.Schema
	Read() (arrow.RecordBatch, error)
}

type reader struct {
	records
	name   string
	leaves []leaf

	plan    *scan.Plan
	wanted  []leaf
	parsers []*cell.Parser
	// record is read up to the row from. Its columns are converted a part at a time, which is handed out up to the row given.
	record arrow.RecordBatch
	from   int64
	part   *batch.Batch
	given  int
	faults [][]cell.Fault // of the part's columns, from there on
	stored []*batch.Vector
}

func newReader(in sequence.Input) (r *reader, err error) {
	const padded = 8
	options := []ipc.Option{ipc.WithBodySizeLimit(maxBuffer), ipc.WithAllocator(bounded{memory.DefaultAllocator})}
	r = &reader{name: in.Name}
	text := bufio.NewReader(in)
	switch magic, _ := text.Peek(len(ipc.Magic)); {
	case bytes.HasPrefix(magic, []byte("FEA1")):
		err = errors.New("it is Feather 1, which is another format\nhint: save it as Feather 2")
	case string(magic) == string(ipc.Magic) && in.Whole != nil:
		r.records, err = ipc.NewFileReader(in.Whole, options...)
	case string(magic) == string(ipc.Magic):
		_, _ = text.Discard(padded) // the stream within tells of any error
		fallthrough
	default:
		r.records, err = ipc.NewReader(text, options...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as Arrow IPC: %s", in.Name, err.Error())
	}
	if r.leaves = leavesOf(r.Schema().Fields(), leaf{}); len(r.leaves) == 0 || len(r.leaves) > scan.MaxColumns {
		return nil, fmt.Errorf("%s has %d columns, and must have 1 to %d", in.Name, len(r.leaves), scan.MaxColumns)
	}
	return r, nil
}

func (r *reader) names() (names []string) {
	for _, l := range r.leaves {
		names = append(names, l.name)
	}
	return names
}

func columns(in sequence.Input) (columns []algebra.SourceColumn, err error) {
	r, err := newReader(in)
	if err != nil {
		return nil, err
	}
	for i, name := range scan.UniqueNames(r.names()) {
		columns = append(columns, algebra.SourceColumn{Name: name, Type: r.leaves[i].typ})
	}
	return columns, nil
}

func open(plan *scan.Plan, in sequence.Input) (func(*scan.Block) error, error) {
	r, err := newReader(in)
	if err != nil {
		return nil, err
	}
	fields, err := scan.Match(plan.Source, in.Name, r.names())
	if err != nil {
		return nil, err
	}
	var types []batch.Type
	for _, column := range plan.Columns {
		l := r.leaves[fields[column]]
		r.wanted, r.stored, types = append(r.wanted, l), append(r.stored, batch.NewVector(l.typ)), append(types, l.typ)
	}
	r.plan, r.parsers, r.part = plan, plan.NewParsers(), batch.New(types)
	r.faults = make([][]cell.Fault, len(types))
	return r.fill, nil
}

// convert takes the next part. It is large, since each costs a copy of the dictionaries.
func (r *reader) convert() (err error) {
	const partCells = 1 << 20
	for r.record == nil || r.from >= r.record.NumRows() {
		if r.record, err = r.Read(); errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return io.EOF
		} else if r.from = 0; err != nil {
			return &scan.Stop{Cause: "cannot read on: " + err.Error()}
		}
	}
	to := min(r.record.NumRows(), r.from+partCells/int64(max(1, len(r.wanted))))
	slice := r.record.NewSlice(r.from, to)
	defer slice.Release()
	r.part.Reset()
	for i, l := range r.wanted {
		if r.faults[i], err = l.read(r.part.Cols[i], slice); err != nil {
			return fmt.Errorf("cannot read column %s of %s: %w", l.name, r.name, err)
		}
	}
	r.part.N, r.given, r.from = int(to-r.from), 0, to
	return nil
}

func (r *reader) fill(b *scan.Block) error {
	if r.given == r.part.N {
		if err := r.convert(); err != nil {
			return err
		}
	}
	from := r.given
	r.given = min(r.part.N, from+r.plan.BatchRows)
	b.AddLines(r.given - from)
	for i, v := range b.Batch.Cols {
		stored, parser := r.stored[i], r.parsers[i]
		for ; len(r.faults[i]) > 0 && r.faults[i][0].Row < r.given; r.faults[i] = r.faults[i][1:] {
			r.faults[i][0].Row -= from
			b.Notes[i].Faults = append(b.Notes[i].Faults, r.faults[i][0])
		}
		stored.Reset()
		if stored.AppendRange(r.part.Cols[i], from, r.given); r.wanted[i].local && parser.Zone() != time.UTC {
			parser.Localize(stored, &b.Notes[i])
		}
		if parser.Converts(stored.Type) || stored.Type == batch.Text && !cell.IsUTF8(stored) {
			parser.Convert(v, stored, &b.Notes[i])
		} else {
			*v, *stored = *stored, *v
		}
	}
	return nil
}
