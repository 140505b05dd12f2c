package cell

import (
	"bytes"

	"github.com/moteql/moteql/internal/literal"
)

// marks is what a number shows of how its file writes numbers.
type marks struct {
	// point is the decimal mark that it has or implies, or 0 if it could be either.
	point   byte
	grouped bool
	// doubtful is for 1,200 where nothing says whether that is 1.2 or 1200.
	doubtful bool
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// withPoint respells a number that has its column's decimal mark and no other. Any other does not parse then.
func (p *Parser) withPoint(text []byte) []byte {
	if p.point == '.' {
		return text
	}
	p.respelled = append(p.respelled[:0], text...)
	for i, c := range text {
		if c == '.' || c == ',' {
			p.respelled[i] = otherMark(c)
		}
	}
	return p.respelled
}

// spacer stands for the separators of thousands that cannot be decimal marks.
const spacer = '\''

// unify copies a number with ASCII for its sign and spacers, and returns the length of its digits and marks.
func (p *Parser) unify(text []byte) (sign, end int) {
	out := p.respelled[:0]
	for len(text) > 0 {
		c, n := text[0], 1
		for _, typographic := range [...]struct {
			text  string
			plain byte
		}{{"\u2212", '-'}, {"\u00a0", spacer}, {"\u202f", spacer}, {"\u2019", spacer}} {
			if c >= 0x80 && bytes.HasPrefix(text, []byte(typographic.text)) {
				c, n = typographic.plain, len(typographic.text)
			}
		}
		out, text = append(out, c), text[n:]
	}
	if p.respelled = out; len(out) > 0 && (out[0] == '-' || out[0] == '+') {
		sign = 1
	}
	for end = sign; end < len(out) && (out[end]-'0' <= 9 || isMark(out[end])); end++ {
	}
	return sign, end
}

func isMark(c byte) bool { return c == '.' || c == ',' || c == spacer }

// isGrouped reports whether digits stand in threes between one mark.
func isGrouped(whole []byte) bool {
	if len(whole) < 5 || len(whole)%4 == 0 || whole[0] == '0' {
		return false
	}
	for i, c := range whole {
		if atMark := (len(whole)-i)%4 == 0; isMark(c) != atMark || atMark && c != whole[len(whole)-4] {
			return false
		}
	}
	return true
}

// plain respells any number that has one meaning in its column, as literal reads it. What is returned for other text does not parse.
func (p *Parser) plain(text []byte) ([]byte, marks) {
	const longest = 400
	if text = literal.Trim(text); len(text) > longest {
		return p.withPoint(text), marks{}
	}
	sign, end := p.unify(text)
	number := p.respelled[sign:end]
	last := bytes.LastIndexAny(number, ".,'")
	if last < 0 {
		return p.respelled, marks{}
	}
	mark, whole := number[last], number[:last]
	m := marks{point: mark}
	switch onlyMark := !bytes.ContainsAny(whole, ".,'"); {
	case isGrouped(number) && end == len(p.respelled) && onlyMark && mark != spacer:
		if m.point = 0; mark != p.point && !p.thousands {
			return nil, marks{doubtful: true}
		} else if mark != p.point {
			whole = number
		}
	case isGrouped(number) && mark == '.' && (p.point == '.' || !p.thousands):
		return nil, marks{} // as likely an address or a version
	case isGrouped(number):
		if m, whole = (marks{point: otherMark(mark), grouped: true}), number; mark == spacer {
			m.point = 0
		}
	case mark == spacer, !onlyMark && (!isGrouped(whole) || whole[len(whole)-4] == mark):
		return nil, marks{}
	default:
		m.grouped = !onlyMark
	}
	if p.pointGiven && m.point != 0 && m.point != p.point {
		return nil, m
	}
	out := p.respelled[:sign]
	for i, c := range p.respelled[sign:] {
		if i == len(whole) && i == last {
			out = append(out, '.')
		} else if i >= len(whole) || !isMark(c) {
			out = append(out, c)
		}
	}
	return out, m
}
