package cql

import (
	"errors"
	"strings"
	"testing"

	"github.com/moteql/moteql/sql/internal/syntax"
)

func nest(before, inside, after string, n int) string {
	return strings.Repeat(before, n) + inside + strings.Repeat(after, n)
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		text            func(n int) string
		allowed, beyond int
	}{
		"parentheses": {func(n int) string { return "SELECT " + nest("(", "1", ")", n) }, 200, 201},
		"subqueries":  {func(n int) string { return nest("SELECT * FROM (", "SELECT 1", ")", n) }, 190, 201},
		"cases":       {func(n int) string { return "SELECT " + nest("CASE WHEN a THEN ", "1", " END", n) }, 500, 50_000},
		"sum":         {func(n int) string { return "SELECT " + nest("", "a", " + a", n) }, 3900, 50_000},
		"sums":        {func(n int) string { return "SELECT " + nest("(", "a", strings.Repeat(" + a", 1000)+")", n) }, 3, 5},
		"negations":   {func(n int) string { return "SELECT " + nest("NOT ", "a", "", n) }, 3900, 50_000},
		"casts":       {func(n int) string { return "SELECT " + nest("", "a", "::INT", n) }, 3900, 50_000},
		"joins":       {func(n int) string { return "SELECT * FROM " + nest("", "a", ", a JOIN b", n) }, 1000, 50_000},
		"unions":      {func(n int) string { return nest("", "SELECT 1", " UNION SELECT 1", n) }, 3900, 5000},
		"betweens":    {func(n int) string { return "SELECT " + nest("(", "a", " BETWEEN 1 AND 2)", n) }, 10, 100},
		"case values": {func(n int) string { return "SELECT " + nest("CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", n) }, 10, 100},
		"windows": {func(n int) string {
			return nest("SELECT f() OVER w + f() OVER w WINDOW w AS (ORDER BY (", "SELECT 1", "))", n)
		}, 5, 50},
	} {
		if _, _, err := Parse(c.text(c.allowed)); err != nil {
			t.Errorf("%d %s: %v", c.allowed, name, err)
		}
		if _, _, err := Parse(c.text(c.beyond)); err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%d %s: got %v, want a limit", c.beyond, name, err)
		}
	}
}

func largeInsert(rows int) string {
	const row = "(TIMESTAMP '2026-01-01T00:00:00Z', 17, -21.5, 'kitchen')"
	return "INSERT INTO s VALUES " + nest("", row, ",\n"+row, rows-1)
}

func TestListsAreNotChains(t *testing.T) {
	stmt, _, err := Parse(largeInsert(10_000))
	if err != nil || len(stmt.(*syntax.Insert).Query.Values) != 10_000 {
		t.Errorf("a large INSERT: %v", err)
	}
	e, err := ParseExpr("a IN (" + nest("", "1", ", 1 + 1", 10_000) + ")")
	if err != nil || len(e.Args) != 10_002 {
		t.Errorf("a long IN: %v", err)
	}
}

func BenchmarkLargeInsert(b *testing.B) {
	text := largeInsert(100_000)
	for b.Loop() {
		if _, _, err := Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzParse checks that any text gives a whole tree or a mistake, with places inside the text.
func FuzzParse(f *testing.F) {
	for _, c := range expressions {
		f.Add("SELECT " + c[0])
	}
	for _, c := range append(statements, mistakes...) {
		f.Add(unmark.Replace(c[0]))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var p printer
		var mistake *syntax.Error
		switch stmt, _, err := Parse(text); {
		case err == nil:
			p.statement(stmt)
		case errors.As(err, &mistake) && !strings.HasPrefix(mistake.Message, "this form of query"):
			p.spans = append(p.spans, mistake.Span)
		default:
			t.Fatalf("%q: %v", text, err)
		}
		for _, at := range p.spans {
			if at.From < 0 || at.From > at.To || at.To > len(text) || mistake == nil && at.From == at.To {
				t.Fatalf("%q: a place is %v", text, at)
			}
		}
	})
}
