package bind

import (
	"strconv"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/sql/internal/graph"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// Standing binds the stored statement of a running query.
func Standing(definition, zone string, source meta.SchemaSource) (*meta.Command, error) {
	tree, _, err := graph.Parse(definition)
	if err != nil {
		return nil, err
	}
	b := newBinder(source, definition, zone, nil)
	b.live, b.running = true, true
	c := b.insertRunning(tree.(*syntax.Standing))
	if b.err != nil {
		return nil, b.err
	}
	return c, nil
}

// StandingBody returns the INSERT in the stored statement of a running query.
func StandingBody(definition string) string {
	tree, _, _ := graph.Parse(definition)
	if s, ok := tree.(*syntax.Standing); ok {
		return definition[s.Body.From:s.Body.To]
	}
	return definition
}

func (b *binder) insertRunning(s *syntax.Standing) *meta.Command {
	if target := b.target(s.Insert.Name); target != nil {
		return b.insertInto(target, s.Insert)
	}
	return nil
}

func (b *binder) standing(s *syntax.Standing) *meta.Command {
	verbs := map[string]meta.Verb{"drop": meta.DropQuery, "start": meta.StartQuery, "stop": meta.StopQuery, "refresh": meta.RefreshQuery}
	c := &meta.Command{Verb: verbs[s.Verb], Name: s.Name.Text, Replace: s.OrReplace, IfNotExists: s.Lenient, FromBeginning: s.FromBeginning}
	_, _, exists := b.Query(s.Name.Text)
	switch {
	case s.Lenient && exists == (s.Verb == "create"):
		return &meta.Command{}
	case s.Verb == "refresh":
		bound := func(e *syntax.Expr) syntax.Item {
			return syntax.Item{Expr: &syntax.Expr{Kind: syntax.Cast, Span: e.Span, Args: []*syntax.Expr{e}, Type: batch.Timestamp}}
		}
		c.Plan = b.query(selecting(nil, nil, bound(s.From), bound(s.To)), nil, nil).node
	case s.Verb == "create":
		b.refuseDot(s.Name, "query")
		for _, o := range s.Options {
			var err error
			if o.Name.Text != "priority" {
				b.fail(o.Name.Span, "unknown option %s", o.Name.Text).WithHint(suggest.Hint(o.Name.Text, []string{"priority"}))
			} else if c.Priority, err = strconv.Atoi(o.Values[0].Text); err != nil || len(o.Values) > 1 {
				b.fail(o.Values[0].Span, "priority must be a whole number")
			}
		}
		b.live, b.args = true, nil
		c.Verb, c.Sink = meta.CreateQuery, b.insertRunning(s)
		c.Text = b.storedText(syntax.Span{To: s.Body.To})
	}
	return c
}

// standingView returns the rows of a running query as a view, or nil if there is no such query.
func (b *binder) standingView(name string) *meta.Stream {
	definition, zone, ok := b.Query(name)
	if !ok {
		return nil
	}
	tree, _, _ := graph.Parse(definition) // it was parsed before it was stored
	s := tree.(*syntax.Standing)
	rows := s.Insert.Query.Span
	return &meta.Stream{Kind: "view", Source: algebra.Source{Name: s.Name.Text, Zone: zone}, Query: definition[rows.From:s.Body.To], Standing: definition}
}

func (b *binder) variable(e *syntax.Expr) *algebra.Expr {
	value := b.Variable(e.Name.Text, b.live || b.exporting)
	switch {
	case b.defining:
		b.fail(e.Span, "a computed column cannot read a variable").WithHint("use a view")
	case value == nil:
		b.fail(e.Span, "the variable @%s has no value", e.Name.Text).WithHint("give it one, as in SET @" + e.Name.Text + " = 38")
	case (b.live || b.exporting) && value.Type == batch.Null:
		b.fail(e.Span, "the variable @%s has no type, which a running query needs", e.Name.Text).WithHint("give it one, as in SET @" + e.Name.Text + " = NULL::DOUBLE")
	default:
		return value
	}
	return null()
}
