package meter

import "slices"

// The globals that are added after the module's own.
const (
	fuelGlobal   = iota // steps left before the next pause
	stopGlobal          // set by the host
	lengthGlobal        // scratch
)

var addedGlobals = [][]byte{
	fuelGlobal:   {typeI64, 1, opI64Const, 0, opEnd},
	stopGlobal:   {typeI32, 1, opI32Const, 0, opEnd},
	lengthGlobal: {typeI32, 1, opI32Const, 0, opEnd},
}

const maxLocals = 50_000

func (m *module) get(global int) []byte { return appendNumber([]byte{opGlobalGet}, m.globals+global) }

func (m *module) set(global int) []byte { return appendNumber([]byte{opGlobalSet}, m.globals+global) }

// spend takes the value of cost from the fuel, and pauses if none is left.
func (m *module) spend(cost ...byte) []byte {
	return slices.Concat(
		m.get(fuelGlobal), cost, []byte{opI64Sub}, m.set(fuelGlobal),
		m.get(fuelGlobal), []byte{opI64Const, 0, opI64LtS, opIf, noResult}, appendNumber([]byte{opCall}, m.functions), []byte{opEnd})
}

// pause is the body of the added function. Growing memory by nothing is done in Go, and so lets the
// scheduler and the garbage collector, which cannot preempt compiled code, have the thread.
func (m *module) pause() []byte {
	const noLocals = 0
	return slices.Concat(
		[]byte{noLocals, opI32Const, 0, opMemoryGrow, 0, opDrop},
		m.get(stopGlobal), []byte{opIf, noResult, opUnreachable, opEnd},
		[]byte{opI64Const, 0x80, 0x80, 0x01}, m.set(fuelGlobal), []byte{opEnd}) // 16,384 steps
}

// meterCode makes a step of each call, each turn of a loop, and each 64 bytes that are copied or filled.
func (m *module) meterCode(r *reader) (section []byte) {
	step := m.spend(opI64Const, 1)
	move := slices.Concat(m.set(lengthGlobal), m.spend(append(m.get(lengthGlobal), opI64ExtendU, opI64Const, 6, opI64ShrU)...), m.get(lengthGlobal))
	var metered []byte
	n := r.each(func(int) {
		body := &reader{rest: r.bytes()}
		from, locals := body.rest, uint64(0)
		read := func() []byte { return from[:len(from)-len(body.rest)] }
		body.each(func(int) {
			if locals += uint64(body.number()); locals > maxLocals {
				body.fail("one of its functions has more than %d locals", maxLocals)
			}
			body.valueType()
		})
		metered = append(append(metered[:0], read()...), step...)
		for len(body.rest) > 0 {
			from = body.rest
			op, moves := body.instruction(m.globals)
			if moves {
				metered = append(metered, move...)
			}
			if metered = append(metered, read()...); op == opLoop {
				metered = append(metered, step...)
			}
		}
		if section = appendSized(section, metered); body.err != nil {
			r.fail("%w", body.err)
		}
	})
	return appendSized(append(appendNumber(nil, n+1), section...), m.pause())
}
