package eval

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// answers has the value of each expression for the fixture's rows, or one for all.
var answers = [][2]string{
	{`i + j`, "9|-5|0|NULL|NULL"},
	{`i * j - 1`, "13|-15|-1|NULL|NULL"},
	{`i / j`, "3.5|-3.5|NULL|NULL|NULL"},
	{`div(i, j)`, "3|-3|NULL|NULL|NULL"},
	{`i % j`, "1|-1|NULL|NULL|NULL"},
	{`x % 2`, "0.5|-1.5|0.0|1.0|NULL"},
	{`-i + x`, "-4.5|3.5|0.0|NULL|NULL"},
	{`big % -1`, "0|0|0|NULL|0"},
	{`1e308*10 - 1e308*10`, "NULL"},
	{`i + NULL`, "NULL"},
	{`i + "1.5"`, "8.5|-5.5|1.5|NULL|3.5"},

	{`i > j`, "true|false|false|NULL|NULL"},
	{`2 >= i`, "false|true|true|NULL|true"},
	{`i != j`, "true|true|false|NULL|NULL"},
	{`x <= 0`, "false|true|true|false|NULL"},
	{`x < i`, "true|false|false|NULL|NULL"},
	{`i == NULL`, "NULL"},
	{`big > 9007199254740992.0`, "true|false|true|NULL|false"},
	{`big == DOUBLE(big)`, "false|true|false|NULL|true"},
	{`9007199254740992.0 == 9007199254740993`, "false"},
	{`s < "2"`, "true|false|true|NULL|true"},
	{`s == ""`, "false|false|true|NULL|false"},
	{`ts >= "2025-03-30 12:00"`, "true|true|false|false|NULL"},
	{`TEXT(ts) == ts`, "true|true|true|true|NULL"},
	{`is_distinct_from(i, j)`, "true|true|false|true|true"},
	{`is_distinct_from(x, NULL)`, "true|true|true|true|false"},
	{`is_null(s)`, "false|false|false|true|false"},
	{`in(i, 7, 0, 5)`, "true|false|true|NULL|false"},
	{`in(i, 7, NULL)`, "true|NULL|NULL|NULL|NULL"},
	{`in(i, j, 7.0, 2.5)`, "true|false|true|NULL|NULL"},
	{`in(x, 7, -0.0)`, "false|false|true|true|NULL"},
	{`!in(s, "12", "")`, "false|true|false|NULL|true"},

	{`p && q`, "NULL|false|false|NULL|true"},
	{`p || q`, "true|NULL|NULL|true|true"},
	{`!p`, "false|true|NULL|NULL|false"},
	{`i > -9 && x > 0 && (p || q)`, "true|false|false|NULL|NULL"},
	{`length(s) == 2 && INT(s) > 0`, "true|false|false|NULL|false"},
	{`length(s) != 2 || INT(s) > 0`, "true|true|true|NULL|false"},
	{`When(p, INT(s))`, "12|NULL|NULL|NULL|-3"},
	{`When(i > 5, "high", i >= 0, s, "low")`, "high|low||low|-3"},
	{`If(q, i, x)`, "2.5|-3.5|0.0|NULL|2.0"},
	{`coalesce(j, INT(s))`, "2|2|0|1|-3"},
	{`coalesce(When(p, s), When(q, "q"), "none")`, "12|none|none|q|-3"},
	{`nullif(i, 7.0)`, "NULL|-7|0|NULL|2"},
	{`greatest(i, j, NULL)`, "7|2|0|1|2"},
	{`least(s, "a")`, "12|a||a|-3"},
	{`typeof(i / j)`, "DOUBLE"},

	{`INT(x)`, "2|-4|0|7|NULL"},
	{`try_INT(s)`, "12|NULL|NULL|NULL|-3"},
	{`try_INT(x * 1e19)`, "NULL|NULL|0|NULL|NULL"},
	{`INT("2.5") + INT(" 1e3 ")`, "1003"},
	{`BOOLEAN(i)`, "true|true|false|NULL|true"},
	{`DOUBLE(p)`, "1.0|0.0|NULL|NULL|1.0"},
	{`DURATION(TEXT(d)) == d`, "true|true|true|NULL|true"},
	{`TIMESTAMP(JSON(ts)) == ts`, "true|true|true|true|NULL"},
	{`JSON(wave)`, "[3.0,-4.0]|[]|[1.0,null,3.0]|NULL|[1.0,0.0,-1.0,0.0]"},
	{`try_ARRAY(doc)`, "NULL|[1.5, NULL]|NULL|NULL|NULL"},

	{`round(x)`, "3.0|-4.0|0.0|7.0|NULL"},
	{`round(21.456, 1)`, "21.5"},
	{`round(i * 250, -2)`, "1800|-1800|0|NULL|500"},
	{`floor(x) + ceil(x) + trunc(x)`, "7.0|-10.0|0.0|21.0|NULL"},
	{`abs(i) * sign(x)`, "7|-7|0|NULL|NULL"},
	{`sqrt(i + 2)`, "3.0|NULL|1.4142135623730951|NULL|2.0"},
	{`ln(-1)`, "NULL"},
	{`log(1000) + log(2, 8) + log2(1024) + pow(2, 3) + cbrt(27)`, "27.0"},
	{`degrees(atan2(1, -1))`, "135.0"},
	{`round(distance_m(0, 0, 90, 0) / pi() * 2, 1)`, "6371008.8"},
	{`round(distance_m(0, 179.5, 0, -179.5))`, "111195.0"},
	{`distance_m(91, 0, 0, 0)`, "NULL"},
	{`bitand(i, 6) + bit_count(j)`, "7|1|0|NULL|NULL"},
	{`bit_field(0xB4, 4, 4) + shift_left(1, 8) + shift_right(-8, 1)`, "263"},
	{`bit_test(i, 63)`, "false|true|false|NULL|false"},

	{`length(s)`, "2|5|0|NULL|2"},
	{`upper(s) | i`, "127|HÉLLO-7|0|NULL|-32"},
	{`concat(s, NULL, j)`, "122|héllo2|0|1|-3"},
	{`concat_ws("/", i, s, j)`, "7/12/2|-7/héllo/2|0//0|1|2/-3"},
	{`substr(s, 2, 2)`, "2|él||NULL|3"},
	{`substr("hello", -7, 4) | substr("hello", 3, -2) | substr("hello", 0, 2)`, "heheh"},
	{`left(s, -1) | right(s, 1) == s`, "true|true|true|NULL|true"},
	{`trim(" a ") | ltrim("007", "0") | rtrim("1 C", " C")`, "a71"},
	{`replace(s, "l", "LL")`, "12|héLLLLo||NULL|-3"},
	{`strpos(s, "l")`, "0|3|0|NULL|0"},
	{`split_part("a,b,c", ",", i)`, "|||NULL|b"},
	{`split_part("a,b,c", ",", -1) | split_part("xyz", "", -3)`, "cx"},
	{`lpad(s, 3, "xy")`, "x12|hél|xyx|NULL|x-3"},
	{`rpad("a", 4, "éy") | repeat("-", j)`, "aéyé--|aéyé--|aéyé|aéyé-|NULL"},
	{`reverse(s)`, "21|olléh||NULL|3-"},
	{`like(s, "h_l%o")`, "false|true|false|NULL|false"},
	{`like("12", s)`, "true|false|false|NULL|false"},
	{`ilike(s, "%É_%")`, "false|true|false|NULL|false"},
	{`like("aba", "ab%ba")`, "false"},
	{`regexp_matches(s, "^H", "i")`, "false|true|false|NULL|false"},
	{`regexp_extract(s, "(\\d)$", 1)`, "2|||NULL|3"},
	{`regexp_replace("aaa", "(a)", "$1\\1", "g") | regexp_replace("aa", "a", "b")`, "$1a$1a$1aba"},

	{`ts - DURATION("24h")`, "2025-03-29T11:00:00+01:00|2025-10-25T03:30:00+02:00|1969-12-30T23:59:59.5+01:00|2024-01-30T08:15:30.25+01:00|NULL"},
	{`ts + months(1)`, "2025-04-30T12:00:00+02:00|2025-11-26T02:30:00+01:00|1970-01-31T23:59:59.5+01:00|2024-02-29T08:15:30.25+01:00|NULL"},
	{`"2025-03-31" - 2*months(1) - -months(1)`, "2025-02-28T00:00:00+01:00"},
	{`epoch(ts - date_trunc("day", ts))`, "39600.0|12600.0|86399.5|29730.25|NULL"},
	{`epoch(d * 1.5 + d / 2)`, "10800.0|-2.0|0.0|NULL|360000.0"},
	{`d / DURATION("1h")`, "1.5|-0.0002777777777777778|0.0|NULL|50.0"},
	{`date_trunc("HOURS", ts)`, "2025-03-30T12:00:00+02:00|2025-10-26T02:00:00+01:00|1969-12-31T23:00:00+01:00|2024-01-31T08:00:00+01:00|NULL"},
	{`time_bucket("1d", ts) == date_trunc("day", ts) && time_bucket("7d", ts) == date_trunc("week", ts)`, "true|true|true|true|NULL"},
	{`time_bucket(months(3), ts)`, "2025-01-01T00:00:00+01:00|2025-10-01T00:00:00+02:00|1969-10-01T00:00:00+01:00|2024-01-01T00:00:00+01:00|NULL"},
	{`hour(time_bucket("6h", ts))`, "7|1|18|6|NULL"},
	{`year(date_trunc("century", ts))`, "2000|2000|1900|2000|NULL"},
	{`date_part("yearweek", ts)`, "202513|202543|197001|202405|NULL"},
	{`concat_ws(" ", dayofweek(ts), dayofyear(ts), millisecond(ts), date_part("timezone_hour", ts))`, "0 89 0 2|0 299 0 1|3 365 59500 1|3 31 30250 1|"},
	{`concat(day(d), hour(d), minute(d), second(d))`, "01300|000-1|0000||2200"},
	{`date_diff("hour", "2025-03-30 00:59", "2025-03-30 04:00")`, "3"},
	{`date_diff("month", ts, "2025-04-01")`, "1|-6|664|15|NULL"},
	{`strftime(ts, "%d.%m. %H:%M %z")`, "30.03. 12:00 +02|26.10. 02:30 +01|31.12. 23:59 +01|31.01. 08:15 +01|NULL"},
	{`to_timestamp("30.03.2025 14:05", "%d.%m.%Y %H:%M") == make_timestamp(2025, 3, 30, 14, 5, 0)`, "true"},
	{`try_strptime(s, "%d")`, "1900-01-12T00:00:00+01:00|NULL|NULL|NULL|NULL"},
	{`to_timestamp(epoch(ts)) == ts && epoch_ms(epoch_ms(ts)) == ts`, "true|true|true|true|NULL"},
	{`epoch_ns(to_timestamp(1700000000.1))`, "1700000000100000000"},

	{`at(doc, "a")`, `{"b":[1,9007199254740993]}|NULL|"x\"y"|NULL|null`},
	{`text_at(doc, "a")`, `{"b":[1,9007199254740993]}|NULL|x"y|NULL|NULL`},
	{`INT(at(doc, "$.a.b[-1]"))`, "9007199254740993|NULL|NULL|NULL|NULL"},
	{`text_at(doc, 0)`, "NULL|1.5|NULL|NULL|NULL"},
	{"text_at(`{\"a.b\":1,\"*\":2}`, \"a.b\") | text_at(`{\"a.b\":1,\"*\":2}`, \"*\")", "12"},
	{`json_array_length(doc)`, "0|2|0|NULL|0"},
	{`json_valid(s)`, "true|false|false|NULL|true"},
	{`hex(from_base64("AQL/")) | to_base64(from_hex("102ff")) | hex(255)`, "0102FFAQL/FF"},
	{`read_int16_be(from_hex("FFFE0102"), j)`, "258|258|-2|-511|NULL"},
	{`read_uint24_le(from_hex("FFFE0102"), j)`, "NULL|NULL|130815|131582|NULL"},
	{`read_float32_le(from_hex("00004840"), 0) + read_float64_be(from_hex("4048000000000000"), 0)`, "51.125"},
	{`read_float32_be(from_hex("7FC00000"), 0)`, "NULL"},

	{`list_value(i, x)`, "[7.0, 2.5]|[-7.0, -3.5]|[0.0, 0.0]|[NULL, 7.0]|[2.0, NULL]"},
	{`wave[2]`, "-4.0|NULL|NULL|NULL|0.0"},
	{`wave[-1] + len(wave)`, "-2.0|NULL|6.0|NULL|4.0"},
	{`list_value(list_sum(wave), list_avg(wave), list_min(wave), list_max(wave))`, "[-1.0, -0.5, -4.0, 3.0]|[NULL, NULL, NULL, NULL]|[4.0, 2.0, 1.0, 3.0]|[NULL, NULL, NULL, NULL]|[0.0, 0.0, -1.0, 1.0]"},
	{`round(pow(rms(wave), 2), 9)`, "12.5|NULL|5.0|NULL|0.5"},
	{`spectrum(wave)`, "[0.5, 3.5]|[]|NULL|NULL|[0.0, 1.0, 0.0]"},
}

func TestValues(t *testing.T) {
	for _, answer := range answers {
		e, p := mustCompile(t, answer[0])
		want := strings.Split(answer[1], "|")
		if len(want) == 1 {
			want = slices.Repeat(want, fixtureRows)
		}
		random := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{1, 0, 300, 9, 1, 1, 64, 3, 1000, 17} {
			for _, selective := range []bool{false, true} {
				b, origins := shuffled(random, n, selective)
				if !checkEval(t, answer[0], p, b, origins, want) {
					break
				}
				if e.Type == batch.Bool {
					checkSelect(t, answer[0], p, b, origins, want)
				}
			}
		}
	}
}

// shuffled draws n of the fixture's rows.
func shuffled(random *rand.Rand, n int, selective bool) (b *batch.Batch, origins []int32) {
	source := fixtureBatch()
	b = batch.New(source.Types())
	if selective {
		b.Sel = []int32{}
	}
	for row := range int32(n) {
		origins = append(origins, random.Int32N(fixtureRows))
		if selective && random.IntN(3) > 0 {
			b.Sel = append(b.Sel, row)
		}
	}
	b.AppendRows(source, origins)
	return b, origins
}

func counted(b *batch.Batch) (rows []int32) {
	for row := range int32(b.N) {
		if _, found := slices.BinarySearch(b.Sel, row); found || b.Sel == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func checkEval(t *testing.T, text string, p *Program, b *batch.Batch, origins []int32, want []string) bool {
	v, err := p.Eval(b)
	if err != nil || v.Len() != b.Len() {
		t.Errorf("%s: not one value for each of %d rows: %v", text, b.Len(), err)
		return false
	}
	zone := must(literal.Zone(berlin))
	for k, row := range counted(b) {
		if got := textAt(v, k, zone); got != want[origins[row]] {
			t.Errorf("%s of row %d, in a batch of %d, is %s, not %s", text, origins[row], b.N, got, want[origins[row]])
			return false
		}
	}
	return true
}

func checkSelect(t *testing.T, text string, p *Program, b *batch.Batch, origins []int32, want []string) {
	passing := slices.DeleteFunc(counted(b), func(row int32) bool { return want[origins[row]] != "true" })
	if got, err := p.Select(b); err != nil || got == nil || !slices.Equal(got, passing) {
		t.Errorf("%s selects %d of %d rows, not %d: %v", text, len(got), b.Len(), len(passing), err)
	}
}
