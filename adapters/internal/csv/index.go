package csv

import "slices"

// index lists the places in a chunk that have not been passed yet.
type index struct {
	// stops are the ends of fields. A line whose quotes are not regular has no stop at its break.
	stops  []int32
	breaks []int32
	// quoted and doubled are false if no field has quotes, or none has a quote inside them.
	quoted, doubled bool
	// The whole of each list, kept for its memory.
	allStops, allBreaks []int32
}

// build indexes text, which has at least step bytes of spare capacity.
func (x *index) build(text []byte, delimiter byte) {
	var room [window / step]marks
	q := quoting{edge: 1}
	stops, breaks := x.allStops[:0], x.allBreaks[:0]
	for from := 0; from < len(text); from += window {
		found := room[:min(window, len(text)-from+step-1)/step]
		findMarks(found, text[from:from+len(found)*step], delimiter)
		q.settle(found)
		stops, breaks = slices.Grow(stops, window+step), slices.Grow(breaks, window+step)
		n, m := listMarks(stops[len(stops):cap(stops)], breaks[len(breaks):cap(breaks)], found, int32(from))
		stops, breaks = stops[:len(stops)+n], breaks[:len(breaks)+m]
	}
	x.allStops, x.allBreaks, x.quoted, x.doubled = stops, breaks, q.quoted, q.doubled != 0
	n, _ := slices.BinarySearch(stops, int32(len(text)))
	m, _ := slices.BinarySearch(breaks, int32(len(text)))
	x.stops, x.breaks = stops[:n], breaks[:m]
}

func (x *index) skipTo(at int32) {
	x.stops, x.breaks = dropBefore(x.stops, at), dropBefore(x.breaks, at)
}

func dropBefore(places []int32, at int32) []int32 {
	for i, place := range places {
		if place >= at {
			return places[i:]
		}
	}
	return nil
}
