package moteql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/wire"
)

// Append copies a record's rows into a stream or table that has no source: all
// of them, or on an error none. Columns match by name, missing ones are NULL, and
// values are converted as by INSERT. It returns once the running queries have taken
// the rows. Warnings, as of late rows, go where [WithWarnings] says.
func (db *DB) Append(ctx context.Context, stream string, record arrow.RecordBatch) error {
	return db.use(ctx, func(ctx context.Context) error {
		b, names, err := readRecord(record)
		if err != nil {
			return fmt.Errorf("cannot append to %s: %w", stream, err)
		}
		return db.backend.Append(ctx, stream, names, b, warningHandler(logWarnings(ctx)))
	})
}

// AppendRows is like Append. Each row has a value for every column that is not
// computed, in the order declared. Within a call, a column's values must be of
// one type, except that a DOUBLE column takes integers among floats.
func (db *DB) AppendRows(ctx context.Context, stream string, rows ...[]any) error {
	return db.use(ctx, func(ctx context.Context) error {
		columns, err := db.backend.Columns(ctx, stream)
		if err != nil {
			return err
		}
		b, err := readRows(columns, rows)
		if err != nil {
			return fmt.Errorf("cannot append to %s: %w", stream, err)
		}
		return db.backend.Append(ctx, stream, columns.Names(), b, warningHandler(logWarnings(ctx)))
	})
}

func readRecord(record arrow.RecordBatch) (*batch.Batch, []string, error) {
	if record == nil {
		return nil, nil, errors.New("the record is nil")
	}
	b, err := batch.FromRecord(record)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(b.Cols))
	for c, v := range b.Cols {
		names[c] = record.ColumnName(c)
		if v.Type != batch.Text && v.Type != batch.JSON || tooLarge(v) {
			continue
		}
		for i := range b.N {
			if err := wire.CheckText(v.Type, v.View(i)); err != nil && !v.IsNull(i) {
				return nil, nil, cellError(i, names[c], err)
			}
		}
	}
	return b, names, checkSize(b)
}

func readRows(columns batch.Schema, rows [][]any) (*batch.Batch, error) {
	for i, row := range rows {
		if len(row) != len(columns) {
			return nil, fmt.Errorf("row %d has the length %d, and the columns are %v", i+1, len(row), columns.Names())
		}
	}
	b := &batch.Batch{N: len(rows)}
	for c, column := range columns {
		v := batch.NewVector(batch.Null)
		for i, row := range rows {
			x, err := valueOf(row[c])
			if err == nil {
				err = appendCell(v, x, column.Type)
			}
			if err != nil {
				return nil, cellError(i, column.Name, err)
			}
		}
		b.Cols = append(b.Cols, v)
	}
	return b, checkSize(b)
}

// appendCell gives v the type of its first value, which the engine then converts to declared.
func appendCell(v *batch.Vector, x batch.Value, declared batch.Type) error {
	if x.Valid && x.Type == batch.Int && declared == batch.Double {
		x = batch.DoubleOf(float64(x.Int))
	}
	if x.Valid && x.Type != v.Type {
		if v.Type != batch.Null {
			return fmt.Errorf("got %s, after %s in earlier rows", x.Type, v.Type)
		}
		nulls := v.Len()
		*v = *batch.NewVector(x.Type)
		for range nulls {
			v.AppendNull()
		}
	}
	v.AppendValue(x)
	return nil
}

func cellError(row int, column string, err error) error {
	return fmt.Errorf("row %d, column %s: %w", row+1, column, err)
}

// tooLarge reports whether v has outgrown its 32-bit offsets.
func tooLarge(v *batch.Vector) bool { return len(v.Data) > math.MaxInt32 }

func checkSize(b *batch.Batch) error {
	if slices.ContainsFunc(b.Cols, tooLarge) {
		return errors.New("a column holds 2 GiB or more; append fewer rows at a time")
	}
	return nil
}
