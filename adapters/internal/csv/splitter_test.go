package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/scan"
)

// quotedText makes lines of three fields, of which one in rarity has quotes that are not regular.
func quotedText(r *rand.Rand, rarity int) []byte {
	regular := []string{"", "1", "north", `""`, `"a"`, `"a,b"`, `""""`, `"a""b"`, "\"a\rb\"", `",,"",,"`, `"` + strings.Repeat("x,", 40) + `"`}
	odd := []string{`5"`, `a""b`, ` "a"`, `"a" `, `"a"b`, "\"a\"\r", "\"a\nb\"", "\"\n1,2,3\n\"", "\"\n\"\"a\"\",2,3\n\"", `"`, "1,2", "\n#\"\n", "\n"}
	var text []byte
	for range 1 + r.IntN(300) {
		for _, end := range []string{",", ",", []string{"\n", "\r\n"}[r.IntN(2)]} {
			from := regular
			if r.IntN(rarity) == 0 {
				from = odd
			}
			text = append(append(text, from[r.IntN(len(from))]...), end...)
		}
	}
	return slices.Grow(text, step)
}

// describe splits text, with its index or without, and returns the rows, their lines and the faults.
func describe(d dialect, text []byte, indexed bool) (rows []string) {
	const batchRows = 50
	s := newSplitter(d, 3, []int{2, 0, 1}, batchRows)
	if s.Begin(text); !indexed {
		s.index = index{}
	}
	cells := [][]cell.Cell{make([]cell.Cell, batchRows), make([]cell.Cell, batchRows), make([]cell.Cell, batchRows)}
	for more := true; more; {
		var e scan.Extent
		text, more = s.Split(cells, &e)
		for i, line := range e.Lines {
			for _, column := range cells {
				rows = append(rows, fmt.Sprintf("%d %d %q", line, column[i].Kind, text[column[i].From:column[i].To]))
			}
		}
		rows = append(rows, fmt.Sprint(e.Span, e.Broken))
	}
	return rows
}

func TestTheIndexAgreesWithTheScanner(t *testing.T) {
	r, d := rand.New(rand.NewPCG(3, 4)), dialect{',', []byte("#")}
	for i := range 600 {
		text := quotedText(r, []int{3, 30, 1000}[i%3])
		if got, want := describe(d, text, true), describe(d, text, false); !slices.Equal(got, want) {
			t.Fatalf("%q gives\n%q, not\n%q", text, got, want)
		}
		cut := 0
		for cut < len(text) {
			next, rec := lineEnd(text, cut), record{text: slices.Clip(text)}
			if !d.isComment(text[cut:]) {
				next = d.scan(&rec, cut, len(text))
			}
			if strings.Contains(rec.flaw, "never closed") {
				break
			}
			cut = next
		}
		if got := d.Cut(text); got != cut {
			t.Fatalf("%q is cut at %d, not %d", text, got, cut)
		}
	}
}

func TestRegularQuotesNeedNoScanner(t *testing.T) {
	text := slices.Grow([]byte(strings.Repeat("\"Hall, north\",\"Lab \"\"2\"\"\",\"\"\r\n", 500)), step)
	s := newSplitter(dialect{delimiter: ','}, 3, nil, 500)
	if s.Begin(text); s.countPlain(500) != 500 {
		t.Errorf("%d of 500 lines are plain", s.countPlain(500))
	}
}
