package csv

import "golang.org/x/sys/cpu"

func findMarks(found []marks, text []byte, delimiter byte) {
	if cpu.X86.HasAVX2 {
		findMarksAVX2(found, text[:len(found)*step], delimiter)
		return
	}
	findMarksByWord(found, text, delimiter)
}

func listMarks(stops, breaks []int32, found []marks, base int32) (n, m int) {
	if cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT {
		return listMarksBMI(stops, breaks, found, base)
	}
	return listMarksByBit(stops, breaks, found, base)
}

// findMarksAVX2 does what findMarksByWord does.
//
//go:noescape
func findMarksAVX2(found []marks, text []byte, delimiter byte)

// listMarksBMI does what listMarksByBit does.
//
//go:noescape
func listMarksBMI(stops, breaks []int32, found []marks, base int32) (n, m int)
