//go:build !amd64

package csv

func findStops(stops, breaks []int32, text []byte, base int32, delimiter byte) (n, m int) {
	return findStopsByWord(stops, breaks, text, base, delimiter)
}
