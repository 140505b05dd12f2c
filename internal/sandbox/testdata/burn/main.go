// Burn is a transformer for benchmarks. It does as many rounds of arithmetic as each frame asks for.
//
//	CREATE TYPE load (pixels BLOB, rounds INT);
//	CREATE TYPE burnt (frames INT, digest INT);
//	CREATE TRANSFORMER burn (load) RETURNS burnt FROM 'burn.wasm';
package main

import "github.com/moteql/moteql/guest"

type load struct {
	Pixels []byte
	Rounds int64
}

type burnt struct{ Frames, Digest int64 }

var total burnt

func init() {
	guest.Register(guest.On(func(_ guest.Row, in load, emit func(burnt)) error {
		x := total.Digest + int64(len(in.Pixels))
		for range in.Rounds {
			x = x*6364136223846793005 + 1442695040888963407
			x ^= x >> 29
		}
		total = burnt{total.Frames + 1, x}
		emit(total)
		return nil
	}))
}

func main() {}
