package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/suggest"
)

// table is what a database says of one. It has no columns if it does not exist.
type table struct {
	name    string // in quotes
	columns []string
	keys    [][]string // the columns of each unique index that ON CONFLICT can name, the shortest first
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteAll(names []string, between string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, quote(name))
	}
	return strings.Join(quoted, between)
}

func isID(rows connector.Rows, column int) bool {
	return rows.IDColumn != "" && column == len(rows.Schema)-1
}

// namesOf numbers repeated names, and never the id's.
func namesOf(rows connector.Rows) []string {
	names := rows.Schema.Names()
	if last := len(names) - 1; isID(rows, last) {
		unique := scan.UniqueNames(slices.Concat(names[last:], names[:last]))
		return append(unique[1:], unique[0])
	}
	return scan.UniqueNames(names)
}

func (t table) creation(rows connector.Rows, typeName func(batch.Type) string) string {
	columns := namesOf(rows)
	for i, name := range columns {
		if columns[i] = quote(name) + " " + typeName(rows.Schema[i].Type); isID(rows, i) {
			columns[i] += " UNIQUE"
		}
	}
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", t.name, strings.Join(columns, ", "))
}

// insertion is a statement for one row. Its parameters are the rows' first columns.
type insertion struct {
	text    string
	columns []string // as the table spells them
}

// insertion numbers its parameters after a sign.
func (t table) insertion(rows connector.Rows, sign string) (in insertion, err error) {
	var parameters []string
	var conflict string
	for i, name := range namesOf(rows) {
		at := slices.Index(t.columns, name)
		if at < 0 {
			at = slices.IndexFunc(t.columns, func(column string) bool { return strings.EqualFold(column, name) })
		}
		if at < 0 && isID(rows, i) {
			continue
		} else if at < 0 {
			hint := "its columns are " + strings.Join(t.columns, ", ")
			if suggest.Nearest(name, t.columns) != "" {
				hint = suggest.Hint(name, t.columns)
			}
			return in, fmt.Errorf("the table has no column %s\nhint: %s", name, hint)
		}
		in.columns, parameters = append(in.columns, t.columns[at]), append(parameters, fmt.Sprint(sign, i+1))
		// A partitioned table can be unique only in the id together with its partition key.
		if key := slices.IndexFunc(t.keys, func(key []string) bool { return slices.Contains(key, t.columns[at]) }); key >= 0 && isID(rows, i) {
			conflict = fmt.Sprintf(" ON CONFLICT (%s) DO NOTHING", quoteAll(t.keys[key], ", "))
		}
	}
	in.text = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)%s", t.name, quoteAll(in.columns, ", "), strings.Join(parameters, ", "), conflict)
	return in, nil
}
