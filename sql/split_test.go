package sql

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/moteql/moteql/sql/internal/token"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                      nil,
		" ;; -- a;\n/* ; */":                    nil,
		"a;b ; é; c":                            {"1:1 a", "1:3 b", "1:7 é", "1:10 c"},
		"\uFEFFa;\r\n-- it's\r\n  b\r\n c\r\n;": {"1:1 a", "3:3 b\r\n c"},
		`a ';''' ";" /* /* ; */ ; */ b;c`:       {`1:1 a ';''' ";" /* /* ; */ ; */ b`, "1:31 c"},
		"a - -1;b /;* c":                        {"1:1 a - -1", "1:8 b /", "1:12 * c"},
		"a; /* b; c":                            {"1:1 a", "1:4 /* b; c"},
	} {
		var got []string
		for st, err := range Split("f.sql", iotest.OneByteReader(strings.NewReader(script))) {
			if err != nil || st.File != "f.sql" {
				t.Fatal(st, err)
			}
			got = append(got, fmt.Sprintf("%d:%d %s", st.Line, st.Column, st.Text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q\n got %q\nwant %q", script, got, want)
		}
	}
}

func TestSplitYieldsBeforeReadingOn(t *testing.T) {
	more := strings.NewReader("b;")
	for st, err := range Split("", io.MultiReader(strings.NewReader("a;"), more)) {
		if err != nil || st.Text != "a" || more.Len() != 2 {
			t.Errorf("got %q with %d bytes unread", st.Text, more.Len())
		}
		break
	}
}

func TestSplitRunsNoStatementThatWasCutShort(t *testing.T) {
	broken := errors.New("broken")
	for want, rest := range map[string]io.Reader{
		"broken": iotest.ErrReader(broken),
		"line 1, column 4: the statement is longer": strings.NewReader("'" + strings.Repeat(";", token.MaxBytes+100)),
	} {
		var got []string
		for st, err := range Split("", io.MultiReader(strings.NewReader("a; b"), rest)) {
			got = append(got, fmt.Sprint(st.Text, err))
		}
		if len(got) != 2 || got[0] != "a<nil>" || !strings.HasPrefix(got[1], want) {
			t.Errorf("got %.200q, want a and %s", got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, " -- a": true, "/* a */": true, "a;": true, "a; -- b\n": true, "a ';';": true,
		"a": false, "a; b": false, "a ';": false, `a ";`: false, "a -- ;": false, "a; /* b": false, "/* /* */ ;": false,
	} {
		if got := Complete(text); got != want {
			t.Errorf("Complete(%q) = %v", text, got)
		}
	}
}

// FuzzSplit checks that Split cuts where the scanner sees a semicolon.
func FuzzSplit(f *testing.F) {
	f.Add("a ';' -- ;\n; /* /* ; */ */ b \";\" - -1; 1e--;\n;/**/*/;")
	f.Fuzz(func(t *testing.T, script string) {
		tokens, err := token.Scan(script)
		if err != nil {
			return
		}
		var want, got int
		for i, next := range tokens[1:] {
			if tokens[i].Key != ";" && (next.Key == ";" || next.Kind == token.End) {
				want++
			}
		}
		for _, err := range Split("", strings.NewReader(script)) {
			if err != nil {
				t.Fatal(err)
			}
			got++
		}
		if got != want {
			t.Errorf("%q: %d statements, want %d", script, got, want)
		}
	})
}
