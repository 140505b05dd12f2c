package csv

import "golang.org/x/sys/cpu"

func findStops(stops, breaks []int32, text []byte, base int32, delimiter byte) (n, m int) {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT {
		return findStopsAVX2(stops, breaks, text, base, delimiter)
	}
	return findStopsByWord(stops, breaks, text, base, delimiter)
}

// findStopsAVX2 does what findStopsByWord does.
//
//go:noescape
func findStopsAVX2(stops, breaks []int32, text []byte, base int32, delimiter byte) (n, m int)
