package bind

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/sql/internal/cql"
	"github.com/moteql/moteql/sql/internal/syntax"
)

// These warn of statements that are allowed, and that seldom mean what they say.

// warnOfSplitTime is for a logger that writes the date and the time of day in two columns.
func (b *binder) warnOfSplitTime(s *meta.Stream, schema batch.Schema, date int) {
	if date < 0 || date+1 == len(schema) || !s.File() {
		return
	}
	next := schema[date+1]
	named := slices.ContainsFunc([]string{"time", "zeit", "uhrzeit", "heure", "hora"}, func(word string) bool {
		first, _, _ := strings.Cut(strings.ReplaceAll(next.Name, "[", "("), "(")
		return sameName(strings.TrimSpace(first), word)
	})
	if named && (next.Type == batch.Text || next.Type == batch.Duration) {
		b.Warn(fmt.Sprintf("the event time of %s is %[2]s alone; if %[3]s has the time of day, declare the columns %[2]s TIMESTAMP, %[3]s DURATION, "+
			"ts TIMESTAMP AS (%[2]s + %[3]s), and give the option time = 'ts'", s.Name, cql.QuoteName(schema[date].Name), cql.QuoteName(next.Name)))
	}
}

// warnOfCrossedColumns is for two columns that an INSERT gives in each other's places, or in a longer ring.
func (b *binder) warnOfCrossedColumns(given, target batch.Schema) {
	index := indexOf(target)
	names := indexOf(given)
	for i, f := range given {
		if own := index.first(f.Name); own >= 0 && own != i && names.first(target[i].Name) >= 0 {
			b.Warn(fmt.Sprintf("INSERT goes by position, so the values of %s go into the column %s; to go by name, list the columns after the stream's name", f.Name, target[i].Name))
			return
		}
	}
}

// warnOfOtherOptions is for IF NOT EXISTS.
func (b *binder) warnOfOtherOptions(old *meta.Stream, written *syntax.Create) {
	options, fix := optionsOf(written.Options), "CREATE OR REPLACE"
	if old.Kind == "stream" && old.Fed() {
		fix = "ALTER STREAM"
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.EqualFunc(old.Options[name], options[name], sameValue) {
			b.Warn(fmt.Sprintf("%s exists with another %s, which IF NOT EXISTS leaves as it is; %s changes options", old.Name, name, fix))
			return
		}
	}
}

// sameValue allows for a path that has been made absolute, and for a duration in other units.
func sameValue(stored, written string) bool {
	a, aErr := literal.ParseDuration(stored)
	b, bErr := literal.ParseDuration(written)
	return stored == written || aErr == nil && bErr == nil && a == b ||
		filepath.IsAbs(stored) && strings.HasSuffix(stored, strings.TrimLeft(filepath.Clean(written), `./\`))
}

// quotedColumn returns a hint if an aggregate's argument is a column's name in single quotes.
func (b *block) quotedColumn(e *syntax.Expr) string {
	if len(e.Args) == 0 || e.Args[0].Kind != syntax.Literal || e.Args[0].Value.Type != batch.Text {
		return ""
	}
	name := e.Args[0].Value.Bytes
	if !slices.ContainsFunc(b.columns, func(c column) bool { return sameName(c.name, name) }) {
		return ""
	}
	return quote(name) + " is a string; the column is written " + cql.QuoteName(name)
}
