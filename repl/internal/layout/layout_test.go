package layout

import (
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw/glyph"
)

func text(s string) batch.Value { return batch.BytesOf(batch.Text, s) }

func integer(n int64) batch.Value { return batch.IntOf(batch.Int, n) }

func batchOf(schema batch.Schema, values ...batch.Value) *batch.Batch {
	b := batch.New(schema.Types())
	for i, v := range values {
		b.Cols[i%len(schema)].AppendValue(v)
	}
	b.N = len(values) / len(schema)
	return b
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func expect(t *testing.T, got *strings.Builder, want string) {
	t.Helper()
	if "\n"+got.String() != want {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

var roomAndCount = batch.Schema{{Name: "room", Type: batch.Text}, {Name: "n", Type: batch.Int}}

func TestTable(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, roomAndCount, time.UTC, 0, Style{})
	check(t, table.Write(batchOf(roomAndCount,
		text("温度計"), integer(7), batch.Value{}, integer(-120), text("NULL"), batch.Value{}, text("a\n\u202e"), integer(0))), table.Close())
	expect(t, &out, `
room      │    n
──────────┼─────
温度計    │    7
NULL      │ -120
"NULL"    │ NULL
a\n\u202e │    0
`)
	if table.Omissions() != "" {
		t.Error(table.Omissions())
	}
}

func TestTableWithoutRows(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, roomAndCount, time.UTC, 80, Style{})
	check(t, table.Flush(), table.Close())
	expect(t, &out, "\nroom │ n\n─────┼──\n")
}

func TestAWiderNumberGetsANewHeader(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, roomAndCount, time.UTC, 24, Style{})
	for _, n := range []int64{1, 2, 123456789, 3, 1234567890123} {
		check(t, table.Write(batchOf(roomAndCount, text("the long north corridor"), integer(n))), table.Flush())
	}
	check(t, table.Close())
	expect(t, &out, `
room                 │ n
─────────────────────┼──
the long north corr… │ 1
the long north corr… │ 2

room         │         n
─────────────┼──────────
the long no… │ 123456789
the long no… │         3

room                 │ …
─────────────────────┼──
the long north corr… │ …
`)
	if got, want := table.Omissions(), "1 of 2 columns left out (n); long text cut at …"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTableFitsEveryWidth(t *testing.T) {
	schema := batch.Schema{
		{Name: "a_long_name_for_a_number", Type: batch.Int}, {Name: "温度", Type: batch.Text}, {Name: "x", Type: batch.Double}, {Name: "", Type: batch.Text},
	}
	for width := 16; width < 140; width++ {
		var out strings.Builder
		table := NewTable(&out, schema, time.UTC, width, Style{})
		check(t, table.Write(batchOf(schema, integer(987654321), text(strings.Repeat("温", 30)), batch.DoubleOf(1.0/3), text("end"))), table.Close())
		for line := range strings.Lines(out.String()) {
			if glyph.Width(strings.TrimSuffix(line, "\n")) > width {
				t.Fatalf("wider than %d:\n%s", width, &out)
			}
		}
		if got := out.String(); !strings.Contains(got, "987654321") || strings.Contains(got, "0.3") != strings.Contains(got, "0.3333333333333333") {
			t.Fatalf("a number is cut:\n%s", got)
		}
		if strings.Contains(out.String(), "…") != (table.Omissions() != "") {
			t.Fatalf("omissions %q for\n%s", table.Omissions(), &out)
		}
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	var out strings.Builder
	schema := batch.Schema{{Name: "a|b", Type: batch.Text}, {Name: "window_n", Type: batch.Int}}
	m, err := NewMarkdown(&out, schema, time.UTC)
	check(t, err, m.Write(batchOf(schema,
		text("one\r\ntwo \\| <b>&amp;"), integer(1), text("*NULL* _x_ `y` [z](u) ~$\x1b"), batch.Value{})), m.Close())
	expect(t, &out, `
| a\|b | window_n |
| --- | ---: |
| one<br>two \\\| &lt;b&gt;&amp;amp; | 1 |
| \*NULL\* \_x\_ \`+"`y\\`"+` \[z\](u) \~\$\\x1b | *NULL* |
`)
}

func TestEscapedWaitsForWholeCharacters(t *testing.T) {
	var out strings.Builder
	w := &Escaped{W: &out}
	for _, c := range []byte("温\x1b\n\u202e\n") {
		_, err := w.Write([]byte{c})
		check(t, err)
	}
	expect(t, &out, "\n温\\x1b\n\\u202e\n")
}

func TestFold(t *testing.T) {
	for code, want := range map[string]string{
		"a   b\nc":                       "  a   b\n  c",
		"SELECT a, f(b, c, d, e) FROM s": "  SELECT a,\n      f(b, c, d, e)\n      FROM s",
		"x '1 2 3 4 5 6 7 8 9 10' y":     "  x\n      '1 2 3 4 5 6 7 8 9 10'\n      y",
	} {
		if got := Fold(code, "  ", 20); got != want {
			t.Errorf("%q folds as\n%s", code, got)
		}
	}
}
