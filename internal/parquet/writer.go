package parquet

import (
	"bufio"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/moteql/moteql/internal/batch"
)

// A row group ends at whichever of these comes first.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// dictionaryBytes is where a column gives up its dictionary for the rest of a group. A larger one saves little room and is slow to fill.
const dictionaryBytes = 128 << 10

// Writer writes rows as a Parquet file.
type Writer struct {
	out         *bufio.Writer
	file        *file.Writer
	group       file.BufferedRowGroupWriter
	rows, bytes int

	defs, reps []int16
	bools      []bool
	ints       []int64
	floats     []float64
	elements   []float64
	arrays     []pq.ByteArray
}

// NewWriter starts a file, whose columns have different names. The one of the index
// sorted, unless that is negative, has rising integers, and is written as their differences.
func NewWriter(w io.Writer, columns batch.Schema, sorted int) (*Writer, error) {
	var fields schema.FieldList
	var durations []string
	options := []pq.WriterProperty{pq.WithCompression(compress.Codecs.Snappy), pq.WithDictionaryPageSizeLimit(dictionaryBytes)}
	for i, name := range columns.Names() {
		field, err := fieldOf(name, columns[i].Type)
		if err != nil {
			return nil, err
		}
		switch fields = append(fields, field); columns[i].Type {
		case batch.Duration:
			durations = append(durations, strconv.Itoa(i))
		case batch.Timestamp:
			options = append(options, pq.WithDictionaryFor(name, false))
		}
		if i == sorted {
			options = append(options, pq.WithEncodingFor(name, pq.Encodings.DeltaBinaryPacked))
		}
	}
	root, err := schema.NewGroupNode("schema", pq.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	// The buffer also hides any Close method of w, which arrow-go would call.
	p := &Writer{out: bufio.NewWriter(w)}
	if p.file, err = file.NewParquetWriterWithError(p.out, root, file.WithWriterProps(pq.NewWriterProperties(options...))); err != nil {
		return nil, err
	}
	if durations != nil {
		err = p.file.AppendKeyValueMetadata(durationsKey, strings.Join(durations, " "))
	}
	return p, err
}

func fieldOf(name string, t batch.Type) (schema.Node, error) {
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical := pq.Types.Int64
	switch t {
	case batch.Bool:
		physical = pq.Types.Boolean
	case batch.Double:
		physical = pq.Types.Double
	case batch.Timestamp:
		logical = schema.NewTimestampLogicalType(true, schema.TimeUnitNanos)
	case batch.Text:
		physical, logical = pq.Types.ByteArray, schema.StringLogicalType{}
	case batch.JSON:
		physical, logical = pq.Types.ByteArray, schema.JSONLogicalType{}
	case batch.Blob:
		physical = pq.Types.ByteArray
	case batch.Array:
		return schema.ListOfWithName(name, schema.NewFloat64Node("element", pq.Repetitions.Optional, -1), pq.Repetitions.Optional, -1)
	}
	return schema.NewPrimitiveNodeLogical(name, pq.Repetitions.Optional, logical, physical, -1, -1)
}

// Write adds rows to the current row group.
func (p *Writer) Write(b *batch.Batch) (err error) {
	if b.N == 0 {
		return nil
	}
	if p.group == nil || p.rows >= groupRows || p.bytes >= groupBytes {
		if p.group, err = p.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		p.rows, p.bytes = 0, 0
	}
	for i, v := range b.Cols {
		chunk, err := p.group.Column(i)
		if err != nil {
			return err
		}
		if v.Type == batch.Array {
			err = p.writeLists(chunk.(*file.Float64ColumnChunkWriter), v)
		} else {
			err = p.writeFlat(chunk, v)
		}
		if err != nil {
			return err
		}
		p.bytes += 8*b.N + len(v.Data)
	}
	p.rows += b.N
	return nil
}

// EndGroup makes the next rows begin a row group.
func (p *Writer) EndGroup() { p.group = nil }

func (p *Writer) writeFlat(chunk file.ColumnChunkWriter, v *batch.Vector) (err error) {
	p.defs = batch.Sized(p.defs, v.Len())
	for i := range p.defs {
		if p.defs[i] = 1; v.Type == batch.Null || v.IsNull(i) {
			p.defs[i] = 0
		}
	}
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkWriter:
		p.bools = present(p.bools, p.defs, func(i int) bool { return v.Ints[i] != 0 })
		_, err = chunk.WriteBatch(p.bools, p.defs, nil)
	case *file.Int64ColumnChunkWriter:
		p.ints = present(p.ints, p.defs, func(i int) int64 { return v.Ints[i] })
		_, err = chunk.WriteBatch(p.ints, p.defs, nil)
	case *file.Float64ColumnChunkWriter:
		p.floats = present(p.floats, p.defs, func(i int) float64 { return v.Floats[i] })
		_, err = chunk.WriteBatch(p.floats, p.defs, nil)
	case *file.ByteArrayColumnChunkWriter:
		// The column's statistics hold on to values, and v will be reused.
		data := append(make([]byte, 0, len(v.Data)), v.Data...)
		p.arrays = present(p.arrays, p.defs, func(i int) pq.ByteArray { return data[v.Offsets[i]:v.Offsets[i+1]] })
		_, err = chunk.WriteBatch(p.arrays, p.defs, nil)
	}
	return err
}

func present[T any](dst []T, defs []int16, value func(row int) T) []T {
	dst = dst[:0]
	for i, level := range defs {
		if level != 0 {
			dst = append(dst, value(i))
		}
	}
	return dst
}

func (p *Writer) writeLists(chunk *file.Float64ColumnChunkWriter, v *batch.Vector) error {
	const nullList, emptyList, nullElement, element = 0, 1, 2, 3
	p.defs, p.reps, p.floats = p.defs[:0], p.reps[:0], p.floats[:0]
	for i := range v.Len() {
		p.reps = append(p.reps, 0)
		if v.IsNull(i) {
			p.defs = append(p.defs, nullList)
			continue
		}
		if p.elements = batch.Elements(p.elements[:0], v.Bytes(i)); len(p.elements) == 0 {
			p.defs = append(p.defs, emptyList)
		}
		for k, x := range p.elements {
			if k > 0 {
				p.reps = append(p.reps, 1)
			}
			if math.IsNaN(x) {
				p.defs = append(p.defs, nullElement)
			} else {
				p.defs, p.floats = append(p.defs, element), append(p.floats, x)
			}
		}
	}
	_, err := chunk.WriteBatch(p.floats, p.defs, p.reps)
	return err
}

// Close writes the last row group and the file's index.
func (p *Writer) Close() error { return errors.Join(p.file.Close(), p.out.Flush()) }
