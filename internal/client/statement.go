package client

import (
	"strings"
	"unicode"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// A setting is a SET that has succeeded.
type setting struct {
	name      string
	statement sql.Statement
	args      []batch.Value
}

// settingName returns the word after SET. SET @variable has none: it changes the database, and must not run twice.
func settingName(st sql.Statement) (name string, ok bool) {
	verb, rest := firstWord(st.Text)
	if verb != "set" {
		return "", false
	}
	// Split passes over blanks and comments.
	for after, err := range sql.Split("", strings.NewReader(rest)) {
		name, _ = firstWord(strings.TrimLeft(after.Text, "\"`'"))
		return name, err == nil && name != ""
	}
	return "", false
}

func isExec(st sql.Statement) bool {
	verb, _ := firstWord(st.Text)
	return verb == "exec"
}

func firstWord(text string) (lower, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}
