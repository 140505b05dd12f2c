package sql

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/moteql/moteql/sql/internal/syntax"
)

func TestErrorText(t *testing.T) {
	long := strings.Repeat("é", 500)
	for _, c := range []struct {
		st       Statement
		at, want string
	}{
		{Statement{Text: "SELECT bad", File: "f.sql", Line: 3, Column: 5}, "bad", "f.sql:3:12: no\n  SELECT bad\n         ^^^"},
		{Statement{Text: "a\r\n\tb bad\r\nc", Line: 3, Column: 5}, "bad\r\nc", "line 4, column 4: no\n      b bad\n        ^^^"},
		{Statement{Text: "'温度é' 湿度"}, "湿度", "line 1, column 7: no\n  '温度é' 湿度\n          ^^^^"},
		{Statement{Text: "'\x1b[2J\u202e\xff' bad"}, "bad", "line 1, column 10: no\n  '\\x1b[2J\\u202e\\xff' bad\n                      ^^^"},
		{Statement{Text: "a +"}, "", "line 1, column 4: no\n  a +\n     ^"},
		{Statement{Text: long + "bad" + long}, "bad", "line 1, column 501: no\n  …" + long[:140] + "bad" + long[:94] + "…\n  " + strings.Repeat(" ", 71) + "^^^"},
	} {
		from := strings.LastIndex(c.st.Text, c.at)
		if got := c.st.locate(syntax.Errorf(syntax.Span{From: from, To: from + len(c.at)}, "no")).Error(); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestLocate(t *testing.T) {
	st := Statement{Text: "a"}
	if st.locate(nil) != nil || st.locate(io.EOF) != io.EOF {
		t.Error("an error without a place was changed")
	}
	var e *Error
	err := st.locate(fmt.Errorf("binding: %w", syntax.Errorf(syntax.Span{From: 9, To: 12}, "no \a").WithHint("try\nthis")))
	if !errors.As(err, &e) || e.Error() != "line 1, column 2: no \\a\n  a\n   ^\nhint: try\\nthis" {
		t.Errorf("got %q", err)
	}
}
