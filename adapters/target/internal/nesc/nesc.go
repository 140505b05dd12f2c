// Package nesc writes a mote's partial query as a TinyOS 2 application. Its components put the
// operators of the C target behind TinyOS's timers, sensors and radio, so both send the same packets.
package nesc

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/moteql/moteql/adapters/target/internal/c"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

//go:embed components
var components embed.FS

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(components, "components/*")) })

// Target is a placed.Firmware.
type Target struct{ *c.Target }

// Overhead adds the radio's queue, and a guess at TinyOS's own variables.
func (t Target) Overhead(kind *network.Type, flows int) float64 {
	const queue, tinyOS = 256, 512
	return t.Target.Overhead(kind, flows) + queue + tinyOS
}

// A wiring has only numbers, and so nothing of a user's text.
type wiring struct {
	Node     int
	Channels []int
}

func (t Target) Write(p *placed.Partial) ([]placed.File, error) {
	operators, sensors, err := t.Program(p)
	if err != nil {
		return nil, err
	}
	w := wiring{Node: p.Node}
	for _, s := range sensors {
		for range s.Channels {
			w.Channels = append(w.Channels, len(w.Channels))
		}
	}
	var files []placed.File
	for _, name := range []string{"QueryAppC.nc", "QueryP.nc", "SensorsP.nc", "RadioP.nc", "Sensors.nc", "Radio.nc", "Makefile"} {
		var text strings.Builder
		if err := templates().ExecuteTemplate(&text, name, w); err != nil {
			return nil, err
		}
		files = append(files, placed.File{Name: name, Text: text.String()})
	}
	return append(files, operators...), nil
}
