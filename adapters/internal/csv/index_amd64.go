package csv

// findStops sets a bit of masks for each delimiter, line break and quote in
// text, which has 64 bytes for each mask. It needs only SSE2.
//
//go:noescape
func findStops(masks []uint64, text []byte, delimiter byte)
