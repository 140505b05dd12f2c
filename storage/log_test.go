package storage

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"testing"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

func sampleRecords(f *testing.F) (frame []byte) {
	schema := batch.Schema{{Name: "ts", Type: batch.Timestamp}, {Name: "v", Type: batch.Double}, {Name: "s", Type: batch.Text}}
	rows := batch.New(schema.Types())
	for ; rows.N < 2; rows.N++ {
		rows.Cols[0].AppendValue(batch.IntOf(batch.Timestamp, int64(rows.N)))
		rows.Cols[1].AppendNull()
		rows.Cols[2].AppendValue(batch.BytesOf(batch.Text, "lab"))
	}
	for _, r := range []*record{
		{Changes: []*change{{Table: 1, Layout: &durable.Layout{Schema: schema}, Pages: 1, rows: []*batch.Batch{rows}}}},
		{Changes: []*change{{Table: 1, Added: []*run{{}}, Replaced: map[int64][]*run{3: {{}}}}}, Notes: map[string][]byte{"n": {1}}, Holds: map[string]int64{"h": 1}},
	} {
		var err error
		if frame, err = r.encode(frame); err != nil {
			f.Fatal(err)
		}
	}
	return frame
}

// FuzzRecords checks that the contents of a frame, whose checksum may be right by
// chance or by design, give an error or else rows that can be read and written again.
func FuzzRecords(f *testing.F) {
	f.Add(sampleRecords(f))
	for _, head := range []string{`{"Changes":[null]}`, `{"Changes":[{"Added":[null]}]}`, `{"Changes":[{"Pages":-1}]}`} {
		f.Add(appendPiece(nil, func(data []byte) []byte { return append(data, head...) }))
	}
	// Pages with no bytes, too many columns, an unknown type, a buffer longer than the page, and fewer values than rows.
	for _, page := range []string{"", "\xff\xff\xff\x7f", "\x01\x7f", "\x01\x02\x01\xff\xff\xff\xff\x07", "\x01\x02\x05\x00\x00\x00"} {
		head := appendPiece(nil, func(data []byte) []byte { return append(data, `{"Changes":[{"Pages":1}]}`...) })
		f.Add(appendPiece(head, func(data []byte) []byte { return append(data, page...) }))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		records, err := decodeRecords(frame, 1)
		if err != nil {
			return
		}
		var written []byte
		for _, r := range records {
			for _, c := range r.Changes {
				c.newRows()
				for _, b := range c.rows {
					for _, v := range b.Clone().Cols {
						for i := range b.N {
							v.Value(i)
						}
					}
				}
			}
			if written, err = r.encode(written); err != nil {
				t.Fatal(err)
			}
		}
		if again, err := decodeRecords(written, 1); err != nil || len(again) != len(records) {
			t.Fatalf("%d records came back as %d: %v", len(records), len(again), err)
		}
	})
}

// FuzzFrames checks that a frame is found after any bytes, and that no frame is made of them unless its checksum is right.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("a torn write"), []byte("records"))
	f.Fuzz(func(t *testing.T, before, records []byte) {
		if len(before) == 0 || len(records) == 0 {
			return
		}
		const first = 1
		head := binary.LittleEndian.AppendUint32(nil, uint32(len(records)))
		head = binary.LittleEndian.AppendUint32(head, headSum(head, first, int64(len(before))))
		head = binary.LittleEndian.AppendUint32(head, crc32.Checksum(records, castagnoli))
		data := bytes.Join([][]byte{before, head, records}, nil)
		file := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
		if got, err := readFrame(file, first, 0); err == nil && crc32.Checksum(got, castagnoli) != binary.LittleEndian.Uint32(data[8:]) {
			t.Errorf("%x was taken for a frame", got)
		}
		if got, err := readFrame(file, first, int64(len(before))); err != nil || !bytes.Equal(got, records) || !frameFollows(file, first, 0) {
			t.Errorf("the frame %x came back as %x: %v", records, got, err)
		}
		if _, err := readFrame(io.NewSectionReader(file, 0, file.Size()-1), first, int64(len(before))); err == nil {
			t.Error("a frame that was cut short was read")
		}
	})
}
