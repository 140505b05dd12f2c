package cluster

import (
	"encoding/binary"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var everyType = []batch.Value{
	batch.BoolOf(true), batch.IntOf(batch.Int, -1<<63), batch.DoubleOf(0.1), batch.BytesOf(batch.Text, "é"), batch.IntOf(batch.Timestamp, -5), batch.IntOf(batch.Duration, 7),
	batch.BytesOf(batch.Blob, strings.Repeat("\xff\x00", 400<<10)), batch.BytesOf(batch.JSON, "{}"), batch.BytesOf(batch.Array, "\x00\x00\x00\x00\x00\x00\xf0\x3f"), {},
}

// numbered returns rows whose times are their numbers. Those that are odd are all NULL.
func numbered(from, to int) frame {
	var types []batch.Type
	for _, v := range everyType {
		types = append(types, v.Type)
	}
	b := batch.New(types)
	for number := from; number < to; number++ {
		for i, v := range everyType {
			if number%2 == 1 {
				v = batch.NullOf(v.Type)
			}
			b.Cols[i].AppendValue(v)
		}
		b.N, b.Time = b.N+1, append(b.Time, int64(number))
	}
	return frame{head{First: int64(from), Rows: int64(b.N), Mark: int64(to)}, b}
}

// Two runs of a step send the same rows in other frames, each of several messages, and one dies in the midst of a frame.
func TestEachRowComesOnce(t *testing.T) {
	server, err := Embed(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, t.TempDir(), "", nil)
	check(t, err)
	defer server.Close()
	b, err := dial(Access{Embedded: server}, "test")
	check(t, err)
	defer b.conn.Close()
	ctx, subject := t.Context(), subjectOf("k", 0)
	_, err = b.js.CreateStream(ctx, jetstream.StreamConfig{Name: streamOf("k"), Subjects: []string{subject}})
	check(t, err)
	for i, f := range []frame{numbered(0, 3), numbered(0, 1), numbered(1, 5), numbered(3, 4), numbered(5, 5), numbered(4, 7)} {
		if i == 2 {
			torn, _ := binary.Append(nil, binary.LittleEndian, head{First: 3, Rows: 3, ID: 1, Parts: 2})
			_, err = b.js.Publish(ctx, subject, append(torn, "half"...))
		}
		_, fault := b.publish(ctx, subject, f)
		check(t, errors.Join(err, fault))
	}
	want, enough := numbered(0, 7).rows, errors.New("enough")
	source := &algebra.Node{Traits: algebra.Traits{Timed: true}}
	for _, v := range want.Cols {
		source.Schema = append(source.Schema, batch.Field{Type: v.Type})
	}
	// The reader starts anew after each frame that has brought rows, from where it says to.
	got, g := batch.New(want.Types()), gate{}
	for got.N < want.N {
		if err := (&receiver{bus: b, key: "k", of: source, next: g.Sequence}).receive(ctx, func(a arrival) error {
			rows, err := g.pass(a.First, a.rows)
			if g.Sequence = a.resume; rows == nil {
				return err
			}
			got.Append(rows)
			return enough
		}); !errors.Is(err, enough) {
			t.Fatal(err)
		}
	}
	for row := range want.N {
		for i, v := range want.Cols {
			if got.Cols[i].IsNull(row) != v.IsNull(row) || !v.IsNull(row) && got.Cols[i].Value(row) != v.Value(row) || got.Time[row] != int64(row) {
				t.Errorf("row %d differs in its %s", row, v.Type)
			}
		}
	}
	if _, err := g.pass(9, nil); err == nil || !strings.HasPrefix(err.Error(), "2 rows are missing") {
		t.Errorf("a gap gives %v", err)
	}
}

func TestHeavyStepsGoToTheLeastStrained(t *testing.T) {
	anything := &network.Type{}
	net := &network.Network{Nodes: []network.Node{{Name: "base", Type: anything}, {Name: "a", Type: anything}, {Name: "b", Type: anything}}}
	for _, c := range []struct {
		name           string
		change         func(*schedule, *network.Node, []bool)
		previous, want int
	}{
		{"it stays where that is nearly as good", func(s *schedule, _ *network.Node, _ []bool) { s.booked["b"] = 0.3 }, 2, 2},
		{"it leaves the base", func(*schedule, *network.Node, []bool) {}, 0, 1},
		{"it makes way for a higher priority", func(s *schedule, _ *network.Node, _ []bool) { s.booked["a"] = 1 }, 1, 2},
		{"it leaves an overloaded machine", func(s *schedule, _ *network.Node, _ []bool) {
			s.members["a"] = standing{member: member{Cores: 2, Load: 0.95}}
		}, 1, 2},
		{"it spares a battery", func(s *schedule, a *network.Node, _ []bool) { a.Battery, s.booked["b"] = 10, 0.5 }, 1, 2},
		{"it goes to the base if need be", func(_ *schedule, _ *network.Node, down []bool) { down[1], down[2] = true, true }, 1, 0},
	} {
		two := standing{member: member{Cores: 2}}
		s, down := &schedule{members: map[string]standing{"base": two, "a": two, "b": two}, booked: map[string]float64{}}, make([]bool, 3)
		net.Nodes[1].Battery = 0
		c.change(s, &net.Nodes[1], down)
		if got := s.deal(net, down, []int{c.previous}, 0); got != c.want {
			t.Errorf("%s: it goes to %s", c.name, net.Nodes[got].Name)
		}
	}
}
