package flink

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/moteql/moteql/internal/batch"
)

// The kinds of frame. Bridge.java and Rows.java describe them.
const (
	rowsFrame = 'R'
	markFrame = 'M'
	endFrame  = 'E'
)

var bigEndian = binary.BigEndian

func appendInt(dst []byte, x int64) []byte { return bigEndian.AppendUint64(append(dst, 1), uint64(x)) }

func appendMark(dst []byte, mark int64) []byte {
	return bigEndian.AppendUint64(append(dst, markFrame), uint64(mark))
}

// frameBytes is when a frame takes no more rows. Frames are dealt to the parallel tasks in turn.
const frameBytes = 16 << 10

// appendRows adds the frames for an input's rows, which it numbers on from first.
func appendRows(dst []byte, input int, first int64, b *batch.Batch) []byte {
	for row := 0; row < b.N; {
		dst = append(dst, rowsFrame, 0, 0, 0, 0)
		start := len(dst)
		for dst = bigEndian.AppendUint32(dst, uint32(input)); row < b.N && len(dst)-start < frameBytes; row++ {
			var at int64
			if len(b.Time) > 0 {
				at = b.Time[row]
			}
			dst = appendInt(appendInt(dst, at), first+int64(row))
			for _, v := range b.Cols {
				dst = appendValue(dst, v, row)
			}
		}
		bigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func appendValue(dst []byte, v *batch.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(dst, 0)
	case v.Type.Layout() == batch.IntLayout:
		return appendInt(dst, v.Ints[row])
	case v.Type.Layout() == batch.FloatLayout:
		return appendInt(dst, int64(math.Float64bits(v.Floats[row])))
	}
	return append(bigEndian.AppendUint32(append(dst, 1), uint32(len(v.Bytes(row)))), v.Bytes(row)...)
}

// An arrival is the rows that came before a watermark, or before the end.
type arrival struct {
	rows *batch.Batch
	mark int64
	end  bool
}

var errDamaged = errors.New("the job sent a row that does not have its columns")

func readArrival(in *bufio.Reader, types []batch.Type) (a arrival, err error) {
	a.rows = batch.New(types)
	var head [8]byte
	for row := []byte(nil); ; {
		kind, err := in.ReadByte()
		switch {
		case err != nil:
			return a, err
		case kind == endFrame:
			a.end = true
			return a, nil
		case kind == markFrame:
			_, err = io.ReadFull(in, head[:])
			a.mark = int64(bigEndian.Uint64(head[:]))
			return a, err
		case kind != rowsFrame:
			return a, fmt.Errorf("the job sent a frame of the unknown kind %d", kind)
		}
		if _, err = io.ReadFull(in, head[:4]); err != nil {
			return a, err
		} else if bigEndian.Uint32(head[:]) > 1<<30 {
			return a, errDamaged
		}
		row = batch.Sized(row, int(bigEndian.Uint32(head[:])))
		if _, err = io.ReadFull(in, row); err != nil {
			return a, err
		} else if !decodeRow(a.rows, row) {
			return a, errDamaged
		}
	}
}

func decodeRow(b *batch.Batch, row []byte) bool {
	for _, v := range b.Cols {
		switch layout := v.Type.Layout(); {
		case len(row) > 0 && row[0] == 0:
			v.AppendNull()
			row = row[1:]
		case layout == batch.BytesLayout && len(row) >= 5 && int64(bigEndian.Uint32(row[1:])) <= int64(len(row)-5):
			end := 5 + int(bigEndian.Uint32(row[1:]))
			v.AppendBytes(row[5:end])
			row = row[end:]
		case layout == batch.BytesLayout || len(row) < 9:
			return false
		case layout == batch.FloatLayout:
			v.AppendFloat(math.Float64frombits(bigEndian.Uint64(row[1:])))
			row = row[9:]
		default:
			v.Ints, row = append(v.Ints, int64(bigEndian.Uint64(row[1:]))), row[9:]
		}
	}
	b.N++
	return len(row) == 0
}
