package token

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/moteql/moteql/sql/internal/syntax"
)

func TestScan(t *testing.T) {
	kinds := []string{"end", "word", "quoted", "string", "blob", "number", "quantity", "parameter", "variable", "symbol"}
	for text, want := range map[string]string{
		"a.b->>'c''d'::x":              "word:a symbol:. word:b symbol:->> string:c'd symbol::: word:x",
		`"a""b" x'0A' ax'b' ? $1 @v`:   `quoted:a"b blob:0A word:ax string:b parameter:? parameter:$1 variable:@v`,
		"1e3 1e 1.5h 1_0 .5 0xF 1e-":   "number:1e3 quantity:1e quantity:1.5h number:1_0 number:.5 number:0xF quantity:1e symbol:-",
		"a--b\rc/*/ ' /**/ */d--":      "word:a word:c word:d",
		`'\' '--' '/*' a<=-1`:          `string:\ string:-- string:/* word:a symbol:<= symbol:- number:1`,
		"\uFEFF温度\u00a0CO₂ 5µs/**/*/2": "word:温度 word:CO₂ quantity:5µs symbol:* symbol:/ number:2",
	} {
		tokens, err := Scan(text)
		if err != nil {
			t.Fatal(text, err)
		}
		var got []string
		for _, token := range tokens[:len(tokens)-1] {
			got = append(got, kinds[token.Kind]+":"+token.Value(text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPartners(t *testing.T) {
	tokens, err := Scan("(a[1], ')')")
	if err != nil || tokens[0].Partner != 7 || tokens[2].Partner != 4 {
		t.Errorf("got %v, %v", tokens, err)
	}
}

func TestScanMistakes(t *testing.T) {
	for _, c := range [][2]string{
		{"a 'b''", "2: this quote is never closed"},
		{`a ""`, "2: a name cannot be empty"},
		{"a /* /* */", "2: this comment is never closed"},
		{"(a]", "2: expected ) to close"},
		{"a)", "1: this ) closes nothing"},
		{"a [(b)", "2: this [ is never closed"},
		{"a ‘b’", "2: unexpected character '‘'"},
		{"a \x00", `2: unexpected character '\x00'`},
		{"a \xff", "2: the byte 0xFF is not UTF-8"},
		{"a '\xff'", "2: the quoted text is not UTF-8"},
		{strings.Repeat("(", 1000), "200: brackets are nested deeper"},
		{strings.Repeat(" ", MaxBytes+1), "0: the statement is longer"},
		{strings.Repeat(",", MaxTokens+1), "4000000: the statement has more"},
	} {
		var mistake *syntax.Error
		if _, err := Scan(c[0]); !errors.As(err, &mistake) || !strings.HasPrefix(fmt.Sprint(mistake.Span.From, ": ", err), c[1]) {
			t.Errorf("%.20q: got %+v, want %s", c[0], mistake, c[1])
		}
	}
}
