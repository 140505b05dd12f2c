package mote

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// everyCode has a column of each kind, and the receiver 1 hears the motes 2 and 3.
const everyCode = `{"seed": 7, "node": 1, "names": {"2": "a", "3": "b"}, "grace": 1000, "streams": [
	{"id": 4, "columns": ["e", "n", "i", "r"], "senders": [2, 3]},
	{"id": 5, "columns": ["b", "t", "s", "d", "(birtw)", "()"], "senders": [2]}]}`

func decoderOf(layout string) (*Decoder, error) {
	var l Layout
	if err := json.Unmarshal([]byte(layout), &l); err != nil {
		return nil, err
	}
	source := &algebra.Source{Options: algebra.Options{"layout": {layout}}}
	schema, _ := l.Schema()
	for _, f := range schema {
		source.Columns = append(source.Columns, algebra.SourceColumn{Name: f.Name, Type: f.Type})
	}
	return NewDecoder(source)
}

// FuzzPackets checks that any packets give whole rows of valid values. Each line is tried
// as it is and with its checksum put right, since no mutation would get past that.
func FuzzPackets(f *testing.F) {
	const first, second = "\x01\x00\x02\x01\x00", "\x01\x01\x02\x02\x00"
	f.Add(everyCode, []byte(first+"\x03\x02\x00\x54\x00\x00\xa8\x41\n"+second+"\x13\x02\x18\x00\x02"), int64(0))
	f.Add(everyCode, []byte(first+"\x2b\x02\x00\x02\x04ok\x02\x02\x02\x02\x02\x00\x00\x00\x00\x02x\x02\x02"), int64(1e9))
	f.Fuzz(func(t *testing.T, layout string, lines []byte, arrival int64) {
		d, err := decoderOf(layout)
		if err != nil {
			return
		}
		out := batch.New(d.schema.Types())
		for line := range bytes.SplitSeq(lines, []byte("\n")) {
			framed := d.frame(bytes.Clone(line))
			want := binary.BigEndian.AppendUint16(bytes.Clone(line), Checksum(d.Seed, line))
			if got := unframe(nil, framed[:len(framed)-1]); !bytes.Equal(got, want) {
				t.Fatalf("the packet %x came back as %x", want, got)
			}
			d.Decode(append(framed, line...), arrival, out, func(*algebra.BadRow) {})
		}
		for c, v := range out.Cols {
			if v.Len() != out.N {
				t.Fatalf("column %d has %d of %d rows", c, v.Len(), out.N)
			}
			for i := range out.N {
				if x := v.Value(i); x.Float != x.Float || x.Type == batch.Text && !utf8.ValidString(x.Bytes) || c == TimeColumn && !x.Valid {
					t.Fatalf("column %d has %+v", c, x)
				}
			}
		}
	})
}
