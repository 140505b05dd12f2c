package eval

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
)

func blobKernels() kernelTable {
	octets := shared(numberRows(func(a vectors, i int) (int64, error) { return int64(len(a[0].Bytes(i))), nil }))
	hexBytes := upperHex(func(dst []byte, a vectors, i int) []byte { return hex.AppendEncode(dst, a[0].Bytes(i)) })
	table := kernelTable{
		"octet_length(TEXT)": octets,
		"octet_length(BLOB)": octets,
		"hex(TEXT)":          hexBytes,
		"hex(BLOB)":          hexBytes,
		"hex(INT)":           upperHex(func(dst []byte, a vectors, i int) []byte { return strconv.AppendUint(dst, uint64(a[0].Ints[i]), 16) }),
		"from_hex(TEXT)":     decoding("hexadecimal", fromHex),
		"from_base64(TEXT)":  decoding("base64", base64.StdEncoding.AppendDecode),
		"to_base64(BLOB)": shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
			return base64.StdEncoding.AppendEncode(dst, a[0].Bytes(i)), nil
		})),
	}
	for _, n := range algebra.BlobNumbers() {
		table[n.Name+"(BLOB, INT)"] = shared(readNumber(n))
	}
	return table
}

func upperHex(encode func(dst []byte, a vectors, i int) []byte) func(site) kernel {
	return shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		out := encode(dst, a, i)
		for k := len(dst); k < len(out); k++ {
			if out[k] >= 'a' {
				out[k] -= 'a' - 'A'
			}
		}
		return out, nil
	}))
}

// fromHex takes an odd first digit for a whole byte, so that it reads what hex writes of an INT.
func fromHex(dst, digits []byte) (_ []byte, err error) {
	if len(digits)%2 == 1 {
		if dst, err = hex.AppendDecode(dst, []byte{'0', digits[0]}); err != nil {
			return nil, err
		}
		digits = digits[1:]
	}
	return hex.AppendDecode(dst, digits)
}

func decoding(encoding string, decode func(dst, text []byte) ([]byte, error)) func(site) kernel {
	return shared(bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		dst, err := decode(dst, a[0].Bytes(i))
		if err != nil {
			return nil, fmt.Errorf("%s is not %s", shown(a[0], i), encoding)
		}
		return dst, nil
	}))
}

func readNumber(n algebra.BlobNumber) kernel {
	if n.Float {
		return numberRows(func(a vectors, i int) (float64, error) {
			word, err := readWord(n, a[0].Bytes(i), a[1].Ints[i])
			if n.Bytes == 4 {
				return float64(math.Float32frombits(uint32(word))), err
			}
			return math.Float64frombits(word), err
		})
	}
	return numberRows(func(a vectors, i int) (int64, error) {
		word, err := readWord(n, a[0].Bytes(i), a[1].Ints[i])
		if spare := 64 - 8*n.Bytes; n.Signed {
			return int64(word) << spare >> spare, err
		}
		if word > math.MaxInt64 {
			return 0, fmt.Errorf("overflow: %s read %d, which is out of range for an INT\nhint: %s gives the same bits with a sign",
				n.Name, word, strings.Replace(n.Name, "uint", "int", 1))
		}
		return int64(word), err
	})
}

func readWord(n algebra.BlobNumber, blob []byte, offset int64) (word uint64, err error) {
	if offset < 0 || offset > int64(len(blob)-n.Bytes) {
		return 0, errNull
	}
	for k, c := range blob[offset:][:n.Bytes] {
		if n.BigEndian {
			k = n.Bytes - 1 - k
		}
		word |= uint64(c) << (8 * k)
	}
	return word, nil
}
