package adapters

import (
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/message"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
)

// MessageFormats lists the formats that a message may have.
func MessageFormats() []string { return message.Formats(lineFormats) }

// Decoder turns the messages of one live source into rows, on one goroutine.
// It remembers a header from one call to the next.
type Decoder struct{ messages *message.Decoder }

// NewDecoder fails if the source's format is unknown or does not suit its columns.
func NewDecoder(s *algebra.Source) (*Decoder, error) {
	extension, _ := input.Extensions(s.Options.Get("path"))
	implied := extensions[extension]
	if extension == ".csv" || extension == ".tsv" {
		implied = "csv"
	}
	d, err := message.NewDecoder(s, lineFormats, implied)
	if err != nil {
		return nil, err
	}
	return &Decoder{d}, nil
}

// Decode returns all of the source's Columns for some messages, in order, with no Sel and no Time, and for
// each row the index of its message. Both are good until the next call. N may be 0, or large.
//
// rejected hears, in order, of each row skipped and each cell made NULL, with no Place. The source's Skips tells which.
func (d *Decoder) Decode(messages []connector.Message, rejected func(message int, bad *algebra.BadRow)) (rows *batch.Batch, origins []int32) {
	return d.messages.Decode(messages, rejected)
}
