package sandbox

import (
	"encoding/binary"
	"math"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/transformer"
)

// docs/transformers.md has the layout of the messages, which the package guest reads.

var le = binary.LittleEndian

const abiVersion = 1

func appendTypes(dst []byte, t *algebra.Transform) []byte {
	dst = le.AppendUint32(le.AppendUint32(dst, abiVersion), uint32(len(t.In)))
	for _, in := range t.In {
		dst = appendSchema(dst, in.Schema())
	}
	return appendSchema(dst, t.Out.Schema())
}

func appendSchema(dst []byte, schema batch.Schema) []byte {
	dst = le.AppendUint32(dst, uint32(len(schema)))
	for _, f := range schema {
		dst = append(le.AppendUint32(le.AppendUint32(dst, uint32(f.Type)), uint32(len(f.Name))), f.Name...)
	}
	return dst
}

func appendRows(dst []byte, in *transformer.Rows) []byte {
	dst = le.AppendUint32(dst, uint32(len(in.Order)))
	for _, input := range in.Order {
		dst = le.AppendUint32(dst, uint32(input))
	}
	for _, t := range in.Times {
		dst = le.AppendUint64(dst, uint64(t))
	}
	for _, run := range in.Inputs {
		dst = le.AppendUint32(dst, uint32(run.To-run.From))
		for _, v := range run.Rows.Cols {
			dst = appendColumn(dst, v, run.From, run.To)
		}
	}
	return dst
}

// appendColumn writes zeros for a NULL. What the vector has there is unspecified, and may differ in a replay.
func appendColumn(dst []byte, v *batch.Vector, from, to int) []byte {
	for i := from; i < to; i++ {
		if dst = append(dst, 0); v.IsNull(i) {
			dst[len(dst)-1] = 1
		}
	}
	layout := v.Type.Layout()
	for i := from; i < to; i++ {
		var word uint64
		switch {
		case v.IsNull(i):
		case layout == batch.IntLayout:
			word = uint64(v.Ints[i])
		case layout == batch.FloatLayout:
			word = math.Float64bits(v.Floats[i])
		default:
			word = uint64(len(v.Bytes(i)))
		}
		dst = le.AppendUint64(dst, word)
	}
	for i := from; i < to && layout == batch.BytesLayout; i++ {
		if !v.IsNull(i) {
			dst = append(dst, v.Bytes(i)...)
		}
	}
	return dst
}
