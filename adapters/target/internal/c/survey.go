package c

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moteql/moteql/adapters/internal/mote"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/placed"
)

// Survey is what all the motes of a plan, and those who hear them, must agree on.
type Survey struct {
	*placed.Plan
	// Sent has the steps whose rows go by radio, in the order by which records name them.
	Sent []int
	// Layouts has that of each node which runs MoteQL and hears motes.
	Layouts map[int]*mote.Layout

	codes     map[int][]string
	variables []*algebra.Expr
	seed      uint16
	// longest bounds a packet's records.
	longest int
	// to has the nodes that an instance sends to, and hops each mote's next node on the way to one of those.
	to   map[placed.Instance][]int
	hops map[int]map[int]int
	beat *algebra.Window
}

// IsMote reports whether a type runs this package's code.
func IsMote(t *network.Type) bool { return t.Target == "c" || t.Target == "nesc" }

// IsEngine reports whether a type runs MoteQL.
func IsEngine(t *network.Type) bool { return t.Target == "moteql" }

// These are in radio.c: a packet's header with its checksum, and a record's head, at their longest.
const (
	headerBytes, headBytes = 13, 13
	mostRecords            = mote.MaxPacket - headerBytes
)

// NewSurvey fails if the motes cannot send the plan's rows as it has them.
func NewSurvey(plan *placed.Plan) (*Survey, error) {
	s := &Survey{Plan: plan, Layouts: map[int]*mote.Layout{}, codes: map[int][]string{}, to: map[placed.Instance][]int{}, hops: map[int]map[int]int{}}
	if len(plan.Router.Nodes) >= math.MaxUint16 {
		return nil, errors.New("a mote's packets can name only 65,535 nodes")
	}
	for _, f := range plan.Flows {
		if err := s.route(f); err != nil {
			return nil, err
		}
	}
	p := &program{}
	for i, step := range plan.Steps {
		if !slices.ContainsFunc(step.Nodes, s.isMote) {
			continue
		} else if err := s.describe(p, i, step); err != nil {
			return nil, err
		}
	}
	s.variables, s.longest = p.variables, max(s.longest, 10+17*len(p.variables))
	if s.longest > mostRecords {
		return nil, fmt.Errorf("the motes read %d variables, and a packet can set %d", len(p.variables), (mostRecords-10)/17)
	}
	s.layOut()
	return s, nil
}

func (s *Survey) isMote(node int) bool { return IsMote(s.Router.Nodes[node].Type) }

// route ends a flow's way by radio at its receiver, or at the first node that runs MoteQL, where the rest of the plan begins.
func (s *Survey) route(f placed.Flow) error {
	nodes := s.Router.Nodes
	if f.From.Node == f.To.Node || !s.isMote(f.From.Node) && !s.isMote(f.To.Node) {
		return nil
	}
	way := []int{f.From.Node}
	for link := range f.Route(s.Router) {
		if s.isMote(way[len(way)-1]) {
			way = append(way, link.To)
		}
	}
	end := way[len(way)-1]
	if !s.isMote(f.From.Node) || end != f.To.Node && s.isMote(f.To.Node) || !s.isMote(end) && (!IsEngine(nodes[end].Type) || !IsEngine(nodes[f.To.Node].Type)) {
		return fmt.Errorf("the plan sends rows from the node %s to the node %s, but a mote takes rows only from motes, and gives them only to those and to MoteQL\n"+
			"hint: pin the operator that reads them elsewhere", nodes[f.From.Node].Name, nodes[f.To.Node].Name)
	}
	if slices.ContainsFunc(s.to[f.From], func(other int) bool { return other == end || !s.isMote(other) && !s.isMote(end) }) {
		return nil
	}
	if s.to[f.From] = append(s.to[f.From], end); !slices.Contains(s.Sent, f.From.Step) {
		s.Sent = append(s.Sent, f.From.Step)
	}
	for i, node := range way[:len(way)-1] {
		if s.hops[node] == nil {
			s.hops[node] = map[int]int{}
		}
		s.hops[node][end] = way[i+1]
	}
	return nil
}

// sink returns the first node on a mote's route to the base that is no mote, and the next one on that route.
func (s *Survey) sink(node int) (sink, parent int) {
	parent = -1
	for link := range s.Router.To(network.Base).Route(node) {
		if parent < 0 {
			parent = link.To
		}
		if sink = link.To; !s.isMote(sink) {
			break
		}
	}
	return sink, max(0, parent)
}

func (s *Survey) describe(p *program, index int, step *placed.Step) error {
	var kinds []kind
	if step.Source != nil {
		for _, f := range step.Schema() {
			kinds = append(kinds, p.kindOf(f.Type))
		}
	} else {
		kinds = p.compile(step.Plan, func(_ int, columns []kind) *stream { return p.inflow(placed.Inflow{}, columns) }).columns
	}
	what := step.Operators[len(step.Operators)-1]
	size := headBytes + (len(kinds)+7)/8
	for i, k := range kinds {
		code, f := string(k), step.Schema()[i]
		switch {
		case step.IsClock(i):
			code = mote.EventTime
		case step.Layout.Columns[i] == network.Implied && f.Name == placed.Origin && !step.Hosts:
			code = mote.Sender
		default:
			code, size = cmp.Or(timeCodes[f.Type], code), size+k.wireBytes()
		}
		s.codes[index] = append(s.codes[index], code)
	}
	switch sent := slices.Contains(s.Sent, index); {
	case p.lacking != "":
		return fmt.Errorf("a mote lacks %s for %s %s", p.lacking, what.Name, what.Details)
	case !step.Layout.Timed:
		return fmt.Errorf("the rows of %s %s have no time, and a mote's readings have no end at which to give them\nhint: give the query a window", what.Name, what.Details)
	case sent && size > mostRecords:
		return fmt.Errorf("a row of %s %s may take %d bytes, and a packet has room for %d\nhint: select fewer columns", what.Name, what.Details, size, mostRecords)
	case sent:
		if s.longest = max(s.longest, size); step.Beat != nil && (s.beat == nil || step.Beat.Size.Nanos() < s.beat.Size.Nanos()) {
			s.beat = step.Beat
		}
	}
	for _, node := range step.Nodes {
		if s.isMote(node) {
			s.longest = max(s.longest, payloadOf(s.Router.Nodes[node].Type))
		}
	}
	return nil
}

var timeCodes = map[batch.Type]string{batch.Timestamp: "s", batch.Duration: "d"}

func payloadOf(t *network.Type) int { return min(t.Payload, mostRecords) }

func (k kind) wireBytes() (size int) {
	if !k.isState() {
		return map[kind]int{boolKind: 1, intKind: 10, realKind: 8, textKind: 1 + mote.MaxText}[k]
	}
	for _, f := range k.fields() {
		size += f.wireBytes()
	}
	return size + 10
}

// Beat returns how often a step tells its time without rows, and a time at which it does; or 0. All the
// streams that one node hears keep time together, so one whose readers need no watermark takes another's.
func (s *Survey) Beat(step int) (every, phase int64) {
	beat := cmp.Or(s.Steps[step].Beat, s.beat)
	if beat == nil {
		return 0, 0
	} else if every, phase, ok := fixed(beat.Size, beat.Zone); ok {
		return every, phase
	}
	const quarterHour = 900e9 // every zone's midnight is at one
	return quarterHour, 0
}

func (s *Survey) layOut() {
	var variables []mote.Variable
	for _, v := range s.variables {
		variables = append(variables, mote.Variable{Name: v.Name, Code: cmp.Or(timeCodes[v.Type], string((&program{}).kindOf(v.Type)))})
	}
	var all []mote.Stream
	grace := int64(0)
	for _, step := range s.Sent {
		every, _ := s.Beat(step)
		all, grace = append(all, mote.Stream{ID: s.Steps[step].ID(), Columns: s.codes[step], Senders: s.Steps[step].Nodes}), max(grace, every)
	}
	text, _ := json.Marshal(mote.Layout{Streams: all, Variables: variables}) // its type cannot fail
	s.seed = mote.Checksum(math.MaxUint16, text)
	for i, step := range s.Sent {
		for _, node := range s.Steps[step].Nodes {
			for _, to := range slices.DeleteFunc(slices.Clone(s.to[placed.Instance{Step: step, Node: node}]), s.isMote) {
				if s.Layouts[to] == nil {
					s.Layouts[to] = &mote.Layout{Seed: s.seed, Node: to, Names: map[int]string{}, Streams: make([]mote.Stream, len(all)), Variables: variables,
						Grace: algebra.AddTime(grace, int64(s.Curfew))}
				}
				own := &s.Layouts[to].Streams[i]
				own.ID, own.Columns, own.Senders = all[i].ID, all[i].Columns, append(own.Senders, node)
				s.Layouts[to].Names[node] = s.Router.Nodes[node].Name
			}
		}
	}
	for node := range s.hops {
		if sink, _ := s.sink(node); s.Layouts[sink] != nil {
			s.Layouts[sink].Names[node] = s.Router.Nodes[node].Name
		}
	}
}
