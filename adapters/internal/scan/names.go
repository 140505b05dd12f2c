package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/suggest"
)

// MaxColumns is the most columns that a file may have.
const MaxColumns = 16384

// UniqueNames names the columns that have no name, and numbers the repeats of
// a name in any letter case, as DuckDB does: column2, temp_1.
func UniqueNames(names []string) []string {
	owners := make(map[string]int, len(names))
	for i, name := range slices.Backward(names) {
		owners[strings.ToLower(name)] = i
	}
	out, repeats := make([]string, len(names)), make(map[string]int)
	for i, name := range names {
		name = cmp.Or(name, "column"+strconv.Itoa(i))
		for out[i] = name; ; {
			if owner, taken := owners[strings.ToLower(out[i])]; !taken || owner == i {
				break
			}
			repeats[name]++
			out[i] = name + "_" + strconv.Itoa(repeats[name])
		}
		owners[strings.ToLower(out[i])] = i
	}
	return out
}

// Match finds each column of a source among the named fields of a file. Inferred ones must have all but those that are idle.
func Match(s *algebra.Source, file string, names []string, idle ...int) ([]int, error) {
	unique := UniqueNames(names)
	exact, folded := make(map[string]int), make(map[string]int)
	for i, name := range slices.Backward(names) {
		exact[name], folded[strings.ToLower(unique[i])] = i, i
	}
	fields, used := make([]int, len(s.Columns)), make([]bool, len(names))
	for _, field := range idle {
		used[field] = true
	}
	for i, c := range s.Columns {
		name := cmp.Or(c.From, c.Name)
		field, found := exact[name]
		if !found {
			field, found = folded[strings.ToLower(strings.TrimSpace(name))]
		}
		if !found { // a header's first name loses the mark of a comment
			field, found = folded[strings.ToLower(strings.TrimLeft(name, "# "))]
		}
		switch {
		case c.Position > len(names):
			return nil, fmt.Errorf("%s has %d columns, so there is no column %d for %s", file, len(names), c.Position, c.Name)
		case c.Position > 0:
			field = c.Position - 1
		case !found && !utf8.ValidString(strings.Join(names, ",")):
			return nil, fmt.Errorf("%s has no column %q, and its header is not valid UTF-8\nhint: %s", file, name, cell.EncodingHint)
		case !found:
			return nil, fmt.Errorf("%s has no column %q\nhint: %s", file, name, suggest.Hint(name, unique))
		}
		fields[i], used[field] = field, true
	}
	if extra := slices.Index(used, false); extra >= 0 && s.Inferred {
		return nil, fmt.Errorf("%s has a column %q that was not there when the columns were inferred\nhint: declare the columns to read", file, unique[extra])
	}
	return fields, nil
}
