package literal

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/batch"
)

// AppendText writes row i of v, which is not NULL, as output shows it.
func AppendText(dst []byte, v *batch.Vector, i int, zone *time.Location) []byte {
	switch v.Type {
	case batch.Bool:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case batch.Int:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case batch.Double:
		return AppendFloat(dst, v.Floats[i])
	case batch.Timestamp:
		return AppendTime(dst, v.Ints[i], zone)
	case batch.Duration:
		return AppendDuration(dst, v.Ints[i])
	case batch.Blob:
		return appendBlob(dst, v.Bytes(i))
	case batch.Array:
		return appendArray(dst, v.Bytes(i))
	case batch.Text, batch.JSON:
		return append(dst, v.Bytes(i)...)
	}
	return append(dst, "NULL"...)
}

func appendBlob(dst, blob []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range blob {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func appendArray(dst, array []byte) []byte {
	dst = append(dst, '[')
	for at := 0; at < len(array); at += 8 {
		if at > 0 {
			dst = append(dst, ", "...)
		}
		if x := math.Float64frombits(binary.LittleEndian.Uint64(array[at:])); math.IsNaN(x) {
			dst = append(dst, "NULL"...)
		} else {
			dst = AppendFloat(dst, x)
		}
	}
	return append(dst, ']')
}

// ErrEncoding is the error for text that is not UTF-8.
var ErrEncoding = errors.New("is not valid UTF-8")

var (
	errNotBool   = errors.New("is not a BOOLEAN")
	errNotInt    = errors.New("is not an INT")
	errIntRange  = errors.New("is out of range for an INT, which has 64 bits")
	errNotDouble = errors.New("is not a DOUBLE")
	errNotBlob   = errors.New(`is not a BLOB: a backslash must begin a byte such as \x5C`)
	errNotJSON   = errors.New("is not JSON")
	errNotArray  = errors.New("is not a DOUBLE[] such as [1.5, 2]")
	errNotNull   = errors.New("is not NULL")
)

// AppendParsed reads text as v's type and adds it to v. On an error, which
// reads like "is not a DOUBLE", it adds nothing. Only timestamps need times.
func AppendParsed(v *batch.Vector, text []byte, times *TimeParser) error {
	switch v.Type.Layout() {
	case batch.FloatLayout:
		x, ok := ParseFloat(text)
		if !ok {
			return errNotDouble
		}
		v.AppendFloat(x)
	case batch.IntLayout:
		x, err := parseWord(v.Type, text, times)
		if err != nil {
			return err
		}
		v.Ints = append(v.Ints, x)
	case batch.BytesLayout:
		data, err := parseBytes(v.Data, v.Type, text)
		if err != nil {
			return err
		}
		v.Data = data
		v.EndRow()
	}
	return nil
}

func parseWord(t batch.Type, text []byte, times *TimeParser) (int64, error) {
	switch t {
	case batch.Bool:
		if x, ok := ParseBool(text); ok {
			return batch.BoolOf(x).Int, nil
		}
		return 0, errNotBool
	case batch.Int:
		if x, ok := ParseInt(text); ok {
			return x, nil
		}
		if digits, _ := cutSign(Trim(text)); len(digits) > 0 && onlyDigits(digits) {
			return 0, errIntRange
		}
		return 0, errNotInt
	case batch.Timestamp:
		return times.Parse(text)
	case batch.Duration:
		return parseDuration(text)
	}
	return 0, errNotNull
}

func parseBytes(dst []byte, t batch.Type, text []byte) ([]byte, error) {
	switch {
	case t == batch.Blob:
		return parseBlob(dst, text)
	case t == batch.Array:
		return parseArray(dst, Trim(text))
	case !utf8.Valid(text):
		return nil, ErrEncoding
	case t == batch.JSON && !json.Valid(text):
		return nil, errNotJSON
	}
	return append(dst, text...), nil
}

func parseBlob(dst, text []byte) ([]byte, error) {
	for {
		plain, rest, escaped := bytes.Cut(text, []byte{'\\'})
		dst = append(dst, plain...)
		if !escaped {
			return dst, nil
		}
		if len(rest) < 3 || rest[0] != 'x' {
			return nil, errNotBlob
		}
		var err error
		if dst, err = hex.AppendDecode(dst, rest[1:3]); err != nil {
			return nil, errNotBlob
		}
		text = rest[3:]
	}
}

func parseArray(dst, text []byte) ([]byte, error) {
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return nil, errNotArray
	}
	text = Trim(text[1 : len(text)-1])
	for more := len(text) > 0; more; {
		var element []byte
		element, text, more = bytes.Cut(text, []byte{','})
		x, ok := ParseFloat(element)
		if !ok {
			// JSON has no infinity, so it comes as a string.
			word := bytes.Trim(Trim(element), `"`)
			if x, ok = ParseFloat(word); !ok && !strings.EqualFold(view(word), "null") {
				return nil, errNotArray
			}
		}
		if !ok || math.IsNaN(x) {
			x = math.NaN()
		}
		dst = batch.AppendElements(dst, x)
	}
	return dst, nil
}

// SQL writes a value as an expression that gives it back.
func SQL(x batch.Value) string {
	if !x.Valid {
		return "NULL"
	}
	v := batch.NewVector(x.Type)
	v.AppendValue(x)
	text := string(AppendText(nil, v, 0, time.UTC))
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	switch {
	case x.Type == batch.Bool:
		return strings.ToUpper(text)
	case x.Type == batch.Int, x.Type == batch.Double && !math.IsInf(x.Float, 0):
		return text
	case x.Type == batch.Text:
		return quoted
	case x.Type == batch.Timestamp:
		return "TIMESTAMP " + quoted
	case x.Type == batch.Duration:
		return shortDuration(x.Int)
	}
	return "CAST(" + quoted + " AS " + x.Type.String() + ")"
}

func shortDuration(ns int64) string {
	if ns == 0 {
		return "0s"
	}
	// Days are left out, since a query may take them for the calendar's.
	for _, word := range [...]string{"h", "min", "s", "ms", "us"} {
		if unit, _ := UnitNanos(word); ns%unit == 0 {
			return strconv.FormatInt(ns/unit, 10) + word
		}
	}
	return strconv.FormatInt(ns, 10) + "ns"
}
