// Package influx reads InfluxDB's line protocol. A row has the columns ts and
// measurement, and one for each key of a tag or field.
package influx

import (
	"bytes"
	"strings"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// point is one line. Its cells are in text, which is the chunk followed by what had to be respelled.
type point struct {
	text              []byte
	measurement, time cell.Cell
	pairs             []pair
}

// pair is a tag or a field.
type pair struct {
	key, value cell.Cell
	isTag      bool
	typ        batch.Type
}

func (p *point) bytes(c cell.Cell) []byte { return p.text[c.From:c.To] }

func (p *point) add(text []byte, kind cell.Kind) cell.Cell {
	p.text = append(p.text, text...)
	return cell.Cell{From: int32(len(p.text) - len(text)), To: int32(len(p.text)), Kind: kind}
}

// word reads up to the first of some bytes that has no backslash before it. Before any byte but those in escapable, a backslash is itself.
func (p *point) word(at, end int, stops, escapable string) (word cell.Cell, next int) {
	isEscape := func(at int) bool {
		return p.text[at] == '\\' && at+1 < end && strings.IndexByte(escapable, p.text[at+1]) >= 0
	}
	escaped := false
	for next = at; next < end && (p.text[next] > '=' && p.text[next] != '\\' || strings.IndexByte(stops, p.text[next]) < 0); next++ {
		if isEscape(next) {
			next, escaped = next+1, true
		}
	}
	if !escaped {
		return cell.Cell{From: int32(at), To: int32(next), Kind: cell.String}, next
	}
	from := len(p.text)
	for ; at < next; at++ {
		if isEscape(at) {
			at++
		}
		p.text = append(p.text, p.text[at])
	}
	return cell.Cell{From: int32(from), To: int32(len(p.text)), Kind: cell.String}, next
}

func (p *point) skipSpaces(at, end int) int {
	for at < end && p.text[at] == ' ' {
		at++
	}
	return at
}

// parse reads text[at:end], which has no white space at its ends, and returns what is wrong with it.
func (p *point) parse(at, end int) (flaw string) {
	const inKeys = `,= \`
	p.pairs, p.time = p.pairs[:0], cell.Cell{}
	if p.measurement, at = p.word(at, end, ", ", `, \`); p.measurement.From == p.measurement.To {
		return "has no measurement"
	}
	for isTag := true; isTag || at < end && p.text[at] == ','; {
		if at == end {
			return "has no field"
		} else if p.text[at] == ' ' {
			at, isTag = p.skipSpaces(at, end), false
		} else {
			at++
		}
		next := pair{isTag: isTag, typ: batch.Text}
		if next.key, at = p.word(at, end, ",= ", inKeys); at == end || p.text[at] != '=' || next.key.From == next.key.To {
			return "has a tag or field that is not a key, = and a value"
		}
		if isTag {
			if next.value, at = p.word(at+1, end, ", ", inKeys); next.value.From == next.value.To {
				return "has a tag with no value"
			}
		} else if at = p.field(&next, at+1, end); at < 0 {
			return "has a field that is no number, boolean or string in double quotes"
		}
		p.pairs = append(p.pairs, next)
	}
	if at < end {
		p.time = cell.Cell{From: int32(p.skipSpaces(at, end)), To: int32(end), Kind: cell.Bare}
		if _, ok := literal.ParseInt(p.bytes(p.time)); !ok || p.text[at] != ' ' {
			return "has something other than a whole number where its timestamp belongs"
		}
	}
	return ""
}

// field reads a value, and returns its end or -1.
func (p *point) field(f *pair, at, end int) int {
	if at < end && p.text[at] == '"' {
		if f.value, at = p.word(at+1, end, `"`, `"\`); at == end {
			return -1
		}
		return at + 1
	}
	f.value, at = p.word(at, end, ", ", "")
	text, ok := p.bytes(f.value), true
	switch f.value.Kind = cell.Bare; string(text) {
	case "":
		return -1
	case "t", "T", "true", "True", "TRUE":
		f.value, f.typ = p.add([]byte("true"), cell.Bare), batch.Bool
	case "f", "F", "false", "False", "FALSE":
		f.value, f.typ = p.add([]byte("false"), cell.Bare), batch.Bool
	default:
		if last := text[len(text)-1]; last == 'i' || last == 'u' {
			f.value.To, f.typ = f.value.To-1, batch.Int
			digits := bytes.TrimPrefix(text[:len(text)-1], []byte("-"))
			ok = len(digits) > 0 && len(bytes.TrimLeft(digits, "0123456789")) == 0 && (last == 'i' || text[0] != '-')
		} else {
			_, ok = literal.ParseFloat(text)
			f.typ = batch.Double
		}
	}
	if !ok {
		return -1
	}
	return at
}
