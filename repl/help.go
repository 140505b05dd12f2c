package repl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/suggest"
	"github.com/moteql/moteql/repl/internal/layout"
)

// A topic is a page of help.
type topic struct{ name, usage, description, example string }

// A subject is the topics of one kind.
type subject struct {
	name   string
	topics []topic
}

// functionKinds are the headings of the list of functions.
var functionKinds = []struct{ kind, heading string }{
	{"aggregate", "aggregates"}, {"over", "with OVER"}, {"scalar", "scalars"}, {"table", "in FROM"}, {"operator", "operators"},
}

func (c catalog) subjects() []subject {
	read := func(query string, page func(row []string) topic) (topics []topic) {
		for _, row := range c.rows(query) {
			topics = append(topics, page(row))
		}
		return topics
	}
	whole := func(row []string) topic { return topic{row[0], row[1], row[2], row[3]} }
	var own []topic
	for _, command := range commands() {
		own = append(own, command.topic)
	}
	return []subject{
		{"commands", own},
		{"statements", read("SELECT name, usage, description, example FROM system.statements", whole)},
		{"functions", read("SELECT name, usage, description, example FROM system.functions", whole)},
		{"options", read("SELECT name, statement, description FROM system.options", func(row []string) topic {
			return topic{name: row[0], usage: row[1] + " … WITH (" + row[0] + " = …)", description: row[2]}
		})},
		{"settings", read("SELECT name, value, description FROM system.settings", func(row []string) topic {
			example := "SET " + row[0] + " = '" + strings.ReplaceAll(row[1], "'", "''") + "';"
			return topic{row[0], "SET " + row[0] + " = …", row[2], example}
		})},
	}
}

func (s subject) names() []string {
	var names []string
	for _, t := range s.topics {
		if !slices.Contains(names, t.name) {
			names = append(names, t.name)
		}
	}
	return names
}

func (c catalog) topicNames() []string {
	var names []string
	for _, s := range c.subjects() {
		names = append(append(names, s.name), s.names()...)
	}
	return names
}

func (sh *shell) help(ctx context.Context, argument string) error {
	c := sh.catalog(ctx)
	subjects := c.subjects()
	if *c.failure != nil {
		return *c.failure
	}
	width, _ := sh.screen.size()
	page := helpPage{style: sh.screen.style, width: min(width, 100)}
	wanted := strings.ToLower(strings.Join(strings.Fields(argument), " "))
	switch wanted {
	case "":
		sh.screen.say(page.overview(subjects[0], subjects[1]))
		return nil
	case "functions":
		sh.screen.say(page.functions(c.rows("SELECT name, kind FROM system.functions ORDER BY name")))
		return *c.failure
	}
	if i := slices.IndexFunc(subjects, func(s subject) bool { return s.name == wanted }); i >= 0 {
		sh.screen.say(page.list(subjects[i]))
		return nil
	}
	var pages []string
	for _, t := range findTopics(subjects, wanted) {
		pages = append(pages, page.topic(t))
	}
	if len(pages) == 0 {
		hint := `\help lists the topics`
		if nearest := suggest.Nearest(wanted, c.topicNames()); nearest != "" {
			hint = "did you mean " + nearest + "?"
		}
		return fmt.Errorf("no help on %s; %s", argument, hint)
	}
	sh.screen.say(strings.Join(pages, "\n"))
	return nil
}

// findTopics returns the topics of that name, or else those with its words in
// their name, or else in their usage, as GROUP BY is in that of a statement.
func findTopics(subjects []subject, wanted string) []topic {
	has := func(text string) bool {
		words := wordsOf(text)
		return !slices.ContainsFunc(strings.Fields(wanted), func(word string) bool { return !slices.Contains(words, word) })
	}
	for _, matches := range []func(subject, topic) bool{
		func(_ subject, t topic) bool { return strings.EqualFold(t.name, wanted) || t.name == `\`+wanted },
		func(_ subject, t topic) bool { return has(t.name) },
		func(s subject, t topic) bool { return s.name == "statements" && has(t.usage) },
	} {
		var found []topic
		for _, s := range subjects {
			for _, t := range s.topics {
				if matches(s, t) {
					found = append(found, t)
				}
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

type helpPage struct {
	style layout.Style
	width int
}

func (p helpPage) overview(commands, statements subject) string {
	out := p.style.Bold("Commands") + "\n"
	const column = 20
	for _, t := range commands.topics {
		usage := "  " + t.usage
		if glyph.Width(usage) >= column {
			out, usage = out+usage+"\n", ""
		}
		out += glyph.PadRight(usage, column) + layout.Wrap(t.description, strings.Repeat(" ", column), p.width)[column:]
	}
	return out + "\n" + p.list(statements) + "\n" + layout.Wrap(
		`\help functions, \help options and \help settings list more topics. Tab completes names. `+
			`Ctrl-R searches the history. Ctrl-C stops a query or clears the input, and Ctrl-D leaves.`, "", p.width)
}

func (p helpPage) list(s subject) string {
	title := strings.ToUpper(s.name[:1]) + s.name[1:]
	return p.style.Bold(title) + "\n" + layout.Wrap(glyph.Escape(strings.Join(s.names(), ", ")), "  ", p.width)
}

// functions lists rows of a name and a kind.
func (p helpPage) functions(rows [][]string) string {
	var lists []string
	for _, k := range functionKinds {
		s := subject{name: k.heading}
		for _, row := range rows {
			if row[1] == k.kind {
				s.topics = append(s.topics, topic{name: row[0]})
			}
		}
		lists = append(lists, p.list(s))
	}
	return strings.Join(lists, "\n")
}

func (p helpPage) topic(t topic) string {
	usage := layout.Fold(glyph.EscapeLines(t.usage), "", p.width)
	out := p.style.Bold(usage) + "\n" + layout.Wrap(glyph.EscapeLines(t.description), "  ", p.width)
	if t.example != "" {
		out += "\n  " + p.style.Faint("Example:") + "\n" + layout.Fold(glyph.EscapeLines(t.example), "    ", p.width) + "\n"
	}
	return out
}
