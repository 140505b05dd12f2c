package fold

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/moteql/moteql/internal/batch"
)

// portable is an accumulator whose states can go to another node. They go by radio, so they are short.
type portable interface {
	// pack lists a slot's state, to write it or to read it into an empty slot.
	pack(p *packer, slot int32)
}

// A packer appends to data, or with reading takes from it.
type packer struct {
	data             []byte
	reading, damaged bool
}

func (p *packer) take(n int) []byte {
	if n < 0 || n > len(p.data) {
		p.damaged = true
		return make([]byte, 8)
	}
	taken := p.data[:n]
	p.data = p.data[n:]
	return taken
}

func (p *packer) int(x *int64) {
	if !p.reading {
		p.data = binary.AppendVarint(p.data, *x)
	} else if value, n := binary.Varint(p.data); n > 0 {
		*x, p.data = value, p.data[n:]
	} else {
		p.damaged = true
	}
}

// count reports whether there were any rows, and so whether more follows.
func (p *packer) count(n *int64) bool {
	p.int(n)
	p.damaged = p.damaged || *n < 0
	return *n > 0
}

func (p *packer) flag(set *bool) bool {
	n := batch.BoolOf(*set).Int
	*set = p.count(&n)
	return *set
}

func (p *packer) float(xs ...*float64) {
	for _, x := range xs {
		if p.reading {
			*x = math.Float64frombits(binary.LittleEndian.Uint64(p.take(8)))
		} else {
			p.data = binary.LittleEndian.AppendUint64(p.data, math.Float64bits(*x))
		}
	}
}

func packValue[V value](p *packer, v *V) {
	switch x := any(v).(type) {
	case *int64:
		p.int(x)
	case *float64:
		p.float(x)
	case *string:
		n := int64(len(*x))
		if p.int(&n); p.reading {
			*x = string(p.take(int(n)))
		} else {
			p.data = append(p.data, *x...)
		}
	}
}

func (a *count) pack(p *packer, slot int32) { p.count(&a.states[slot]) }

func (a *floatSum) pack(p *packer, slot int32) {
	if s := &a.states[slot]; p.count(&s.N) {
		p.float(&s.Sum)
	}
}

func (a *intSum) pack(p *packer, slot int32) {
	if s := &a.states[slot]; p.count(&s.N) {
		low := int64(s.Low)
		p.int(&low)
		p.int(&s.High)
		s.Low = uint64(low)
	}
}

func (m *moments) pack(p *packer) bool {
	n := int64(m.N)
	if p.count(&n) {
		m.N = float64(n)
		p.float(&m.Mean, &m.Squares)
	}
	return n > 0
}

func (a *spread) pack(p *packer, slot int32) { a.states[slot].pack(p) }

func (a *regression) pack(p *packer, slot int32) {
	if s := &a.states[slot]; s.X.pack(p) {
		s.Y.N = s.X.N
		p.float(&s.Y.Mean, &s.Y.Squares, &s.Products)
	}
}

func (a *extreme[V]) pack(p *packer, slot int32) {
	if s := &a.states[slot]; p.flag(&s.Set) {
		packValue(p, &s.Value)
	}
}

func (a *pick[V, K]) pack(p *packer, slot int32) {
	if s := &a.states[slot]; p.flag(&s.Set) {
		packValue(p, &s.Value)
		packValue(p, &s.By)
		p.int(&s.Origin)
	}
}

var errDamaged = errors.New("a partial state is damaged")

// absorb merges row from+i of states into slots[i], by way of the spare slot.
func (f *Fold) absorb(a accumulator, slots []int32, states *batch.Vector, from int) error {
	spare, step := []int32{f.spare}, program{merges: make([]merge, 1)}
	for i, slot := range slots {
		a.prepare(f.slots.Bound(), spare)
		p := packer{data: states.Bytes(from + i), reading: true}
		if a.(portable).pack(&p, f.spare); p.damaged || len(p.data) > 0 {
			return errDamaged
		}
		step.merges[0] = merge{slot, slot, f.spare}
		if err := a.run(&step); err != nil {
			return err
		}
	}
	return nil
}

func appendStates(a accumulator, slots []int32, out *batch.Vector) {
	p := packer{}
	for _, slot := range slots {
		p.data = p.data[:0]
		a.(portable).pack(&p, slot)
		out.AppendBytes(p.data)
	}
}
