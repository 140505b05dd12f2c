package algebra

import "strings"

// CutAlias reads an item of the option external_columns. The other engine's name has no "=", but ours may.
func CutAlias(item string) (column, external string, ok bool) {
	i := strings.LastIndexByte(item, '=')
	column, external = strings.TrimSpace(item[:max(i, 0)]), strings.TrimSpace(item[i+1:])
	return column, external, column != "" && external != ""
}

// External returns what the engine at the stream's node calls a column, or "" if external_columns does not say.
func (s *Source) External(column string) string {
	for _, item := range s.Options["external_columns"] {
		if ours, theirs, _ := CutAlias(item); strings.EqualFold(ours, column) {
			return theirs
		}
	}
	return ""
}
