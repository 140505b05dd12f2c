// Echo is a transformer for tests. It gives back rows that have a value of every type.
package main

import (
	"time"

	"github.com/moteql/moteql/guest"
)

type values struct {
	Flag     *bool
	Whole    *int64
	Real     *float64
	Words    *string
	SeenAt   *time.Time
	Span     *time.Duration
	Bytes    *[]byte
	Document *string `moteql:"doc"`
	Samples  *[]float64
}

func init() {
	guest.Register(guest.On(func(_ guest.Row, in values, emit func(values)) error {
		emit(in)
		return nil
	}))
}

func main() {}
