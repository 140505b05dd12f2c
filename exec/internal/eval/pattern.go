package eval

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

var patternKernels = kernelTable{
	"like(TEXT, TEXT)":  like,
	"ilike(TEXT, TEXT)": like,

	"regexp_matches(TEXT, TEXT)":             regexpMatches,
	"regexp_matches(TEXT, TEXT, TEXT)":       regexpMatches,
	"regexp_extract(TEXT, TEXT)":             regexpExtract,
	"regexp_extract(TEXT, TEXT, INT)":        regexpExtract,
	"regexp_extract(TEXT, TEXT, INT, TEXT)":  regexpExtract,
	"regexp_replace(TEXT, TEXT, TEXT)":       regexpReplace,
	"regexp_replace(TEXT, TEXT, TEXT, TEXT)": regexpReplace,
}

func like(at site) kernel {
	ignoreCase, lowered := at.Name == "ilike", batch.NewVector(batch.Text)
	parse := remembering(func(pattern string) ([]string, error) {
		if ignoreCase {
			pattern = strings.ToLower(pattern)
		}
		return strings.Split(pattern, "%"), nil
	})
	return numberRows(func(a vectors, i int) (int64, error) {
		s := a[0].View(i)
		if ignoreCase {
			lowered.Reset()
			lowered.Data = appendMapped(lowered.Data, s, unicode.ToLower)
			lowered.EndRow()
			s = lowered.View(0)
		}
		pieces, err := parse(a[1].View(i))
		return bit(matchPieces(s, pieces)), err
	})
}

// matchPieces takes what stands between a LIKE pattern's percent signs. Each
// piece has a fixed number of characters, so its first match is never a wrong one.
func matchPieces(s string, pieces []string) bool {
	s, ok := cutPiece(s, pieces[0])
	if len(pieces) == 1 || !ok {
		return ok && s == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if s, ok = findPiece(s, piece); !ok {
			return false
		}
	}
	last := pieces[len(pieces)-1]
	if !strings.Contains(last, "_") {
		return strings.HasSuffix(s, last)
	}
	_, ok = cutPiece(right(s, characters(last)), last)
	return ok
}

func cutPiece(s, piece string) (rest string, ok bool) {
	for k := range len(piece) {
		size := 1
		switch {
		case s == "":
			return "", false
		case piece[k] == '_':
			_, size = utf8.DecodeRuneInString(s)
		case piece[k] != s[0]:
			return "", false
		}
		s = s[size:]
	}
	return s, true
}

func findPiece(s, piece string) (rest string, ok bool) {
	if !strings.Contains(piece, "_") {
		_, rest, ok = strings.Cut(s, piece)
		return rest, ok
	}
	for at := range s {
		if rest, ok = cutPiece(s[at:], piece); ok {
			break
		}
	}
	return rest, ok
}

// regexpCompiler takes the place of the call's constant options.
func (at site) regexpCompiler(place int) (compile func(string) (*regexp.Regexp, error), options string) {
	if place < len(at.Args) {
		options = at.Args[place].Value.Bytes
	}
	return remembering(func(pattern string) (*regexp.Regexp, error) { return algebra.Regexp(pattern, options) }), options
}

func regexpMatches(at site) kernel {
	compile, _ := at.regexpCompiler(2)
	return numberRows(func(a vectors, i int) (int64, error) {
		re, err := compile(a[1].View(i))
		return bit(err == nil && re.Match(a[0].Bytes(i))), err
	})
}

func regexpExtract(at site) kernel {
	compile, _ := at.regexpCompiler(3)
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		re, err := compile(a[1].View(i))
		if err != nil {
			return nil, err
		}
		s, n := a[0].View(i), int64(0)
		if len(a) > 2 {
			n = a[2].Ints[i]
		}
		return append(dst, group(s, re.FindStringSubmatchIndex(s), n)...), nil
	})
}

func group(s string, match []int, n int64) string {
	if n < 0 || n >= int64(len(match)/2) || match[2*n] < 0 {
		return ""
	}
	return s[match[2*n]:match[2*n+1]]
}

func regexpReplace(at site) kernel {
	compile, options := at.regexpCompiler(3)
	most := 1
	if strings.Contains(options, "g") {
		most = -1
	}
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		re, err := compile(a[1].View(i))
		if err != nil {
			return nil, err
		}
		s, done := a[0].View(i), 0
		limit := len(dst) + max(algebra.MaxTextBytes, len(s))
		for _, match := range re.FindAllStringSubmatchIndex(s, most) {
			if dst, err = appendExpanded(append(dst, s[done:match[0]]...), a[2].View(i), s, match, limit); err != nil {
				return nil, err
			}
			done = match[1]
		}
		return append(dst, s[done:]...), nil
	})
}

// appendExpanded writes a replacement, in which \1 is a group and \\ a backslash.
func appendExpanded(dst []byte, template, s string, match []int, limit int) ([]byte, error) {
	for rest := template; ; rest = rest[1:] {
		plain, after, escaped := strings.Cut(rest, `\`)
		switch dst, rest = append(dst, plain...), after; {
		case len(dst) > limit:
			return nil, tooLong("regexp_replace")
		case !escaped:
			return dst, nil
		case strings.HasPrefix(rest, `\`):
			dst = append(dst, '\\')
		case rest != "" && int(rest[0]-'0') < min(10, len(match)/2):
			dst = append(dst, group(s, match, int64(rest[0]-'0'))...)
		default:
			return nil, fmt.Errorf(`the replacement '%s' has \%.1s, which is not a group of the pattern; write \\ for a backslash`, template, rest)
		}
	}
}
