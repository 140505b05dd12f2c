// Package meter rewrites a WebAssembly module so that its host can stop it and save it.
//
// wazero can stop a guest too, but it leaves compiled code at every turn of every loop, which makes
// guests several times slower, and never in a recursion without loops. Nor can it set a global that
// is not exported. All that is added here comes after the module's own items, so no index changes.
package meter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// Stop is an exported global. Once it is not 0, the guest soon traps.
const Stop = "moteql.stop"

// Module is one that has been rewritten.
type Module struct {
	Code []byte
	// Globals names the exports of its own mutable globals. With its memory, they are all its state.
	Globals []string
}

const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
)

// sectionOrder leaves out custom sections, which are dropped.
var sectionOrder = []byte{typeSection, importSection, functionSection, tableSection, memorySection, globalSection,
	exportSection, startSection, elementSection, dataCountSection, codeSection, dataSection}

const (
	header          = "\x00asm\x01\x00\x00\x00"
	maxTableEntries = 1 << 20
	functionKind    = 0
	globalKind      = 3
)

type module struct {
	types, functions, globals int // its own, with those imported
	mutable                   []string
	exports                   [][]byte // to add
}

// Rewrite also refuses what could escape the limits or a checkpoint. It checks the length of every
// vector, since wazero allocates one before reading it. The rest of validation is left to wazero.
func Rewrite(code []byte) (*Module, error) {
	sections, err := split(code)
	if err != nil {
		return nil, err
	}
	m, out := &module{}, []byte(header)
	for _, id := range sectionOrder {
		section, present := sections[id]
		if !present && (id == startSection || id == dataCountSection) {
			continue
		} else if !present {
			section = []byte{0}
		}
		r := &reader{rest: section}
		if section = m.rewrite(id, r); len(r.rest) > 0 {
			r.fail("it is damaged")
		}
		if r.err != nil {
			return nil, r.err
		}
		out = appendSized(append(out, id), section)
	}
	return &Module{out, m.mutable}, nil
}

func split(code []byte) (map[byte][]byte, error) {
	rest, ok := bytes.CutPrefix(code, []byte(header))
	if !ok {
		return nil, errors.New("it is not a WebAssembly module")
	}
	r, sections := &reader{rest: rest}, map[byte][]byte{}
	for len(r.rest) > 0 {
		switch id, section := r.byte(), r.bytes(); {
		case id == customSection:
		case sections[id] != nil || id > dataCountSection:
			r.fail("its section %d is repeated, or is not of WebAssembly 2.0", id)
		default:
			sections[id] = section
		}
	}
	return sections, r.err
}

// rewrite reads a section, and returns what takes its place.
func (m *module) rewrite(id byte, r *reader) []byte {
	section := r.rest
	switch id {
	case typeSection:
		m.types = r.each(func(int) { r.signature() })
		return extended(section, []byte{functionType, 0, 0})
	case importSection:
		m.functions = r.each(func(int) { r.importedFunction() })
	case functionSection:
		m.functions += r.each(func(int) { r.number() })
		return extended(section, appendNumber(nil, m.types))
	case tableSection:
		r.tables()
	case memorySection:
		if r.each(func(int) { r.limits() }) != 1 {
			r.fail("it must have one memory")
		}
	case globalSection:
		m.globals = r.each(func(i int) { m.global(r, i) })
		m.export(Stop, m.globals+stopGlobal)
		return extended(section, addedGlobals...)
	case exportSection:
		r.each(func(int) { _, _, _ = r.bytes(), r.byte(), r.number() })
		return extended(section, m.exports...)
	case startSection:
		r.fail("it has a start function; export that as _initialize instead")
	case elementSection:
		r.each(func(int) { r.elements() })
	case dataCountSection:
		r.number()
	case codeSection:
		return m.meterCode(r)
	case dataSection:
		r.each(func(int) { r.data() })
	}
	return section
}

func extended(vector []byte, items ...[]byte) []byte {
	r := &reader{rest: vector}
	n := r.count()
	return slices.Concat(appendNumber(nil, n+len(items)), r.rest, slices.Concat(items...))
}

func (m *module) global(r *reader, index int) {
	if t, mutable := r.valueType(), r.byte() != 0; mutable && t < typeF64 {
		r.fail("it has a mutable global that is not a number, which a checkpoint could not save")
	} else if mutable {
		name := fmt.Sprint("moteql.global.", index)
		m.mutable = append(m.mutable, name)
		m.export(name, index)
	}
	r.constant()
}

func (m *module) export(name string, global int) {
	m.exports = append(m.exports, appendNumber(append(appendSized(nil, []byte(name)), globalKind), global))
}
