package adapters

import (
	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/message"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/codec"
	"github.com/moteql/moteql/internal/connector"
)

// MessageFormats lists the formats that a message may have.
func MessageFormats() []string { return message.Formats(lineFormats) }

// messageDecoder implements codec.Decoder.
type messageDecoder struct{ messages *message.Decoder }

// NewDecoder fails if the source's format is unknown or does not suit its columns.
func NewDecoder(s *algebra.Source) (codec.Decoder, error) {
	extension, _ := input.Extensions(s.Options.Get("path"))
	implied := extensions[extension]
	if extension == ".csv" || extension == ".tsv" {
		implied = "csv"
	}
	d, err := message.NewDecoder(s, lineFormats, implied)
	if err != nil {
		return nil, err
	}
	return &messageDecoder{d}, nil
}

func (d *messageDecoder) Decode(messages []connector.Message, rejected func(message int, bad *algebra.BadRow)) (rows *batch.Batch, origins []int32) {
	return d.messages.Decode(messages, rejected)
}
