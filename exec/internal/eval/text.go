package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

var textKernels = kernelTable{
	"||(TEXT, TEXT)":           shared(joinAll),
	"||(BLOB, BLOB)":           shared(joinAll),
	"||(DOUBLE[], DOUBLE[])":   shared(joinAll),
	"concat(TEXT...)":          shared(seeingNulls(joinAll)),
	"concat_ws(TEXT, TEXT...)": shared(seeingNulls(bytesRows(joinWithSeparator))),

	"length(TEXT)": shared(numberRows(func(a vectors, i int) (int64, error) { return characters(a[0].View(i)), nil })),
	"lower(TEXT)":  rewriting(func(dst []byte, s string) []byte { return appendMapped(dst, s, unicode.ToLower) }),
	"upper(TEXT)":  rewriting(func(dst []byte, s string) []byte { return appendMapped(dst, s, unicode.ToUpper) }),

	"trim(TEXT)":        slicing(func(s string, _ vectors, _ int) string { return strings.TrimFunc(s, isSpace) }),
	"ltrim(TEXT)":       slicing(func(s string, _ vectors, _ int) string { return strings.TrimLeftFunc(s, isSpace) }),
	"rtrim(TEXT)":       slicing(func(s string, _ vectors, _ int) string { return strings.TrimRightFunc(s, isSpace) }),
	"trim(TEXT, TEXT)":  slicing(func(s string, a vectors, i int) string { return strings.Trim(s, a[1].View(i)) }),
	"ltrim(TEXT, TEXT)": slicing(func(s string, a vectors, i int) string { return strings.TrimLeft(s, a[1].View(i)) }),
	"rtrim(TEXT, TEXT)": slicing(func(s string, a vectors, i int) string { return strings.TrimRight(s, a[1].View(i)) }),

	"substr(TEXT, INT)":      slicing(func(s string, a vectors, i int) string { return substring(s, a[1].Ints[i], math.MaxInt64) }),
	"substr(TEXT, INT, INT)": slicing(func(s string, a vectors, i int) string { return substring(s, a[1].Ints[i], a[2].Ints[i]) }),
	"left(TEXT, INT)":        slicing(func(s string, a vectors, i int) string { return s[:boundary(s, a[1].Ints[i])] }),
	"right(TEXT, INT)":       slicing(func(s string, a vectors, i int) string { return right(s, a[1].Ints[i]) }),

	"split_part(TEXT, TEXT, INT)": slicing(func(s string, a vectors, i int) string { return splitPart(s, a[1].View(i), a[2].Ints[i]) }),

	"contains(TEXT, TEXT)":    textTest(strings.Contains),
	"starts_with(TEXT, TEXT)": textTest(strings.HasPrefix),
	"ends_with(TEXT, TEXT)":   textTest(strings.HasSuffix),
	"strpos(TEXT, TEXT)": shared(numberRows(func(a vectors, i int) (int64, error) {
		before, _, found := strings.Cut(a[0].View(i), a[1].View(i))
		return (characters(before) + 1) * bit(found), nil
	})),

	"replace(TEXT, TEXT, TEXT)": shared(bytesRows(replace)),
	"lpad(TEXT, INT, TEXT)":     pad,
	"rpad(TEXT, INT, TEXT)":     pad,
	"reverse(TEXT)":             rewriting(appendReversed),
	"repeat(TEXT, INT)": shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		return appendRepeated(dst, "repeat", a[0].View(i), a[1].Ints[i], 0)
	})),
}

// slicing is for a function that returns a part of its first argument.
func slicing(part func(s string, a vectors, i int) string) func(site) kernel {
	return shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		return append(dst, part(a[0].View(i), a, i)...), nil
	}))
}

// rewriting is for a function of one text that cannot fail.
func rewriting(f func(dst []byte, s string) []byte) func(site) kernel {
	return shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) { return f(dst, a[0].View(i)), nil }))
}

func textTest(test func(s, part string) bool) func(site) kernel {
	return predicate(func(a vectors, i int) bool { return test(a[0].View(i), a[1].View(i)) })
}

var joinAll = bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) { return join(dst, a, i, nil), nil })

func joinWithSeparator(dst []byte, a vectors, i int) ([]byte, error) {
	if a[0].IsNull(i) {
		return nil, errNull
	}
	return join(dst, a[1:], i, a[0].Bytes(i)), nil
}

func join(dst []byte, parts []*batch.Vector, i int, separator []byte) []byte {
	var gap []byte
	for _, v := range parts {
		if !v.IsNull(i) {
			dst, gap = append(append(dst, gap...), v.Bytes(i)...), separator
		}
	}
	return dst
}

func characters(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func appendMapped(dst []byte, s string, mapping func(rune) rune) []byte {
	for _, r := range s {
		dst = utf8.AppendRune(dst, mapping(r))
	}
	return dst
}

// appendReversed keeps an accent with its letter.
func appendReversed(dst []byte, s string) []byte {
	end := len(dst) + len(s)
	dst = slices.Grow(dst, len(s))[:end]
	for cluster := graphemes.FromString(s); cluster.Next(); {
		end -= len(cluster.Value())
		copy(dst[end:], cluster.Value())
	}
	return dst
}

// boundary returns the byte offset after n characters, or before the last -n.
func boundary(s string, n int64) int {
	if n < 0 {
		n += characters(s)
	}
	for at := range s {
		if n <= 0 {
			return at
		}
		n--
	}
	return len(s)
}

func right(s string, n int64) string {
	if n == 0 {
		return ""
	}
	return s[boundary(s, -max(n, -math.MaxInt64)):]
}

// substring counts places before the text too, and a negative count goes backwards.
func substring(s string, start, count int64) string {
	const far = 1 << 61
	from := min(max(start, -far), far) - 1
	if start < 0 {
		from += characters(s) + 1
	}
	to := from + min(max(count, -2*far), 2*far)
	from, to = max(min(from, to), 0), max(from, to, 0)
	s = s[boundary(s, from):]
	return s[:boundary(s, to-from)]
}

func splitPart(s, separator string, n int64) string {
	if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
		if separator == "" {
			n -= 2 // there is a match at each end, but no field beyond it
		}
	}
	for field := range strings.SplitSeq(s, separator) {
		if n--; n == 0 {
			return field
		}
	}
	return ""
}

func tooLong(function string) error {
	return fmt.Errorf("the result of %s would pass the limit of %d MiB", function, algebra.MaxTextBytes>>20)
}

func replace(dst []byte, a vectors, i int) ([]byte, error) {
	s, old, with := a[0].View(i), a[1].View(i), a[2].View(i)
	for start := len(dst); old != ""; {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), with...), after
		if len(with) > len(old) && len(dst)-start+len(s) > algebra.MaxTextBytes {
			return nil, tooLong("replace")
		}
	}
	return append(dst, s...), nil
}

// appendRepeated appends n copies of s to a result that has some other bytes too.
func appendRepeated(dst []byte, function, s string, n int64, others int) ([]byte, error) {
	if s == "" || n <= 0 {
		return dst, nil
	}
	if n > int64((algebra.MaxTextBytes-others)/len(s)) {
		return nil, tooLong(function)
	}
	dst = slices.Grow(dst, int(n)*len(s))
	for range n {
		dst = append(dst, s...)
	}
	return dst, nil
}

func pad(at site) kernel {
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		s, width, padding := a[0].View(i), max(a[1].Ints[i], 0), a[2].View(i)
		missing, each := width-characters(s), characters(padding)
		switch {
		case missing <= 0:
			return append(dst, s[:boundary(s, width)]...), nil
		case each == 0:
			return nil, errors.New(at.Name + " cannot pad with empty text")
		}
		before, after := "", s
		if at.Name == "rpad" {
			before, after = s, ""
		}
		part := padding[:boundary(padding, missing%each)]
		dst, err := appendRepeated(append(dst, before...), at.Name, padding, missing/each, len(s)+len(part))
		return append(append(dst, part...), after...), err
	})
}
