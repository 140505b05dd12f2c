package foreign

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Names has those that are taken, in lower case.
type Names map[string]bool

// Reserved starts with some words taken.
func Reserved(words string) Names {
	names := Names{}
	for word := range strings.FieldsSeq(words) {
		names[word] = true
	}
	return names
}

// Take returns the name, with a number added if it is taken.
func (n Names) Take(name string) string {
	name = cmp.Or(name, "column")
	fresh := name
	for i := 2; n[strings.ToLower(fresh)]; i++ {
		fresh = fmt.Sprint(name, "_", i)
	}
	n[strings.ToLower(fresh)] = true
	return fresh
}

var (
	word    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	nonWord = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// IsWord reports whether a name can stand in a language that has no quotes for names.
func IsWord(name string) bool { return word.MatchString(name) }

// Word makes such a name of any text.
func Word(name string) string {
	if IsWord(name) {
		return name
	}
	if name = strings.Trim(nonWord.ReplaceAllString(name, "_"), "_"); !IsWord(name) {
		name = "c" + name
	}
	return name
}
