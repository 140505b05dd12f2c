// Motion is a transformer that measures the motion in each of its cameras, and names the busiest.
package main

import "github.com/moteql/moteql/guest"

// A frame has a byte of brightness for each pixel.
type frame struct{ Pixels []byte }

type choice struct {
	Camera int     // from 1
	Motion float64 // the share of its pixels that changed
	Pixels []byte
}

// noise is the largest change of brightness that is not motion.
const noise = 16

// cameras has the latest frame of each input.
var cameras []choice

func init() { guest.Register(guest.On(see)) }

// see gives a frame if it shows motion, and no camera's latest frame shows more.
func see(row guest.Row, in frame, emit func(choice)) error {
	for len(cameras) <= row.Input {
		cameras = append(cameras, choice{})
	}
	now := choice{Camera: row.Input + 1, Motion: changed(cameras[row.Input].Pixels, in.Pixels), Pixels: in.Pixels}
	cameras[row.Input] = now
	for _, other := range cameras {
		if other.Motion > now.Motion {
			return nil
		}
	}
	if now.Motion > 0 {
		emit(now)
	}
	return nil
}

func changed(before, after []byte) float64 {
	if len(before) != len(after) || len(after) == 0 {
		return 0
	}
	count := 0
	for i, pixel := range after {
		if d := int(pixel) - int(before[i]); d > noise || d < -noise {
			count++
		}
	}
	return float64(count) / float64(len(after))
}

func main() {}
