// Package tinysql writes the partial query of a tinydb node. TinyDB computes in 16-bit integers, and its aggregates
// span motes and not time, so what it does with our meaning is to sample, choose attributes and compare them with constants.
package tinysql

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/placed"
)

//go:embed query.sql.tmpl
var layout string

var page = template.Must(template.New("tinysql").Funcs(template.FuncMap{"join": strings.Join}).Parse(layout))

// Target is TinySQL.
type Target struct{}

// Deaf tells the planner that TinyDB reads only its own sensors.
func (Target) Deaf() {}

// Lacks tries to write the step, so that it and Write cannot disagree.
func (Target) Lacks(step *algebra.Node) string {
	s := &script{part: foreign.Alone(step)}
	s.Screen(s.part)
	if q := s.query(s.part.Outputs[0].Rows); len(q.regions) > mostQueries {
		s.Refuse(tooManyQueries)
	}
	return s.Lacking
}

// Write returns a query for each stream that leaves the node.
func (Target) Write(p *placed.Partial) ([]placed.File, error) {
	if len(p.In) > 0 {
		return nil, fmt.Errorf("TinyDB reads only its own sensors, and not the rows of the node %s\nhint: pin the operator that reads them to another node",
			p.Router.Nodes[p.In[0].From.Node].Name)
	}
	s := &script{part: foreign.Assemble(p, nil)}
	s.Title = s.part.Title
	for _, out := range s.part.Outputs {
		s.Outputs = append(s.Outputs, s.output(out, p.Here().Name))
	}
	if err := s.Err(); err != nil {
		return nil, err
	}
	var text strings.Builder
	err := page.Execute(&text, s)
	return []placed.File{{Name: "query.sql", Text: text.String()}}, err
}

// A script is what the template takes.
type script struct {
	foreign.Refusal
	Title   string
	Outputs []output
	part    *foreign.Part
}

type output struct {
	Note, Table         string
	Columns, Attributes []string
	// Conditions has the conjuncts of each query.
	Conditions [][]string
	Period     int64 // milliseconds
	Motes      int
}

// A query is what some operators ask of an input.
type query struct {
	*foreign.Input
	// columns has the attribute of each of the last operator's.
	columns []string
	regions []region
	period  int64
}

// query applies the rule of n's operator.
func (s *script) query(n *algebra.Node) query {
	if in := s.part.Input(n); in != nil {
		return s.sensors(in)
	} else if len(n.Inputs) != 1 {
		s.Refuse(foreign.Describe(n))
		return query{columns: make([]string, len(n.Schema))}
	}
	q := s.query(n.Input())
	switch op := n.Op.(type) {
	case *algebra.Filter:
		q.regions = intersect(q.regions, s.where(op.Cond, true, q.columns))
	case *algebra.Project:
		q.columns = s.project(op, q)
	case *algebra.Distinct:
		if !op.Samples() {
			s.Refuse(foreign.Describe(n))
		}
		q.period = max(q.period, s.wholeMilliseconds(op.Within))
	default:
		s.Refuse(foreign.Describe(n))
		q.columns = make([]string, len(n.Schema))
	}
	return q
}

func (s *script) sensors(in *foreign.Input) query {
	q := query{Input: in, regions: []region{nil}}
	if in.Scan == nil { // a step on trial, whose attributes are not known yet
		for i := range in.Rows.Schema {
			q.columns = append(q.columns, strconv.Itoa(i))
		}
		return q
	}
	q.columns, q.period = s.attributes(in), int64(time.Second) // as the planner assumes
	if options := in.Scan.Source.Options; options.Has("interval") {
		q.period, _ = literal.ParseDuration(options.Get("interval")) // checked when it was declared
	}
	s.table(in)
	s.wholeMilliseconds(q.period)
	return q
}

func (s *script) wholeMilliseconds(period int64) int64 {
	if period%int64(time.Millisecond) != 0 {
		s.Refuse("sample periods finer than a millisecond")
	}
	return period
}

func (s *script) project(op *algebra.Project, q query) []string {
	columns := make([]string, len(op.Columns))
	for i, c := range op.Columns {
		switch e := widened(c.Expr); {
		case e.Op == algebra.OpColumn:
			columns[i] = q.columns[e.Index]
		case e.Op == algebra.OpEventTime:
			columns[i] = epoch
		case q.Input != nil && q.Step != nil && e.Op == algebra.OpConst && len(q.Step.Schema()) == i+1 && q.Step.Source.ByNode:
			columns[i] = nodeID // it orders the motes' rows
		default:
			s.Refuse("exact arithmetic, which the column " + c.Name + " needs,")
		}
	}
	return columns
}

// widened undoes the conversion of an integer to a DOUBLE, which changes no reading.
func widened(e *algebra.Expr) *algebra.Expr {
	if e.Op == algebra.OpCast && e.Type == batch.Double && e.Args[0].Type == batch.Int {
		return e.Args[0]
	}
	return e
}

func (s *script) output(out *foreign.Output, node string) output {
	q := s.query(out.Rows)
	o := output{Note: out.Note, Table: s.table(q.Input), Period: q.period / int64(time.Millisecond), Motes: len(q.Step.Nodes)}
	for i, attribute := range q.columns {
		if o.Columns = append(o.Columns, foreign.Quote(out.Rows.Schema[i].Name)+" is "+attribute); attribute != epoch && !slices.Contains(o.Attributes, attribute) {
			o.Attributes = append(o.Attributes, attribute)
		}
	}
	if o.Attributes == nil {
		o.Attributes = []string{nodeID}
	}
	// A query reaches every mote. A node whose name is no mote's number stands for a whole network, behind its root.
	if id, err := strconv.ParseUint(node, 10, 15); err == nil && !q.Step.Source.ByNode {
		q.regions = intersect(q.regions, []region{{{nodeID, int(id), int(id)}}})
	}
	for _, r := range q.regions {
		o.Conditions = append(o.Conditions, r.conjuncts())
	}
	return o
}
