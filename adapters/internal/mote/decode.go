package mote

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// The kinds of record.
const (
	rowRecord = iota
	lastRowRecord
	markRecord
	faultRecord
)

// faults has what a mote may report, in the order of mote.h.
var faults = []string{
	"rows that found no room in a window, a table of keys or a queue\nhint: run ANALYZE, or declare the stream's interval, and export again",
	"results that overflowed, and became NULL",
	"readings that were unreadable, too long or missed",
	"damaged packets",
	"packets that did not come",
	"rows that came too late",
}

// Decoder turns packets into rows. It remembers their numbers.
type Decoder struct {
	*Layout
	schema  batch.Schema
	starts  []int
	senders map[int]*sender
	begun   bool
	packet  []byte
}

// A sender's packets are numbered from 0 when it starts, and from 1 again when the numbers run out.
type sender struct {
	newest uint16
	// sums has the checksums of the latest by their numbers, with a bit that says it has come.
	sums [64]uint32
}

// NewDecoder fails if the source's layout or columns are wrong.
func NewDecoder(s *algebra.Source) (*Decoder, error) {
	l, err := LayoutOf(s)
	if err != nil {
		return nil, err
	}
	d := &Decoder{Layout: l, senders: map[int]*sender{}}
	d.schema, d.starts = l.Schema()
	return d, nil
}

// Decode appends the rows of some lines. Given their time of arrival, and not 0, it adds rows that tell the lanes' time.
// report hears of each bad packet, and of all that is known to be lost.
func (d *Decoder) Decode(lines []byte, arrival int64, out *batch.Batch, report func(*algebra.BadRow)) {
	for line := range bytes.Lines(lines) {
		if line = bytes.TrimRight(line, "\r\n"); len(line) == 0 {
			continue
		}
		before := out.N
		say := func(value, text string) {
			cause, hint, _ := strings.Cut(text, "\nhint: ")
			report(&algebra.BadRow{Value: value, Cause: cause, Hint: hint, WholeRow: true})
		}
		if fault := d.decode(line, arrival, out, say); fault != "" {
			for _, v := range out.Cols {
				v.Truncate(before)
			}
			out.N = before
			say(fmt.Sprintf("%x", line[:min(len(line), 32)]), fault)
		}
	}
}

func (d *Decoder) decode(line []byte, arrival int64, out *batch.Batch, say func(value, text string)) (fault string) {
	if d.packet = unframe(d.packet[:0], line[:min(len(line), 2*MaxPacket+1)]); len(d.packet) > MaxPacket || len(d.packet) < 7 || Checksum(d.Seed, d.packet) != 0 {
		return "is no packet of this export: its checksum is wrong"
	}
	body, sum := d.packet[:len(d.packet)-2], binary.BigEndian.Uint16(d.packet[len(d.packet)-2:])
	c := &cursor{data: body}
	hop, to, from, number := c.number(), c.number(), int(c.number()), binary.LittleEndian.Uint16(c.take(2))
	name, known := d.Names[from]
	if c.wide = to&1 != 0; hop != uint64(d.Node) || from == 0 {
		return "" // it was overheard, or is our own
	} else if !known {
		return "is from a node that is not in the layout"
	}
	missing, repeat := d.count(from, number, sum, len(c.data) == 0)
	if repeat {
		return ""
	} else if missing > 0 {
		say(name, fmt.Sprintf("is a node whose packets have a gap of %d before the number %d", missing, number))
	}
	for base := uint64(0); len(c.data) > 0; {
		head := c.number()
		kind, stream := head>>3&3, head>>5
		base += uint64(c.integer() * [...]int64{1, 1e3, 1e6, 1e9}[head&3])
		t := int64(base - head>>2&1)
		if kind == faultRecord && stream < uint64(len(faults)) {
			say(name, fmt.Sprintf("is a node with a count of %d for %s", c.integer(), faults[stream]))
			continue
		} else if kind == faultRecord || stream >= uint64(len(d.Streams)) || t == batch.NoTime || t == batch.EndOfTime && kind != markRecord {
			return "is a packet that does not fit the layout"
		}
		if arrival != 0 && t != batch.EndOfTime {
			d.begin(t, out)
		}
		if kind != markRecord {
			d.addRow(c, int(stream), from, t, out)
			t++
		}
		if t == batch.EndOfTime {
			t = arrival
		}
		if arrival != 0 && kind != rowRecord {
			d.add(int(stream), from, t, out, batch.NullOf(batch.Int), nil)
		}
	}
	if c.damaged {
		return "is a packet that does not fit the layout"
	}
	return ""
}

// Unheard names the nodes from which no packet has come.
func (d *Decoder) Unheard() (names []string) {
	for _, s := range d.Streams {
		for _, from := range s.Senders {
			if d.senders[from] == nil {
				names = append(names, d.Names[from])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// count takes a packet for a repeat only if it has the checksum too, since a mote that restarts uses its numbers again.
// Its hello is the same each time.
func (d *Decoder) count(from int, number, sum uint16, hello bool) (missing int, repeat bool) {
	s, known := d.senders[from]
	if !known {
		s = &sender{newest: number}
		d.senders[from] = s
	}
	slot, seen := &s.sums[int(number)%len(s.sums)], uint32(number)<<16|uint32(sum)
	if *slot == seen && known && !hello {
		return 0, true
	}
	switch ahead := int16(number - s.newest); {
	case ahead > 0 && number != 0:
		if missing = int(ahead) - 1; number < s.newest {
			missing--
		}
		s.newest = number
	case number == 0 || *slot>>16 == uint32(number) || int(-ahead) >= len(s.sums):
		missing, *s = int(number), sender{newest: number}
	}
	*slot = seen
	return missing, false
}

// begin has all lanes hold the time back from the start, and not only from their own first packets.
func (d *Decoder) begin(t int64, out *batch.Batch) {
	for i := 0; i < len(d.Streams) && !d.begun; i++ {
		for _, from := range d.Streams[i].Senders {
			d.add(i, from, max(batch.NoTime+1, algebra.AddTime(t, -d.Grace)), out, batch.NullOf(batch.Int), nil)
		}
	}
	d.begun = true
}

func (d *Decoder) addRow(c *cursor, stream, from int, t int64, out *batch.Batch) {
	codes, nullable := d.Streams[stream].Columns, 0
	for _, code := range codes {
		if !isState(code) && code != EventTime && code != Sender {
			nullable++
		}
	}
	nulls, bit, values := c.take(int64(nullable+7)/8), 0, make([]batch.Value, len(codes))
	for i, code := range codes {
		switch typ := Types[code]; {
		case isState(code):
			values[i] = batch.BytesOf(batch.Blob, string(c.state(code[1:len(code)-1])))
		case code == EventTime:
			values[i] = batch.IntOf(typ, t)
		case code == Sender:
			values[i] = batch.IntOf(typ, int64(from))
		default:
			if values[i] = batch.NullOf(typ); bit/8 < len(nulls) && nulls[bit/8]>>(bit%8)&1 == 0 {
				values[i] = c.value(typ)
			}
			bit++
		}
	}
	d.add(stream, from, t, out, batch.IntOf(batch.Int, int64(d.Streams[stream].ID)), values)
}

func (c *cursor) value(typ batch.Type) batch.Value {
	switch typ {
	case batch.Double:
		if x := c.real(); !math.IsNaN(x) {
			return batch.DoubleOf(x)
		}
		return batch.NullOf(typ)
	case batch.Text:
		return batch.BytesOf(typ, strings.ToValidUTF8(string(c.text()), "\uFFFD"))
	case batch.Bool:
		return batch.BoolOf(c.integer() != 0)
	}
	x := c.integer()
	c.damaged = c.damaged || x == batch.NoTime || x == batch.EndOfTime && typ == batch.Timestamp
	return batch.IntOf(typ, x)
}

func (d *Decoder) add(stream, from int, t int64, out *batch.Batch, id batch.Value, values []batch.Value) {
	lane := cmp.Or(d.Names[from], strconv.Itoa(from)) + "/" + strconv.Itoa(d.Streams[stream].ID)
	for i, v := range [firstOwn]batch.Value{batch.IntOf(batch.Timestamp, t), batch.BytesOf(batch.Text, lane), id, batch.IntOf(batch.Int, int64(from))} {
		out.Cols[i].AppendValue(v)
	}
	for i := firstOwn; i < len(out.Cols); i++ {
		if own := i - d.starts[stream]; own >= 0 && own < len(values) {
			out.Cols[i].AppendValue(values[own])
		} else {
			out.Cols[i].AppendNull()
		}
	}
	out.N++
}
