package adapters

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

func jsonLines(rows ...string) string { return strings.Join(rows, "\n") }

func TestJSONLines(t *testing.T) {
	runCases(t, ".jsonl", []fileCase{
		{name: "bare CR", text: "{\"a\":1}\r{\"a\":2}\r", rows: "1:1 2:2"},
		{name: "inference", text: jsonLines(`{"ts":"2026-01-01","id":"12","n":9007199254740993,"x":1}`, "\r", ` { "x" : 1e2 , "ok":true,"w":[1,null],"o":{"a":1}}`+"\r", "{}"),
			inferred: "ts TIMESTAMP, id TEXT, n INT, x DOUBLE, ok BOOLEAN, w DOUBLE[], o JSON",
			rows:     `1:2026-01-01T00:00:00Z|12|9007199254740993|1.0|∅|∅|∅ 3:∅|∅|∅|100.0|true|[1.0, NULL]|{"a":1} 4:∅|∅|∅|∅|∅|∅|∅`},
		{name: "paths", text: jsonLines(`{"ENERGY":{"Total":1.5},"rx":[{"rssi":-3}]}`, `{"energy.total":2,"rx":[]}`, `{"ENERGY":7,"rx":null}`),
			columns: "kwh DOUBLE ENERGY.Total, energy JSON, rssi INT rx.0.rssi", rows: `1:1.5|{"Total":1.5}|-3 2:2.0|∅|∅ 3:∅|7|∅`},
		{name: "escapes", text: `{"\u0061":"\"\\\/\t\u00e9\ud83d\ude00\ud83d"}`, rows: "1:\"\\/\té😀\uFFFD"},
		{name: "letter case", text: jsonLines(`{"T":1,"t":2}`, `{"t":3}`), inferred: "T INT, t_1 INT", rows: "1:1|2 2:∅|3"},
		{name: "the exact case wins", text: jsonLines(`{"t":1,"T":2}`, `{"t":1,"T":2}`, `{"T":3}`), columns: "t INT", rows: "1:1 2:1 3:3"},
		{name: "missing numbers", text: jsonLines(`{"a":NaN}`, `{"a":-Infinity}`, `{"a":"N/A"}`, `{"a":"2.5"}`), inferred: "a DOUBLE", rows: "1:∅ 2:-inf 3:∅ 4:2.5"},
		{name: "a bad row leaves nothing behind", text: jsonLines(`{"a":1,"b":01}`, `{"b":2}`, `[1]`, `{"a":3} x`), columns: "a INT, b INT", options: "on_error=null", rows: "2:∅|2", notes: "1: 3: 4:"},
		{name: "unread values are checked", text: jsonLines(`{"a":1,"z":[1]}`, `{"a":2,"z":[1,]}`), columns: "a INT", rows: "1:1", err: "line 2…not valid JSON"},
		{name: "an array of rows", text: `[{"a":1}]`, rows: "1:1"},
		{name: "an array where lines are insisted on", text: `[{"a":1}]`, options: "format=jsonl", err: "line 1…format = 'json'"},
		{name: "too deep", text: `{"a":` + strings.Repeat("[", 1000), columns: "a JSON", err: "limit of 128"},
		{name: "a rare key", text: `{"a":1}`, columns: "a INT, voltage INT", rows: "1:1|∅"},
		{name: "a misspelt path", text: `{"e":{"total":1}}`, columns: "v INT e.totl", rows: "1:∅", notes: "did you mean total?"},
		{name: "beyond 64 bits", text: `{"a":9223372036854775808}`, columns: "a INT", err: "out of range"},
		{name: "not UTF-8", text: "{\"a\":\"\xff\"}", err: "encoding"},
	})
}

func TestJSONAfterTheSample(t *testing.T) {
	sample := strings.Repeat(`{"k":"`+strings.Repeat("x", 200)+`","w":[1]}`+"\n", 4000)
	o := scanAll(t, define(save(t, "f.jsonl", sample+jsonLines(`{"new":1}`, `{"k":"x","new":2}`)), "", ""))
	if check(t, o.err); len(o.notes) != 1 || !strings.Contains(o.notes[0], `line 4001: the key "new" is not read`) {
		t.Errorf("got the warnings %q", o.notes)
	}
	o = scanAll(t, define(save(t, "f.jsonl", sample+`{"w":["a"]}`), "", ""))
	if found, ok := errors.AsType[*algebra.Contradiction](o.err); !ok || found.Wider != batch.JSON {
		t.Errorf("got %v", o.err)
	}
}

var jsonSeeds = []string{
	`{"a":"x","b":12.5,"c":{"d":"y"}}`, `{"a":"\u00e9\n","b":-0.5e+3,"c":{"d":[1,{"e":null}]}}`, ` {"b" : 1234567.125, "a":false} `, `{"a":0,"b":10,"c":{}}`,
}

func FuzzJSON(f *testing.F) {
	for _, seed := range jsonSeeds {
		f.Add(jsonSeeds[0] + "\n" + seed)
	}
	f.Fuzz(compareJSON)
}

func TestJSONAgreesWithStandardLibrary(t *testing.T) {
	const noise = `{}[]",:.\ 01e-u` + "\t\x01"
	r := rand.New(rand.NewPCG(7, 8))
	var rows []string
	for range 5000 {
		row := jsonSeeds[r.IntN(len(jsonSeeds))]
		at := r.IntN(len(row))
		rows = append(rows, row, row[:at]+noise[r.IntN(len(noise)):][:r.IntN(2)]+row[at+r.IntN(2):])
	}
	compareJSON(t, jsonLines(rows...))
}

func compareJSON(t *testing.T, text string) {
	o := scanAll(t, define(save(t, "f.jsonl", "\n"+text), "x TEXT a, y TEXT b", "on_error=skip|format=jsonl"))
	check(t, o.err)
	got := map[string]string{}
	for _, row := range o.rows {
		line, cells, _ := strings.Cut(row, ":")
		got[line] = cells
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsAny(line, "ABNI") || strings.Contains(line, `\u004`) || strings.Contains(line, "nan") || strings.Contains(line, "inf") {
			continue // other letter cases, NaN and Infinity are read on purpose
		}
		var object map[string]json.RawMessage
		want := ""
		if json.Unmarshal([]byte(line), &object) == nil && object != nil {
			want = showJSON(object["a"]) + "|" + showJSON(object["b"])
		}
		if cells := got[fmt.Sprint(i+2)]; cells != want && strings.Count(line, "[")+strings.Count(line, "{") < 128 {
			t.Errorf("%q gives %q, want %q", line, cells, want)
		}
	}
}

func showJSON(raw json.RawMessage) string {
	text := "∅"
	if raw != nil && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
