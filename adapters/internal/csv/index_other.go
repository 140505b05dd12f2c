//go:build !amd64

package csv

func findStops(masks []uint64, text []byte, delimiter byte) { findStopsByWord(masks, text, delimiter) }
