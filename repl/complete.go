package repl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moteql/moteql"
)

// complete returns the end of before that is being typed, and what could replace it.
func (c catalog) complete(before, after string) (word string, candidates []string) {
	if pieces := split(before); len(pieces) > 0 {
		last := pieces[len(pieces)-1]
		if last.command && strings.HasSuffix(before, last.text) {
			return c.completeCommand(last.text)
		}
		before = last.text
	}
	switch {
	case inCode(before):
		word = before[len(strings.TrimRightFunc(before, inName)):]
	case moteql.Complete(before+"';") && inCode(before+"'"):
		word = before[strings.LastIndexByte(before, '\'')+1:]
		found := slices.DeleteFunc(paths(word), func(path string) bool { return strings.Contains(path, "'") })
		return word, found
	case inCode(before + `"`):
		word = before[strings.LastIndexByte(before, '"'):]
	default:
		return "", nil
	}
	lead := strings.TrimSuffix(before, word)
	// Where a stream or an option seems due it may be a column, as in extract(hour FROM ts).
	if found := matching(word, c.expected(lead, before+after)); len(found) > 0 {
		return word, found
	}
	return word, matching(word, c.anything(word, before+after))
}

func (c catalog) completeCommand(line string) (word string, candidates []string) {
	name, argument, ok := strings.Cut(line, " ")
	if !ok {
		return name, matching(name, commandNames())
	}
	argument = strings.TrimLeft(argument, " ")
	switch command, _ := commandNamed(name); {
	case command.name == `\chart`:
		word = argument[strings.LastIndexAny(argument, " ,")+1:]
		for _, column := range c.result {
			candidates = append(candidates, quoteName(column))
		}
		return word, matching(word, append(candidates, "BY", "OVER"))
	case command.arguments != nil:
		return argument, matching(argument, command.arguments(c, argument))
	}
	return "", nil
}

// expected lists what is due after lead, where that is one kind of name.
func (c catalog) expected(lead, statement string) []string {
	lead = strings.TrimSpace(lead)
	switch previous := lastWord(lead); {
	case strings.HasSuffix(strings.ToLower(lead), systemPrefix):
		return c.systemTables()
	case strings.HasSuffix(lead, "."):
		return c.columns(statement)
	case slices.Contains([]string{"from", "join", "into", "describe", "stream", "table", "view", "exists"}, previous):
		return append(c.streams(), systemPrefix)
	case previous == "set":
		return c.names("settings")
	case (strings.HasSuffix(lead, "(") || strings.HasSuffix(lead, ",")) && lastWord(beforeOpenBracket(lead)) == "with":
		return c.names("options")
	}
	return nil
}

// anything lists the names that an expression or a clause may start with.
// Keywords follow the case of what has been typed.
func (c catalog) anything(word, statement string) []string {
	names := slices.Concat(c.columns(statement), c.streams())
	for _, function := range c.names("functions") {
		if isWord(function) {
			names = append(names, function+"(")
		}
	}
	for _, keyword := range c.names("keywords") {
		if word != "" && word == strings.ToLower(word) {
			names = append(names, strings.ToLower(keyword))
		} else {
			names = append(names, strings.ToUpper(keyword))
		}
	}
	return names
}

// columns lists those of the streams that a statement names, or of all if it names none.
func (c catalog) columns(statement string) []string {
	statement = strings.ToLower(statement)
	words := strings.FieldsFunc(statement, func(r rune) bool { return !inName(r) })
	var named, all []string
	for _, row := range c.rows("SELECT stream, name FROM system.columns") {
		stream, column := strings.ToLower(row[0]), quoteName(row[1])
		if slices.Contains(words, stream) || !isWord(stream) && strings.Contains(statement, stream) {
			named = append(named, column)
		}
		if !strings.HasPrefix(stream, systemPrefix) {
			all = append(all, column)
		}
	}
	if len(named) > 0 {
		return named
	}
	return all
}

func (c catalog) systemTables() []string {
	return []string{"streams", "columns", "errors", "functions", "options", "settings", "keywords", "statements"}
}

func lastWord(text string) string {
	text = strings.TrimSpace(text)
	return strings.ToLower(text[len(strings.TrimRightFunc(text, inName)):])
}

// beforeOpenBracket returns the text before the innermost '(' that is still open.
func beforeOpenBracket(text string) string {
	depth := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth < 0 {
				return text[:i]
			}
		}
	}
	return ""
}

// matching returns the names that start with word, in order and each once. A
// name in quotes matches with or without them.
func matching(word string, names []string) []string {
	word = strings.ToLower(word)
	var found []string
	for _, name := range names {
		if strings.HasPrefix(word, `"`) && isWord(name) {
			name = `"` + name + `"`
		}
		if lower := strings.ToLower(name); strings.HasPrefix(lower, word) || strings.HasPrefix(lower, `"`+word) {
			found = append(found, name)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(found, strings.EqualFold)
}

// paths lists the files and directories whose paths start with typed.
func paths(typed string) []string {
	dir, start := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // what cannot be read offers nothing
	var found []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if strings.HasPrefix(name, start) && (start != "" || name[0] != '.') {
			found = append(found, dir+name)
		}
	}
	return found
}
