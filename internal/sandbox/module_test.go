package sandbox_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/transformer"
)

func sized(data ...byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(data))), data...) }

func vector(items ...[]byte) []byte {
	return append([]byte{byte(len(items))}, slices.Concat(items...)...)
}

func name(s string, rest ...byte) []byte { return append(sized([]byte(s)...), rest...) }

// assemble returns a module with an i64 global and 16 pages of memory that begin with data. Its transform function is number 2.
func assemble(body, data []byte, imports ...[]byte) []byte {
	module, first := []byte("\x00asm\x01\x00\x00\x00"), byte(len(imports))
	for id, section := range [][]byte{
		1:  vector([]byte{0x60, 1, 0x7F, 1, 0x7F}, []byte{0x60, 0, 0}, []byte{0x60, 0, 1, 0x7E}),
		2:  vector(imports...),
		3:  {3, 0, 1, 2},
		5:  {1, 0, 16},
		6:  {1, 0x7E, 1, 0x42, 0, 0x0B},
		7:  vector(name("memory", 2, 0), name("moteql_buffer", 0, first), name("moteql_start", 0, first+1), name("moteql_transform", 0, first+2)),
		10: vector(sized(0, 0x41, 0x80, 0x20, 0x0B), sized(0, 0x0B), sized(slices.Concat([]byte{0}, body, []byte{0x0B})...)),
		11: vector(append([]byte{0, 0x41, 0, 0x0B}, sized(data...)...)),
	} {
		if section != nil {
			module = append(append(module, byte(id)), sized(section...)...)
		}
	}
	return module
}

func rowType(attributes ...algebra.Attribute) algebra.RowType {
	return algebra.RowType{Attributes: attributes}
}

var plain = rowType(algebra.Attribute{Name: "x", Type: batch.Int})

func start(t testing.TB, code []byte, spec *algebra.Transform) (transformer.Program, transformer.Guest, error) {
	module, err := transformer.NewModule(code)
	check(t, err)
	program, err := transformer.Compile(t.Context(), module)
	if err != nil {
		return nil, nil, err
	}
	guest, err := program.Start(t.Context(), spec)
	if err == nil {
		t.Cleanup(guest.Close)
	}
	return program, guest, err
}

func limited(out algebra.RowType) *algebra.Transform {
	return &algebra.Transform{In: []algebra.RowType{plain}, Out: out, Memory: 1 << 20, Timeout: int64(100 * time.Millisecond)}
}

// repeated returns n rows of one input.
func repeated(n int, values ...batch.Value) *transformer.Rows {
	rows := &batch.Batch{N: n}
	for _, value := range values {
		v := batch.NewVector(value.Type)
		for range n {
			v.AppendValue(value)
		}
		rows.Cols = append(rows.Cols, v)
	}
	return &transformer.Rows{Order: make([]int32, n), Times: make([]int64, n), Inputs: []transformer.Run{{Rows: rows, To: n}}}
}

func runOnce(t *testing.T, code []byte, out algebra.RowType) error {
	_, guest, err := start(t, code, limited(out))
	if err != nil {
		return err
	}
	return guest.Transform(t.Context(), repeated(2, batch.IntOf(batch.Int, 1)), batch.New(out.Schema().Types()))
}

// replying returns a module that gives a reply of under 64 bytes.
func replying(reply ...byte) []byte { return assemble([]byte{0x42, byte(len(reply))}, reply) }

func TestBadModules(t *testing.T) {
	nextRow, zero := append(name("moteql"), name("next_row", 0, 1)...), []byte{0x42, 0}
	for _, c := range []struct {
		code []byte
		want string
	}{
		{assemble([]byte{0x00}, nil), "it trapped: unreachable"},
		{assemble([]byte{0x41, 0x7F, 0x29, 0, 0}, nil), "it trapped: out of bounds memory access"},
		{assemble([]byte{0x03, 0x40, 0x0C, 0, 0x0B, 0x42, 0}, nil), "timeout"},
		{assemble([]byte{0x03, 0x40, 0x10, 0, 0x0C, 0, 0x0B, 0x42, 0}, nil, nextRow), "timeout"},
		{assemble([]byte{0x03, 0x40, 0x41, 0, 0x41, 0, 0x41, 0x80, 0x80, 0x3F, 0xFC, 11, 0, 0x0C, 0, 0x0B, 0x42, 0}, nil), "timeout"},
		{assemble([]byte{0x42, 0x7F}, nil), "its output is outside its memory"},
		{assemble([]byte{0x23, 1}, nil), "a global that it does not have"},
		{assemble([]byte{0xFC, 15, 0}, nil), "changes a table"},
		{assemble([]byte{0x41, 0}, nil), "does not compile"},
		{assemble(zero, nil, append(name("env"), name("system", 0, 1)...)), `it imports "system" from "env"`},
		{assemble(zero, nil, append(name("wasi_snapshot_preview1"), name("fd_write", 0, 1)...)), "another type than fd_write(i32, i32, i32, i32) i32"},
		{[]byte("\x00asm\x01\x00\x00\x00\x05\x03\x01\x00\x01"), "does not export moteql_buffer(i32) i32"},
		{[]byte("\x00asm\x01\x00\x00\x00\x01\x05\xff\xff\xff\xff\x0f"), "damaged"},
		{replying(), "cut short"},
		{replying(0xFF, 0xFF, 0xFF, 0xFF), "cut short"},
		{replying(0, 0, 0, 0, 0), "goes on after"},
		{replying(1, 0, 0, 0, 2, 0, 0, 0), "row 2, in a batch of 2"},
		{replying(2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0), "not in the order"},
	} {
		wantError(t, runOnce(t, c.code, plain), c.want)
	}
	for typ, want := range map[batch.Type]string{batch.JSON: "not valid JSON", batch.Array: "not valid DOUBLE[]"} {
		code := replying(1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, '{')
		wantError(t, runOnce(t, code, rowType(algebra.Attribute{Name: "x", Type: typ})), want)
	}
}

func TestEndlessRecursion(t *testing.T) {
	spec := limited(plain)
	spec.Timeout = int64(time.Minute)
	_, guest, err := start(t, assemble([]byte{0x10, 2}, nil), spec)
	check(t, err)
	wantError(t, guest.Transform(t.Context(), repeated(1, batch.IntOf(batch.Int, 1)), batch.New(plain.Schema().Types())), "stack overflow")
}

// A damaged module may work or fail, but not crash.
func TestDamagedModules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		code := replying(1, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 'a', 'b', 'c')
		code[8+random.IntN(len(code)-8)] = byte(random.Uint32())
		_ = runOnce(t, code, rowType(algebra.Attribute{Name: "x", Type: batch.Text}))
	}
}

func TestSnapshotsHaveTheGlobals(t *testing.T) {
	// It counts its calls in the global, and replies with the count.
	count := []byte{0x23, 0, 0x42, 1, 0x7C, 0x24, 0, 0x41, 9, 0x23, 0, 0x37, 0, 0, 0x42, 17}
	program, guest, err := start(t, assemble(count, []byte{1}), limited(plain))
	check(t, err)
	out := batch.New(plain.Schema().Types())
	for range 3 {
		check(t, guest.Transform(t.Context(), repeated(1, batch.IntOf(batch.Int, 1)), out))
		saved, err := guest.Save()
		check(t, err)
		_, err = program.Restore(limited(plain), saved[:len(saved)-1])
		wantError(t, err, "damaged")
		guest, err = program.Restore(limited(plain), saved)
		check(t, err)
		defer guest.Close()
	}
	if got := out.Cols[0].Ints; !slices.Equal(got, []int64{1, 2, 3}) {
		t.Errorf("the counts are %v", got)
	}
}
