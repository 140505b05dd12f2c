package c

import (
	"io/fs"
	"path"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// Target is a placed.Firmware, for one goroutine.
type Target struct{ surveyed *Survey }

func measure(step *algebra.Node, inflows []placed.Inflow) *program {
	p := &program{}
	if _, samples := step.Op.(*algebra.Scan); samples {
		return p
	}
	p.compile(step, func(input int, columns []kind) *stream {
		var flow placed.Inflow
		if inflows != nil {
			flow = inflows[input]
		}
		in := p.inflow(flow, columns)
		if flow.Senders > 1 {
			return p.gather(in, nil, flow.Senders, nil)
		}
		return in
	})
	return p
}

// Lacks implements placed.Firmware, as do the other exported methods but Survey and Program.
func (*Target) Lacks(step *algebra.Node) string { return measure(step, nil).lacking }

func (*Target) Memory(step *algebra.Node, inflows []placed.Inflow) float64 {
	return measure(step, inflows).memory
}

// Overhead counts the packets being heard and filled, the board's, and the variables of the runtime and of each flow.
func (*Target) Overhead(t *network.Type, flows int) float64 {
	const board, runtime, flow = 72, 112, 11
	return float64(headerBytes + mostRecords + payloadOf(t) + board + runtime + flow*flows)
}

// Survey returns that of a plan, which is made once.
func (t *Target) Survey(plan *placed.Plan) (s *Survey, err error) {
	if t.surveyed == nil || t.surveyed.Plan != plan {
		t.surveyed, err = NewSurvey(plan)
	}
	return t.surveyed, err
}

// Program returns the files of a mote that need no board, and what it samples.
func (t *Target) Program(p *placed.Partial) ([]placed.File, []Sensor, error) {
	s, err := t.Survey(p.Plan)
	if err != nil {
		return nil, nil, err
	}
	n, err := link(p, s)
	if err != nil {
		return nil, nil, err
	}
	return append([]placed.File{{Name: "query.c", Text: n.source()}, {Name: "query.h", Text: n.header()}}, runtime("mote.h", "board.h", "values.c", "radio.c")...), n.Sensors, nil
}

func (t *Target) Write(p *placed.Partial) ([]placed.File, error) {
	files, _, err := t.Program(p)
	return append(files, runtime("sample.c", "replay.c", "board_posix.c", "board_atmega128.c", "Makefile")...), err
}

func runtime(names ...string) (files []placed.File) {
	for _, name := range names {
		text, _ := fs.ReadFile(embedded, path.Join("runtime", name)) // it is embedded
		files = append(files, placed.File{Name: name, Text: string(text)})
	}
	return files
}
