package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/moteql/moteql/internal/batch"
)

// File is an open file. Its row groups may be read by several goroutines at once.
type File struct {
	*file.Reader
	Leaves []*Leaf
}

// guarded turns the panics with which arrow-go meets some damaged files into errors.
func guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return f()
}

// Open reads a file's index. With paged, pages are then read one at a time, so that a huge row group takes no more memory than a small one.
func Open(r pq.ReaderAtSeeker, paged bool) (*File, error) {
	f, properties := &File{}, pq.NewReaderProperties(buffers{})
	properties.BufferedStreamEnabled, properties.PageStreamingEnabled = paged, paged
	return f, guarded(func() (err error) {
		if f.Reader, err = file.NewParquetReader(r, file.WithReadProps(properties)); err == nil {
			f.Leaves = leavesOf(f.Reader)
		}
		return err
	})
}

// Column reads one leaf of one row group.
type Column struct {
	*Leaf
	chunk file.ColumnChunkReader
	pages pages

	defs, reps []int16
	// A list's levels and elements are read ahead, since only the next row's first level ends a row.
	elements           *batch.Vector
	level, nextElement int
}

// Column starts on a leaf that can be read.
func (f *File) Column(group int, l *Leaf) (*Column, error) {
	c := &Column{Leaf: l}
	return c, guarded(func() (err error) {
		if c.chunk, err = f.RowGroup(group).Column(l.index); err == nil {
			c.pages = l.open(c.chunk)
		}
		return err
	})
}

// Close lets go of the column's buffers.
func (c *Column) Close() error {
	if c.chunk == nil {
		return nil
	}
	return c.chunk.Close()
}

var errEndsEarly = errors.New("it has fewer values than the file has rows")

// Read fills the empty vector v, of the leaf's type, with the next n rows. Times are in the leaf's Unit.
func (c *Column) Read(v *batch.Vector, n int) error {
	return guarded(func() error {
		if c.Type == batch.Array {
			return c.readLists(v, n)
		}
		return c.readFlat(v, n)
	})
}

func (c *Column) readFlat(v *batch.Vector, n int) error {
	c.defs = batch.Sized(c.defs, n)
	for done := 0; done < n; {
		levels, err := c.pages(v, c.defs[done:], nil)
		if done += levels; err != nil || levels == 0 {
			return cmp.Or(err, errEndsEarly)
		}
	}
	if v.Len() < n {
		spread(v, c.defs, c.present)
	}
	for i, x := range v.Floats {
		if math.IsNaN(x) {
			v.SetNull(i)
		}
	}
	return nil
}

func (c *Column) readLists(v *batch.Vector, n int) error {
	for begun := 0; ; c.level++ {
		if c.level == len(c.defs) {
			if err := c.readAhead(); err != nil {
				return err
			}
		}
		ended := len(c.defs) == 0
		if ended || c.reps[c.level] == 0 {
			if begun > 0 {
				v.EndRow()
			}
			if begun == n {
				return nil
			} else if ended {
				return errEndsEarly
			}
			begun++
		}
		switch level := c.defs[c.level]; {
		case len(v.Data) > maxBatchBytes:
			return errBatchTooLarge
		case level == c.present:
			v.Data = batch.AppendElements(v.Data, c.elements.Floats[c.nextElement])
			c.nextElement++
		case level >= c.listed:
			v.Data = batch.AppendElements(v.Data, math.NaN())
		case level < c.listed-1:
			v.SetNull(begun - 1)
		}
	}
}

func (c *Column) readAhead() error {
	if c.elements == nil {
		c.elements = batch.NewVector(c.element)
	}
	c.elements.Reset()
	c.defs, c.reps = batch.Sized(c.defs, batch.DefaultRows), batch.Sized(c.reps, batch.DefaultRows)
	levels, err := c.pages(c.elements, c.defs, c.reps)
	c.defs, c.level, c.nextElement = c.defs[:levels], 0, 0
	for _, x := range c.elements.Ints {
		if c.Unsigned {
			c.elements.Floats = append(c.elements.Floats, float64(uint64(x)))
		} else {
			c.elements.Floats = append(c.elements.Floats, float64(x))
		}
	}
	return err
}
