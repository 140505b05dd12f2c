// Probe is a transformer for tests. It does what each row's attribute act says.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/moteql/moteql/guest"
)

type order struct {
	Act string
	N   int64
}

type report struct {
	Seen, Input int
	Note        string
}

var (
	seen   int
	kept   [][]byte
	words  = map[int]string{}
	digest int64
)

func init() { guest.Register(guest.On(obey)) }

func obey(row guest.Row, in order, emit func(report)) error {
	seen++
	note := in.Act
	switch in.Act {
	case "repeat":
		for range in.N {
			emit(report{seen, row.Input, note})
		}
		return nil
	case "burn":
		for i := range in.N {
			digest = digest*31 + i
		}
	case "loop":
		for {
			digest++
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "recurse":
		digest = branch(in.N)
	case "hog":
		for {
			kept = append(kept, make([]byte, 1<<20))
		}
	case "keep":
		noise := make([]byte, in.N)
		_, _ = rand.NewChaCha8([32]byte{byte(seen)}).Read(noise)
		kept = append(kept, noise)
	case "churn": // enough garbage for collections, and all that could differ between two runs
		for i := range int(in.N) {
			words[rand.IntN(50)] = string(bytes.Repeat([]byte{byte('a' + i%26)}, 20_000))
		}
		for key, word := range words {
			digest = digest*31 + int64(key) + int64(word[0])
		}
		note = fmt.Sprint(digest, rand.Int64(), time.Now().Unix())
	case "look":
		_, err := os.ReadFile("go.mod")
		note = fmt.Sprint(err != nil, len(os.Environ()), time.Now().UTC().Year())
	case "panic":
		fmt.Fprintln(os.Stderr, strings.Repeat("chatter ", 200))
		panic("lens cap on" + strings.Repeat("!", int(in.N)))
	case "exit":
		os.Exit(3)
	case "error":
		return errors.New("no such lens")
	case "garble":
		note = "\xff"
	}
	emit(report{seen, row.Input, note})
	return nil
}

func branch(n int64) int64 {
	if n == 0 {
		return 1
	}
	return branch(n-1) + branch(n-1)
}

func main() {}
