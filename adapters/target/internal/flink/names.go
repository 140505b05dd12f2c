package flink

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/moteql/moteql/internal/batch"
)

// The columns that are not the user's.
const (
	eventTime = "mq_time"
	rowtime   = "mq_rowtime"
)

type column struct {
	Name string
	Type batch.Type
}

// SQLType is for the template.
func (c column) SQLType() string { return sqlType(c.Type) }

func sqlType(t batch.Type) string {
	switch {
	case t == batch.Bool:
		return "BOOLEAN"
	case t == batch.Double:
		return "DOUBLE"
	case t == batch.Text:
		return "STRING"
	case t.Layout() == batch.BytesLayout:
		return "BYTES"
	}
	return "BIGINT"
}

var notPlain = regexp.MustCompile(`[^a-z0-9]+`)

// columnsOf names columns by the letters and digits of their names, so nothing else of a user's reaches the SQL.
func columnsOf(schema batch.Schema) (columns []column) {
	for i, f := range schema {
		name := strings.Trim(notPlain.ReplaceAllString(strings.ToLower(f.Name), "_"), "_")
		if name = name[:min(len(name), 40)]; name == "" || name[0] <= '9' || strings.HasPrefix(name+"_", "mq_") || strings.HasPrefix(name+"_", "window_") {
			name = "c_" + name
		}
		for slices.ContainsFunc(columns, func(c column) bool { return c.Name == name }) {
			name += fmt.Sprint("_", i+1)
		}
		columns = append(columns, column{name, f.Type})
	}
	return columns
}

func orderName(i int) string { return fmt.Sprint("mq_order_", i+1) }

// quoted keeps a user's column from being read as a keyword.
func quoted(name string) string {
	if strings.HasPrefix(name, "mq_") {
		return name
	}
	return "`" + name + "`"
}

// textLiteral escapes all that could end the literal, a statement or a line, or look like the runner's ${data}.
func textLiteral(text string) string {
	var body strings.Builder
	prefix := ""
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit >= ' ' && unit <= '~' && !strings.ContainsRune(`'\;$`, rune(unit)) {
			body.WriteByte(byte(unit))
		} else {
			prefix = "U&"
			fmt.Fprintf(&body, `\%04X`, unit)
		}
	}
	return prefix + "'" + body.String() + "'"
}

// comment returns text that stays on its line.
func comment(text string) string {
	return strings.Map(func(c rune) rune {
		if !strconv.IsPrint(c) {
			return ' '
		}
		return c
	}, text)
}
