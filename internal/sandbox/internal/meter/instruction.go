package meter

// The opcodes and types that metering reads or writes.
const (
	opUnreachable = 0x00
	opBlock       = 0x02
	opLoop        = 0x03
	opIf          = 0x04
	opEnd         = 0x0B
	opCall        = 0x10
	opDrop        = 0x1A
	opGlobalGet   = 0x23
	opGlobalSet   = 0x24
	opMemoryGrow  = 0x40
	opI32Const    = 0x41
	opI64Const    = 0x42
	opI64LtS      = 0x53
	opI64Sub      = 0x7D
	opI64ShrU     = 0x88
	opI64ExtendU  = 0xAD
	opBulk        = 0xFC
	opVector      = 0xFD

	noResult     = 0x40
	functionType = 0x60
	externRef    = 0x6F
	funcRef      = 0x70
	typeV128     = 0x7B
	typeF64      = 0x7C
	typeI64      = 0x7E
	typeI32      = 0x7F
)

const changesTable = "it changes a table or drops a segment as it runs, which a checkpoint could not save"

// instruction passes over one of WebAssembly 2.0. It returns its opcode, and whether
// its time goes by a number of bytes on top of the stack. globals bounds those that it may use.
func (r *reader) instruction(globals int) (op byte, moves bool) {
	switch op = r.byte(); {
	case op == opBlock, op == opLoop, op == opIf:
		if len(r.rest) > 0 && r.rest[0] > noResult && r.rest[0] < 0x80 {
			r.valueType()
		} else {
			r.skipNumber()
		}
	case op == opGlobalGet, op == opGlobalSet:
		if uint64(r.number()) >= uint64(globals) {
			r.fail("it uses a global that it does not have")
		}
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0F, op == opDrop, op == 0x1B, 0x45 <= op && op <= 0xC4, op == 0xD1: // no immediates
	case op == 0x0C, op == 0x0D, op == opCall, 0x20 <= op && op <= 0x22, op == 0x25, 0x3F <= op && op <= opI64Const, op == 0xD0, op == 0xD2:
		r.skipNumber()
	case op == 0x11, 0x28 <= op && op <= 0x3E: // call_indirect, loads and stores
		r.number()
		r.number()
	case op == 0x0E: // br_table
		r.each(func(int) { r.number() })
		r.number()
	case op == 0x1C: // typed select
		r.each(func(int) { r.valueType() })
	case op == 0x43: // f32.const
		r.take(4)
	case op == 0x44: // f64.const
		r.take(8)
	case op == 0x26: // table.set
		r.fail(changesTable)
	case op == opBulk:
		return op, r.bulkInstruction()
	case op == opVector:
		r.vectorInstruction()
	default:
		r.fail("it has the instruction %#x, which is not of WebAssembly 2.0", op)
	}
	return op, false
}

func (r *reader) bulkInstruction() (moves bool) {
	switch op := r.byte(); {
	case op <= 7: // saturating conversions
	case op == 8, op == 10: // memory.init and memory.copy
		r.number()
		r.number()
		return true
	case op == 11: // memory.fill
		r.number()
		return true
	case op == 16: // table.size
		r.number()
	default:
		r.fail(changesTable)
	}
	return false
}

func (r *reader) vectorInstruction() {
	switch op := r.byte(); {
	case op >= 0x80:
		// wazero takes the second byte for an instruction of its own, and only 1 is a nop.
		if r.byte() != 1 {
			r.fail("it has a vector instruction that is not of WebAssembly 2.0")
		}
	case op <= 11, op == 92, op == 93: // loads and stores
		r.number()
		r.number()
	case op == 12, op == 13: // v128.const and shuffle
		r.take(16)
	case 21 <= op && op <= 34: // lanes
		r.byte()
	case 84 <= op && op <= 91: // loads and stores of lanes
		r.number()
		r.number()
		r.byte()
	}
}

func (r *reader) valueType() byte {
	t := r.byte()
	if t != externRef && t != funcRef && (t < typeV128 || t > typeI32) {
		r.fail("it has the type %#x, which is not of WebAssembly 2.0", t)
	}
	return t
}

// constant passes over an initialiser.
func (r *reader) constant() {
	for op := byte(0); op != opEnd && r.err == nil; {
		op, _ = r.instruction(0)
	}
}
