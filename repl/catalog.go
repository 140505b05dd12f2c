package repl

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/batch"
)

const systemPrefix = "system."

// A catalog reads the system tables for one completion or one page of help.
type catalog struct {
	ctx     context.Context
	session *moteql.Session
	// result names the columns of the last result.
	result []string
	// failure gathers the errors of its queries.
	failure *error
}

func (sh *shell) catalog(ctx context.Context) catalog {
	c := catalog{ctx: ctx, session: sh.session, failure: new(error)}
	if sh.last != nil {
		c.result = sh.last.Schema().Names()
	}
	return c
}

// rows runs a query whose columns are all TEXT. NULL is "".
func (c catalog) rows(query string) (out [][]string) {
	rows, err := c.session.Query(c.ctx, query)
	if err == nil {
		var schema batch.Schema
		if schema, err = batch.SchemaOf(rows.Schema()); err == nil {
			err = eachBatch(rows, schema, func(b *batch.Batch) error {
				for i := range b.N {
					row := make([]string, len(b.Cols))
					for k, v := range b.Cols {
						row[k] = v.Value(i).Bytes
					}
					out = append(out, row)
				}
				return nil
			})
		}
		err = errors.Join(err, rows.Close())
	}
	*c.failure = errors.Join(*c.failure, err)
	return out
}

// names lists the names in a system table.
func (c catalog) names(table string) []string {
	return c.column("SELECT name FROM " + systemPrefix + table)
}

// column returns the first column of a query.
func (c catalog) column(query string) []string {
	var values []string
	for _, row := range c.rows(query) {
		values = append(values, row[0])
	}
	return values
}

// streams lists the streams and tables, as they are written in a statement.
func (c catalog) streams() []string {
	var names []string
	for _, name := range c.names("streams") {
		names = append(names, quoteName(name))
	}
	return names
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordsOf returns the names and keywords in text, in lower case.
func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !inName(r) })
}

func isWord(name string) bool {
	return name != "" && !unicode.IsDigit(rune(name[0])) && !strings.ContainsFunc(name, func(r rune) bool { return !inName(r) })
}

func quoteName(name string) string {
	if isWord(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
