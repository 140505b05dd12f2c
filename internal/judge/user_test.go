package judge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/sql"
)

// A user has a database in memory, and files in the working directory.
type user struct {
	ctx     context.Context
	engine  *engine.Engine
	session *engine.Session
}

func newUser(t *testing.T) *user {
	e, err := engine.Open("", engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &user{t.Context(), e, e.NewSession()}
}

func (u *user) leave(t *testing.T) {
	if err := u.engine.Close(); err != nil {
		t.Error(err)
	}
}

// An answer is all that a statement gave.
type answer struct {
	schema   batch.Schema // nil if it has no result
	rows     [][]value
	zone     *time.Location
	plain    bool
	warnings []string
	notes    []string
}

// perform writes a block's file, or runs its statements until one fails.
func (u *user) perform(b block) ([]answer, error) {
	if b.file != "" {
		return nil, errors.Join(os.MkdirAll(filepath.Dir(b.file), 0o777), os.WriteFile(b.file, []byte(b.contents()), 0o666))
	}
	var answers []answer
	for statement, err := range sql.Split("", strings.NewReader(b.text)) {
		if err != nil {
			return answers, err
		}
		a, err := u.ask(statement)
		if err != nil {
			return answers, err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func (u *user) ask(statement sql.Statement) (answer, error) {
	result, err := u.session.Execute(u.ctx, statement, nil)
	if err != nil {
		return answer{}, err
	}
	a := answer{schema: result.Schema, zone: result.Zone, plain: result.Plain}
	for a.schema != nil {
		b, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return answer{}, errors.Join(err, result.Close())
		}
		for i := range b.N {
			a.rows = append(a.rows, each(b.Cols, func(v *batch.Vector) value {
				if v.IsNull(i) {
					return null
				}
				return v.Value(i)
			}))
		}
	}
	err = result.Close()
	a.warnings, a.notes = result.Warnings(), result.Notes()
	return a, err
}

func (a answer) cell(v value) string {
	switch {
	case v == unspecified:
		return "(any)"
	case !v.Valid:
		return "NULL"
	case v.Type == batch.Text && v.Bytes == "":
		return "''"
	case v.Type == batch.Double:
		// Twelve digits hide the rounding that may differ between settings.
		v.Float, _ = strconv.ParseFloat(strconv.FormatFloat(v.Float, 'g', 12, 64), 64)
	}
	vector := batch.NewVector(v.Type)
	vector.AppendValue(v)
	return string(literal.AppendText(nil, vector, 0, cmp.Or(a.zone, time.UTC)))
}

// table prints the result in columns, under their names.
func (a answer) table() string {
	if a.plain {
		return strings.Join(each(a.rows, func(row []value) string { return row[0].Bytes }), "\n")
	}
	lines := append([][]string{a.schema.Names()}, each(a.rows, func(row []value) []string { return each(row, a.cell) })...)
	widths := make([]int, len(a.schema))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	return strings.Join(each(lines, func(cells []string) string {
		for i, cell := range cells[:len(cells)-1] {
			cells[i] += strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
		}
		return strings.Join(cells, " | ")
	}), "\n")
}
