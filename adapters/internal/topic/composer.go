package topic

import (
	"fmt"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/connector"
)

// TooLong is the Fault of a message over connector.MaxMessage.
var TooLong = fmt.Sprintf("is longer than the limit of %d MiB", connector.MaxMessage>>20)

// Composer makes one message of each row.
type Composer struct {
	syntax   Syntax
	name     string
	template *outgoing.Template
	options  algebra.Options
}

// NewComposer takes the template from the option with that name.
func (s Syntax) NewComposer(o algebra.Options, name string) (*Composer, error) {
	template, err := outgoing.Parse(o.Get(name))
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return &Composer{s, name, template, o}, nil
}

// Compose fails only with a *connector.Refusal, since the same row would fail again.
func (c *Composer) Compose(rows connector.Rows, row int) (name string, payload []byte, err error) {
	if name, err = c.template.Fill(rows, row, c.syntax.Escape); err != nil {
		return "", nil, &connector.Refusal{Cause: err.Error()}
	}
	if err := c.syntax.CheckName(name); err != nil {
		return "", nil, &connector.Refusal{Cause: fmt.Sprintf("the %s %.100q %v", c.name, name, err)}
	}
	if payload, err = outgoing.Payload(rows, row, row+1, c.options); err != nil {
		return "", nil, &connector.Refusal{Cause: err.Error()}
	}
	if len(payload) > connector.MaxMessage {
		return "", nil, &connector.Refusal{Cause: "the message " + TooLong}
	}
	return name, payload, nil
}
