//go:build !amd64

package csv

func findMarks(found []marks, text []byte, delimiter byte) { findMarksByWord(found, text, delimiter) }

func listMarks(stops, breaks []int32, found []marks, base int32) (n, m int) {
	return listMarksByBit(stops, breaks, found, base)
}
