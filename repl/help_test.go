package repl

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/draw/glyph"
)

func freshCatalog(t *testing.T) catalog {
	t.Chdir(t.TempDir())
	db, err := moteql.Open("")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return catalog{ctx: t.Context(), session: db.NewSession(), failure: new(error)}
}

// The examples are taken from the pages of a narrow terminal, as a user would copy them.
func TestTheExamplesOfStatementsRunInOrder(t *testing.T) {
	c := freshCatalog(t)
	console, err := New(nil, io.Discard, io.Discard, "table")
	check(t, err)
	statements := c.subjects()[1]
	if check(t, *c.failure); statements.name != "statements" || len(statements.topics) == 0 {
		t.Fatalf("got %v", statements)
	}
	for _, statement := range statements.topics {
		_, example, found := strings.Cut(helpPage{width: 40}.topic(statement), "Example:")
		if !found || !ready(example) {
			t.Errorf("%s has no whole example", statement.name)
		}
		if err := console.Run(t.Context(), c.session, statement.name, strings.NewReader(example)); err != nil {
			t.Error(err)
		}
	}
}

func TestHelpFitsTheTerminal(t *testing.T) {
	c, page := freshCatalog(t), helpPage{width: 60}
	subjects := c.subjects()
	text := page.overview(subjects[0], subjects[1])
	for _, s := range subjects {
		for _, topic := range s.topics {
			text += page.topic(topic)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if glyph.Width(line) > page.width {
			t.Errorf("too wide: %s", line)
		}
	}
	check(t, *c.failure)
}

func TestHelpListsEveryFunction(t *testing.T) {
	c := freshCatalog(t)
	functions := c.rows("SELECT name, kind FROM system.functions")
	listed := strings.FieldsFunc(helpPage{width: 1 << 20}.functions(functions), func(r rune) bool { return r == ',' || r == '\n' })
	for _, function := range functions {
		if !slices.ContainsFunc(listed, func(name string) bool { return strings.TrimSpace(name) == function[0] }) {
			t.Errorf("%s, of the kind %s, is not listed", function[0], function[1])
		}
	}
	check(t, *c.failure)
}

func TestTheSystemTablesThatCompleteExist(t *testing.T) {
	c := freshCatalog(t)
	for _, table := range systemTables {
		c.rows("DESCRIBE " + systemPrefix + table)
	}
	check(t, *c.failure)
}
