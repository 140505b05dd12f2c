package algebra

import (
	"fmt"

	"github.com/moteql/moteql/internal/batch"
)

// BlobNumber describes a function that reads a number out of a BLOB.
type BlobNumber struct {
	Name                     string
	Bytes                    int
	Float, Signed, BigEndian bool
}

// BlobNumbers lists those functions.
func BlobNumbers() []BlobNumber {
	all := []BlobNumber{{Name: "read_int8", Bytes: 1, Signed: true}, {Name: "read_uint8", Bytes: 1}}
	for _, kind := range []string{"int", "uint", "float"} {
		for _, size := range []int{2, 3, 4, 8} {
			for _, order := range []string{"le", "be"} {
				if kind != "float" || size >= 4 {
					name := fmt.Sprintf("read_%s%d_%s", kind, 8*size, order)
					all = append(all, BlobNumber{Name: name, Bytes: size, Float: kind == "float", Signed: kind == "int", BigEndian: order == "be"})
				}
			}
		}
	}
	return all
}

func (n BlobNumber) builtin() builtin {
	what, result := "unsigned integer", batch.Int.String()
	switch {
	case n.Float:
		what, result = "float", batch.Double.String()
	case n.Signed:
		what = "signed integer"
	case n.Bytes == 8:
		result += "!"
	}
	if n.BigEndian {
		what = "big-endian " + what
	} else if n.Bytes > 1 {
		what = "little-endian " + what
	}
	return builtin{
		names: n.Name, forms: "BLOB INT > " + result, usage: n.Name + "(blob, offset)",
		doc:     fmt.Sprintf("The %d-bit %s at a byte offset from 0; NULL past the end.", 8*n.Bytes, what),
		example: n.Name + "(from_hex('4048000000004840'), 0)",
	}
}

func payloadScalars() []builtin {
	all := []builtin{
		{names: "json_array_length", forms: "JSON > INT, JSON TEXT > INT", pattern: checkJSONPath,
			usage: "json_array_length(json [, path])", doc: "The number of elements, or 0 if the value is not an array.", example: "json_array_length('[4, 5, 6]')"},
		{names: "json_valid", forms: "TEXT > BOOLEAN", usage: "json_valid(text)", doc: "Whether a text is JSON.", example: `json_valid('{"a": ')`},
		{names: "from_base64", forms: "TEXT > BLOB!", usage: "from_base64(text)", doc: "The bytes that a base64 text stands for.", example: "from_base64('AQID')"},
		{names: "to_base64, base64", forms: "BLOB > TEXT", usage: "to_base64(blob)", doc: "Bytes as base64.", example: "to_base64(from_hex('010203'))"},
		{names: "hex, to_hex", forms: "TEXT > TEXT, BLOB > TEXT, INT > TEXT", usage: "hex(x)", doc: "An integer, or the bytes of a blob or text, in hexadecimal.", example: "hex(255)"},
		{names: "from_hex, unhex", forms: "TEXT > BLOB!", usage: "from_hex(text)", doc: "The bytes that hexadecimal digits stand for.", example: "from_hex('4F4B')"},
		{names: "octet_length", forms: "TEXT > INT, BLOB > INT", usage: "octet_length(x)", doc: "The number of bytes in a blob or text.", example: "octet_length(from_hex('4F4B'))"},
		{names: "stable_hash", forms: "ANY > INT", usage: "stable_hash(x)",
			doc: "A number from 0 up that is the same for equal values of one type, on every machine; not for secrets.", example: "stable_hash('mote-17') % 4"},
	}
	for _, n := range BlobNumbers() {
		all = append(all, n.builtin())
	}
	return all
}
