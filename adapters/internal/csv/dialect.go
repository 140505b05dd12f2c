// Package csv reads and writes delimited text: RFC 4180, with any delimiter,
// comment lines, spaces around quoted fields, and quotes inside bare fields
// taken as they stand.
package csv

import (
	"bytes"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// blanks as a delimiter stands for any run of spaces and tabs.
const blanks = ' '

// endOfFile is the Ctrl-Z with which some loggers end one.
const endOfFile = 0x1a

// candidates are the delimiters that are tried when none is given, least likely
// to be there by chance first.
const candidates = "\t;,"

type dialect struct {
	delimiter byte // 0 until it is known, when any candidate counts
	comment   []byte
}

func (d dialect) isDelimiter(c byte) bool {
	switch d.delimiter {
	case 0:
		return bytes.IndexByte([]byte(candidates), c) >= 0
	case blanks:
		return c == ' ' || c == '\t'
	}
	return c == d.delimiter
}

func (d dialect) isComment(line []byte) bool {
	return len(d.comment) > 0 && bytes.HasPrefix(line, d.comment)
}

// isBlank reports whether a line has nothing but delimiters and white space.
func (d dialect) isBlank(line []byte) bool {
	for _, c := range line {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' && c != endOfFile && !d.isDelimiter(c) {
			return false
		}
	}
	return true
}

// Cut returns the length of the whole records at the start of text.
func (d dialect) Cut(text []byte) int {
	text = text[:lines.CutLines(text)]
	if bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	regular := 0
	if d.delimiter != 0 {
		regular = regularLines(text, d.delimiter)
	}
	return regular + d.cutByQuote(text[regular:])
}

// cutByQuote hops from quote to quote, and must agree with scan on which ones open a field.
func (d dialect) cutByQuote(text []byte) int {
	start := 0                              // of the current record
	stop := bytes.IndexByte(text, '\n') + 1 // of the line that at is in
	for at := 0; ; {
		quote := nextQuote(text, at)
		if quote < 0 {
			return len(text)
		}
		if quote >= stop {
			start, stop = stop+lines.CutLines(text[stop:quote]), lineEnd(text, quote)
		}
		switch at = quote + 1; {
		case d.isComment(text[start:]):
			at = stop
		case d.opensField(text, quote):
			closing, _ := closingQuote(text, at)
			if closing < 0 {
				return start
			}
			if at = closing + 1; at > stop {
				stop = lineEnd(text, at)
			}
		}
	}
}

// lineEnd returns the start of the line after the one that at is in.
func lineEnd(text []byte, at int) int { return at + bytes.IndexByte(text[at:], '\n') + 1 }

func nextQuote(text []byte, at int) int {
	// Where fields are quoted, the next quote is too near to be worth a call.
	for near := min(at+4, len(text)); at < near; at++ {
		if text[at] == '"' {
			return at
		}
	}
	if n := bytes.IndexByte(text[at:], '"'); n >= 0 {
		return at + n
	}
	return -1
}

func (d dialect) opensField(text []byte, quote int) bool {
	for at := quote - 1; at >= 0; at-- {
		if c := text[at]; c == '\n' || d.isDelimiter(c) {
			return true
		} else if c != ' ' {
			return false
		}
	}
	return true
}

// closingQuote finds the end of the quoted field whose text starts at at, or returns -1.
func closingQuote(text []byte, at int) (closing int, doubled bool) {
	for {
		n := bytes.IndexByte(text[at:], '"')
		if at += n + 1; n < 0 {
			return -1, doubled
		} else if at == len(text) || text[at] != '"' {
			return at - 1, doubled
		}
		at, doubled = at+1, true
	}
}

// record is the fields of one record.
type record struct {
	text   []byte // the chunk, followed by the fields that had to be unescaped
	fields []cell.Cell
	width  int    // len(fields), but for those past the limit on columns
	breaks int32  // line breaks inside quotes
	flaw   string // what is wrong with the quotes
}

// scan reads the record at r.text[at:end] and returns where the next one begins.
func (d dialect) scan(r *record, at, end int) int {
	text := r.text[:end]
	r.fields, r.width, r.breaks, r.flaw = r.fields[:0], 0, 0, ""
	for {
		first := d.skipSpaces(text, at)
		if d.delimiter == blanks {
			if at = first; r.width > 0 && atLineEnd(text, at) {
				return lineEnd(text, at)
			}
		}
		field := cell.Cell{From: int32(at), Kind: cell.Bare}
		if text[first] == '"' {
			closing, doubled := closingQuote(text, first+1)
			if closing < 0 {
				r.flaw = "has a quote that is never closed"
				return end
			}
			r.breaks += int32(bytes.Count(text[first:closing], []byte{'\n'}))
			field, at = r.quoted(first+1, closing, doubled), closing+1
			if after := d.skipSpaces(text, at); !atLineEnd(text, after) && !d.isDelimiter(text[after]) && !d.isDelimiter(text[at]) {
				r.flaw = "has text after a closing quote"
			}
		}
		at = d.fieldEnd(text, at)
		if field.Kind == cell.Bare {
			if field.To = int32(at); text[at] == '\n' && field.To > field.From && text[at-1] == '\r' {
				field.To--
			}
		}
		if r.width++; r.width <= scan.MaxColumns {
			r.fields = append(r.fields, field)
		}
		if at++; text[at-1] == '\n' {
			return at
		}
	}
}

func (d dialect) skipSpaces(text []byte, at int) int {
	for text[at] == ' ' || text[at] == '\t' && d.delimiter == blanks {
		at++
	}
	return at
}

func (d dialect) fieldEnd(text []byte, at int) int {
	one, other := d.delimiter, d.delimiter
	if one == blanks {
		other = '\t'
	}
	for c := text[at]; c != one && c != other && c != '\n'; c = text[at] {
		at++
	}
	return at
}

func atLineEnd(text []byte, at int) bool {
	return text[at] == '\n' || text[at] == '\r' && text[at+1] == '\n'
}

func (r *record) quoted(from, to int, doubled bool) cell.Cell {
	if doubled {
		escaped := r.text[from:to]
		from = len(r.text)
		for i := 0; i < len(escaped); i++ {
			if r.text = append(r.text, escaped[i]); escaped[i] == '"' {
				i++
			}
		}
		to = len(r.text)
	}
	return cell.Cell{From: int32(from), To: int32(to), Kind: cell.Quoted}
}
