package outgoing

import (
	"strconv"
	"testing"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
)

func TestPayload(t *testing.T) {
	rows := sinktest.Rows(t, "s TEXT, j JSON", "a\nb|[1,\n2]", "NULL|3", "c;d|NULL")
	for _, c := range []struct {
		from, to int
		options  []string
		want     string
	}{
		{1, 2, nil, `{"s":null,"j":3}`},
		{0, 2, nil, `[{"s":"a\nb","j":[1,2]},{"s":null,"j":3}]`},
		{1, 2, []string{"format=JSONL"}, `{"s":null,"j":3}` + "\n"},
		{1, 3, []string{"format=csv"}, ",3\nc;d,\n"},
		{2, 3, []string{"format=csv", "header=true", "delimiter=;"}, "s;j\n\"c;d\";\n"},
	} {
		got, err := Payload(rows, c.from, c.to, sinktest.Options(c.options...))
		sinktest.Must(t, err)
		sinktest.Same(t, string(got), c.want)
	}
	_, err := Payload(rows, 0, 1, sinktest.Options("format=xml"))
	sinktest.Fails(t, err, "xml")
}

func TestFill(t *testing.T) {
	rows := sinktest.Rows(t, "s TEXT, n INT, ts TIMESTAMP", "{n}|NULL|2026-01-02 03:04:05")
	for text, want := range map[string]string{
		"": "", "é{{s}}": "é{s}", "{S}/{n}": `"{n}"/""`, "{{{ts}}}": `{"2026-01-02T03:04:05Z"}`,
	} {
		template, err := Parse(text)
		sinktest.Must(t, err)
		got, err := template.Fill(rows, 0, strconv.Quote)
		sinktest.Must(t, err)
		sinktest.Same(t, got, want)
	}
}

func TestCheck(t *testing.T) {
	columns := sinktest.Rows(t, "device TEXT").Schema
	for _, text := range []string{"{", "}", "{}", "{a{b}", "a}b"} {
		sinktest.Fails(t, Check(sinktest.Options("topic="+text), "topic", nil), "topic must be")
	}
	o := sinktest.Options("topic={devise}")
	sinktest.Must(t, Check(o, "topic", nil))
	sinktest.Fails(t, Check(o, "topic", columns), "{devise}", "device")
}

func TestKeyDiffersWithAnyRow(t *testing.T) {
	sinktest.Same(t, Key([]string{"a"}), "a")
	sinktest.Same(t, Key([]string{"a", "b"}), Key([]string{"a", "b"}))
	if Key([]string{"a", "b", "d"}) == Key([]string{"a", "c", "d"}) {
		t.Error("other rows have the same key")
	}
}

func TestLoopback(t *testing.T) {
	for host, want := range map[string]bool{"LocalHost": true, "127.0.0.2": true, "::1": true, "localhost.example": false, "192.0.2.1": false, "": false} {
		sinktest.Same(t, Loopback(host), want)
	}
}
