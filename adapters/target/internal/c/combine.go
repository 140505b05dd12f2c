package c

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
)

// align holds the rows of some streams until all have passed their time. It then gives them in the order of time, of tie unless that
// is nil, and of the streams, each on a stream of its own. After the rows of each instant t it runs the code that instant returns.
func (s *step) align(inputs []*stream, tie *algebra.Expr, instant func(aligned []*stream) string) {
	name := s.name("a")
	var aligned []*stream
	var choose, give, least, marks []string
	for i, in := range inputs {
		out, queue, b := s.alias(in), fmt.Sprintf("%s_%d", name, i), s.over()
		s.table(queue, in.record, in.waiting())
		s.variable(queue+"_mark", intKind, "MQ_NO_TIME")
		s.emit("queue", args{"a": name, "queue": queue, "in": in.name})
		in.feeds(queue+"_row", queue+"_take_mark")
		order := "0"
		if tie != nil {
			order = b.value(tie)
		}
		choose = append(choose, fill("choose", args{"queue": queue, "in": in.name, "tie": b.String(), "order": order, "i": fmt.Sprint(i)}))
		give = append(give, fmt.Sprintf("if (best == %d) {\n%s_row(%s);\nmq_remove(MQ_TABLE(%[3]s), 0);\n}", i, out.name, queue))
		least, marks = append(least, fmt.Sprintf("if (%s_mark < t) t = %[1]s_mark;", queue)), append(marks, out.name+"_mark(mark);")
		aligned = append(aligned, out)
	}
	s.variable(name+"_done", intKind, "MQ_NO_TIME")
	join := func(lines []string) string { return strings.Join(lines, "\n") }
	s.emit("align", args{"a": name, "choose": join(choose), "give": join(give), "least": join(least), "marks": join(marks), "instant": instant(aligned)})
}

func (s *step) ordered(n *algebra.Node, inputs ...*algebra.Node) (streams []*stream) {
	for _, input := range inputs {
		if !input.Ordered || input.Relation {
			s.lacks("a %s of what is not a stream in the order of time", strings.ToLower(n.Name()))
		}
		streams = append(streams, s.output(input))
	}
	return streams
}

// follows notes that a stream's watermark is that of the last of some aligned ones.
func (s *stream) follows(aligned []*stream) {
	last := aligned[len(aligned)-1]
	last.marks = append(last.marks, s.name+"_mark")
}

func (s *step) union(n *algebra.Node, op *algebra.Union) *stream {
	inputs := s.ordered(n, n.Inputs...)
	out := s.like(inputs[0], inputs[0].columns)
	s.align(inputs, op.Tie, func(aligned []*stream) string {
		for _, in := range aligned {
			name := s.name("o")
			s.emit("operator", args{"name": name, "what": comment(n.String()), "in": in.name,
				"body": fmt.Sprintf("%s o;\no.t = r->t;\n%s\n%[1]s_row(&o);", out.name, copies("o.", 0, "r->", len(in.columns)))})
			in.feeds(name+"_row", "")
		}
		out.follows(aligned)
		return ""
	})
	return out
}

func (s *step) merge(n *algebra.Node) *stream {
	inputs := s.ordered(n, n.Inputs...)
	out, name := s.like(inputs[0], s.kinds(n.Schema)), s.name("merged")
	s.state, s.memory = append(s.state, fmt.Sprintf("static %s %s;", out.name, name)), s.memory+out.size
	s.align(inputs, nil, func(aligned []*stream) string {
		first, flags := 0, []string{}
		for i, in := range aligned {
			own := fmt.Sprintf("%s_%d", name, i)
			s.variable(own, boolKind, "")
			s.emit("operator", args{"name": own, "what": "Merge", "in": in.name, "body": copies(name+".", first, "r->", len(in.columns)) + "\n" + own + " = 1;"})
			in.feeds(own+"_row", "")
			first, flags = first+len(in.columns), append(flags, own)
		}
		out.follows(aligned)
		return fmt.Sprintf("if (%s) {\n%s = 0;\n%s.t = t;\n%s_row(&%[3]s);\n}", strings.Join(flags, " && "), strings.Join(flags, " = "), name, out.name)
	})
	return out
}

// A lane is the rows of one of several senders to an input.
type lane struct {
	*stream
	node int
}

// gather gives the rows of some lanes in the order of time, of some columns, and of their nodes. There is room for so many lanes.
func (p *program) gather(like *stream, lanes []lane, room int, order []int) *stream {
	out, name := p.like(like, like.columns), p.name("g")
	entry, by := p.wrapped(name+"_entry", out.record, field{"node", intKind}), []field{{"row.t", intKind}}
	for _, c := range order {
		by = append(by, field{fmt.Sprint("row.c", c), like.columns[c]})
	}
	p.table(name, entry, like.waiting())
	p.comparison(name+"_order", entry, append(by, field{"node", intKind}))
	p.variable(name+"_done", intKind, "MQ_NO_TIME")
	p.state = append(p.state, fmt.Sprintf("static mq_int %s_marks[] = {%s};", name, strings.Join(slices.Repeat([]string{"MQ_NO_TIME"}, len(lanes)), ", ")))
	p.memory += 8 * float64(room)
	p.emit("gather", args{"g": name, "out": out.name})
	for i, l := range lanes {
		own := fmt.Sprintf("%s_%d", name, i)
		p.emit("lane", args{"g": name, "name": own, "in": l.name, "i": fmt.Sprint(i), "node": fmt.Sprint(l.node), "copy": copies("e.row.", 0, "r->", len(like.columns))})
		l.feeds(own+"_row", own+"_mark")
	}
	return out
}
