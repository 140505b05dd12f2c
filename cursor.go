package moteql

import (
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/moteql/moteql/internal/batch"
)

// cursor gives Rows to database/sql one row at a time.
type cursor struct {
	rows  *Rows
	batch *batch.Batch
	next  int
}

func (c *cursor) Columns() []string { return c.rows.columns.Names() }

func (c *cursor) ColumnTypeDatabaseTypeName(i int) string { return c.rows.columns[i].Type.String() }

func (c *cursor) ColumnTypeScanType(i int) reflect.Type { return goTypes[c.rows.columns[i].Type] }

func (c *cursor) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

func (c *cursor) Close() error { return c.rows.Close() }

func (c *cursor) Next(row []driver.Value) error {
	for c.batch == nil || c.next == c.batch.N {
		if c.batch, c.next = c.rows.nextBatch(), 0; c.batch != nil {
			continue
		}
		if err := c.rows.Err(); err != nil {
			return err
		}
		return io.EOF
	}
	for i, v := range c.batch.Cols {
		row[i] = toGo(v, c.next, c.rows.zone)
	}
	c.next++
	return nil
}
