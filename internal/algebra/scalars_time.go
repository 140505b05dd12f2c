package algebra

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/suggest"
)

// The words that date_trunc, date_diff and date_part take. A call holds one of
// these, whichever spelling was written.
var (
	clockUnits = []string{"day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond"}
	dateUnits  = slices.Concat([]string{"year", "quarter", "month", "week"}, clockUnits, []string{"decade", "century", "millennium"})
	dateFields = slices.Concat(dateUnits, []string{"dow", "isodow", "doy", "isoyear", "yearweek", "timezone", "timezone_hour", "timezone_minute", "epoch"})

	dateSpellings = map[string]string{
		"y": "year", "yr": "year", "mon": "month", "w": "week", "weekofyear": "week", "d": "day", "dayofmonth": "day",
		"h": "hour", "hr": "hour", "m": "minute", "min": "minute", "s": "second", "sec": "second",
		"ms": "millisecond", "msec": "millisecond", "us": "microsecond", "usec": "microsecond", "ns": "nanosecond",
		"centuries": "century", "millennia": "millennium", "dayofweek": "dow", "weekday": "dow", "dayofyear": "doy",
	}
)

func timeScalars() []builtin {
	const now, count = "TIMESTAMP '2025-03-30 14:05:09'", "TIMESTAMP > INT, DURATION > INT"
	field := func(names, doc string) builtin {
		name, _, _ := strings.Cut(names, ", ")
		b := builtin{names: names, forms: "TIMESTAMP > INT", usage: name + "(ts)", doc: doc, example: name + "(" + now + ")"}
		if slices.Contains(clockUnits, name) {
			b.forms = count
		}
		b.finish = func(call *Expr, zone string) (*Expr, error) {
			return callNamed("date_part", zone, textConstant(name), call.Args[0])
		}
		return b
	}
	return []builtin{
		{names: "date_trunc", forms: "TEXT TIMESTAMP > TIMESTAMP!", zoned: true, finish: finishDateUnit,
			usage: "date_trunc(unit, ts)", doc: "The local start of the " + strings.Join(dateUnits, ", ") + " that holds ts.", example: "date_trunc('hour', " + now + ")"},
		{names: "time_bucket", forms: "DURATION TIMESTAMP > TIMESTAMP!", zoned: true, prepare: prepareBucket, finish: finishBucket,
			usage: "time_bucket(width, ts)", doc: "The start of the tumbling window that holds ts; whole days, weeks and months follow the calendar.", example: "time_bucket(15min, " + now + ")"},
		{names: "month_bucket", forms: "INT TIMESTAMP > TIMESTAMP!", zoned: true, finish: finishBucket,
			usage: "month_bucket(n, ts)", doc: "time_bucket with a width of n months.", example: "month_bucket(6, " + now + ")"},
		{names: "date_part, datepart", forms: "TEXT TIMESTAMP > INT, TEXT DURATION > INT", zoned: true, finish: finishDatePart,
			usage: "date_part(field, x), extract(field FROM x)", doc: "One field of a local time or a duration: " + strings.Join(dateFields, ", ") + ".", example: "date_part('dow', " + now + ")"},
		{names: "date_diff, datediff", forms: "TEXT TIMESTAMP TIMESTAMP > INT!", zoned: true, finish: finishDateUnit,
			usage: "date_diff(unit, from, to)", doc: "How many times a new unit begins between two timestamps; weeks are whole runs of seven days.", example: "date_diff('day', TIMESTAMP '2025-03-01 23:00', " + now + ")"},
		field("year", "The local year."),
		field("quarter", "The local quarter, from 1."),
		field("month", "The local month, from 1."),
		field("week, weekofyear", "The ISO week, from 1."),
		field("day, dayofmonth", "The local day of the month, or a duration's whole days."),
		field("hour", "The hour, from 0 to 23."),
		field("minute", "The minute, from 0 to 59."),
		field("second", "The whole second, from 0 to 59."),
		field("millisecond", "Milliseconds since the minute began."),
		field("microsecond", "Microseconds since the minute began."),
		field("nanosecond", "Nanoseconds since the minute began."),
		field("dayofweek, weekday", "The local day of the week, Sunday being 0."),
		field("isodow", "The local day of the week, from Monday as 1 to Sunday as 7."),
		field("dayofyear", "The local day of the year, from 1."),
		field("isoyear", "The year that the ISO week belongs to."),
		{names: "strftime", forms: "TIMESTAMP TEXT > TEXT", zoned: true, prepare: prepareStrftime, pattern: CheckStrftime,
			usage: "strftime(ts, format)", doc: "A local time as text.", example: "strftime(" + now + ", '%d.%m.%Y %H:%M')"},
		{names: "strptime", forms: "TEXT TEXT > TIMESTAMP!", zoned: true, pattern: checkStrptime,
			usage: "strptime(text, format)", doc: "Reads a timestamp by a strftime pattern.", example: "strptime('30.03.2025 14:05', '%d.%m.%Y %H:%M')"},
		{names: "try_strptime", forms: "TEXT TEXT > TIMESTAMP", zoned: true, pattern: checkStrptime,
			usage: "try_strptime(text, format)", doc: "Like strptime, but NULL where the text does not fit.", example: "try_strptime('never', '%d.%m.%Y')"},
		{names: "to_timestamp", forms: "INT > TIMESTAMP!, DOUBLE > TIMESTAMP!, TEXT TEXT > TIMESTAMP!", zoned: true, pattern: checkStrptime,
			usage: "to_timestamp(seconds), to_timestamp(text, format)", doc: "The instant so many seconds after 1970 began, to the microsecond; with a format, strptime.", example: "to_timestamp(1743343509.25)"},
		{names: "make_timestamp", forms: "INT INT INT INT INT DOUBLE > TIMESTAMP!, INT > TIMESTAMP!", zoned: true,
			usage: "make_timestamp(year, month, day, hour, minute, seconds), make_timestamp(microseconds)", doc: "A local time from its fields, or an instant from microseconds since 1970.", example: "make_timestamp(2025, 3, 30, 14, 5, 9.5)"},
		{names: "make_timestamp_ns", forms: "INT > TIMESTAMP!",
			usage: "make_timestamp_ns(nanoseconds)", doc: "An instant from nanoseconds since 1970.", example: "make_timestamp_ns(1743343509000000001)"},
		{names: "epoch", forms: "TIMESTAMP > DOUBLE, DURATION > DOUBLE",
			usage: "epoch(x)", doc: "Seconds since 1970, or in a duration, with their fraction.", example: "epoch(90min)"},
		{names: "epoch_ms", forms: count + ", INT > TIMESTAMP!",
			usage: "epoch_ms(x)", doc: "Whole milliseconds since 1970, or in a duration; of an INT, the timestamp.", example: "epoch_ms(" + now + ")"},
		{names: "epoch_us", forms: count, usage: "epoch_us(x)", doc: "Whole microseconds since 1970, or in a duration.", example: "epoch_us(" + now + ")"},
		{names: "epoch_ns", forms: count, usage: "epoch_ns(x)", doc: "Nanoseconds since 1970, or in a duration.", example: "epoch_ns(" + now + ")"},
	}
}

// withDateWord returns the call with its first argument spelt as one of words.
func withDateWord(call *Expr, what string, words []string) (*Expr, error) {
	arg := call.Args[0]
	if !isTextConstant(arg) {
		return nil, &TypeError{Arg: 0, Message: fmt.Sprintf("the %s of %s must be a constant", what, call.Name), Hint: "write it in quotes, as in 'hour'"}
	}
	written := strings.ToLower(arg.Value.Bytes)
	for _, word := range []string{written, strings.TrimSuffix(written, "s")} {
		if spelt, ok := dateSpellings[word]; ok {
			word = spelt
		}
		if slices.Contains(words, word) {
			call.Args[0] = textConstant(word)
			return call, nil
		}
	}
	return nil, &TypeError{
		Arg:     0,
		Message: fmt.Sprintf("%s is not a %s of a %s", literal.SQL(arg.Value), what, call.Args[1].Type),
		Hint:    suggest.Hint(written, words),
	}
}

func finishDateUnit(call *Expr, _ string) (*Expr, error) {
	return withDateWord(call, "unit", dateUnits)
}

func finishDatePart(call *Expr, zone string) (*Expr, error) {
	fields := dateFields
	if call.Args[1].Type == batch.Duration {
		fields = slices.Concat(clockUnits, []string{"epoch"})
	}
	call, err := withDateWord(call, "field", fields)
	if err == nil && call.Args[0].Value.Bytes == "epoch" {
		return callNamed("epoch", zone, call.Args[1])
	}
	return call, err
}

func prepareBucket(args []*Expr, zone string) (*Expr, error) {
	if !isMonths(args[0]) {
		return nil, nil
	}
	return callNamed("month_bucket", zone, args[0].Args[0], args[1])
}

func finishBucket(call *Expr, _ string) (*Expr, error) {
	if width := call.Args[0]; width.Op == OpConst && width.Value.Valid && width.Value.Int <= 0 {
		return nil, &TypeError{Arg: 0, Message: "the width of a bucket must be positive", Hint: "write one such as 15min"}
	}
	return call, nil
}

// prepareStrftime allows the format to come first, as it does in C.
func prepareStrftime(args []*Expr, zone string) (*Expr, error) {
	if args[0].Type != batch.Text || args[1].Type != batch.Timestamp {
		return nil, nil
	}
	call, err := callNamed("strftime", zone, args[1], args[0])
	if err != nil {
		return nil, blameAmong([]int{1, 0}, err)
	}
	return call, nil
}

// CheckStrftime refuses a format that strftime cannot write.
func CheckStrftime(format string) error {
	for rest := format; ; rest = rest[1:] {
		var found bool
		if _, rest, found = strings.Cut(rest, "%"); !found {
			return nil
		}
		letters, written := "aAbBcdDefFgGhHIjmMnpRsSTuUVwWxXyYzZ%", "%"
		if rest, found = strings.CutPrefix(rest, "-"); found {
			letters, written = "dHIjmMSy", "%-"
		}
		if rest == "" || !strings.Contains(letters, rest[:1]) {
			return &TypeError{
				Arg:     -1,
				Message: fmt.Sprintf("the time format %q has %s%.1s, which means nothing", format, written, rest),
				Hint:    "use %Y %m %d %H %M %S, %f for microseconds, %a and %b for names, %z for the offset, and %% for a percent sign",
			}
		}
	}
}

func checkStrptime(format string) error {
	_, err := literal.NewTimeParser(format, time.UTC)
	return err
}
