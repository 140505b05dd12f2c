// Package state has the containers that operators keep their state in. All of
// it is in exported fields, with no pointers between parts, so that saving and
// restoring it is one call of a Codec. Unexported fields are scratch.
package state

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
)

// Codec saves or restores state. An operator lists its parts once, with Keep, for both.
type Codec struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
	err     error
}

// Saving returns a codec that writes to w.
func Saving(w io.Writer) *Codec { return &Codec{encoder: gob.NewEncoder(w)} }

// Restoring returns a codec that reads what a saving one wrote.
func Restoring(r io.Reader) *Codec { return &Codec{decoder: gob.NewDecoder(r)} }

// Copy saves one operator's state and restores it into another, given their State methods.
func Copy(to, from func(*Codec)) error {
	var saved bytes.Buffer
	saving := Saving(&saved)
	from(saving)
	restoring := Restoring(&saved)
	to(restoring)
	return errors.Join(saving.Err(), restoring.Err())
}

// Keep saves *part, or replaces it with what was saved.
func Keep[T any](c *Codec, part *T) {
	switch {
	case c.err != nil:
	case c.encoder != nil:
		c.err = c.encoder.Encode(part)
	default:
		// gob leaves a field alone where the saved one was zero.
		var restored T
		c.err = c.decoder.Decode(&restored)
		*part = restored
	}
}

// KeepBinary is Keep for a part that encodes itself.
func (c *Codec) KeepBinary(save func() ([]byte, error), restore func([]byte) error) {
	var data []byte
	if c.encoder != nil && c.err == nil {
		data, c.err = save()
	}
	if Keep(c, &data); c.decoder != nil && c.err == nil {
		c.err = restore(data)
	}
}

// Err returns the first error.
func (c *Codec) Err() error { return c.err }
