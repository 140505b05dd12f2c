package algebra

import (
	"fmt"
	"regexp"
	"strings"
)

// MaxTextBytes limits the result of a function that can make much of little.
const MaxTextBytes = 16 << 20

func textScalars() []builtin {
	const trims, test = "TEXT > TEXT, TEXT TEXT > TEXT", "TEXT TEXT > BOOLEAN"
	limit := fmt.Sprintf("; the result is at most %d MiB.", MaxTextBytes>>20)
	return []builtin{
		{names: "length, len, char_length, array_length", forms: "TEXT > INT, DOUBLE[] > INT",
			usage: "length(x)", doc: "The number of characters in a text, or of elements in an array.", example: "length('21 °C')"},
		{names: "lower", forms: "TEXT > TEXT", usage: "lower(text)", doc: "In lower case.", example: "lower('Mote')"},
		{names: "upper", forms: "TEXT > TEXT", usage: "upper(text)", doc: "In upper case.", example: "upper('Mote')"},
		{names: "trim", forms: trims, usage: "trim(text [, characters])", doc: "Without spaces, or the given characters, at either end.", example: "trim('  on ')"},
		{names: "ltrim", forms: trims, usage: "ltrim(text [, characters])", doc: "Like trim, at the start only.", example: "ltrim('007', '0')"},
		{names: "rtrim", forms: trims, usage: "rtrim(text [, characters])", doc: "Like trim, at the end only.", example: "rtrim('21.5 C', ' C')"},
		{names: "substr, substring", forms: "TEXT INT > TEXT, TEXT INT INT > TEXT",
			usage: "substr(text, start [, count])", doc: "The characters from start, which counts from 1, or from the end if negative.", example: "substr('mote-17', 6)"},
		{names: "left", forms: "TEXT INT > TEXT", usage: "left(text, n)", doc: "The first n characters, or all but the last -n.", example: "left('mote-17', 4)"},
		{names: "right", forms: "TEXT INT > TEXT", usage: "right(text, n)", doc: "The last n characters, or all but the first -n.", example: "right('mote-17', 2)"},
		{names: "replace", forms: "TEXT TEXT TEXT > TEXT!",
			usage: "replace(text, old, new)", doc: "Puts new for each old" + limit, example: "replace('21,5', ',', '.')"},
		{names: "concat", forms: "TEXT... > TEXT", prepare: prepareAsText,
			usage: "concat(a, b, …)", doc: "Joins values of any type as text, skipping NULL.", example: "concat('mote ', 7, NULL)"},
		{names: "concat_ws", forms: "TEXT TEXT... > TEXT", prepare: prepareAsText,
			usage: "concat_ws(separator, a, b, …)", doc: "Like concat, with a separator between the values.", example: "concat_ws('/', 'lab', NULL, 7)"},
		{names: "contains", forms: test, usage: "contains(text, part)", doc: "Whether part occurs in text.", example: "contains('overheat', 'heat')"},
		{names: "starts_with", forms: test, usage: "starts_with(text, part)", doc: "Whether text begins with part.", example: "starts_with('tele/plug', 'tele/')"},
		{names: "ends_with", forms: test, usage: "ends_with(text, part)", doc: "Whether text ends with part.", example: "ends_with('log.csv', '.csv')"},
		{names: "strpos, instr", forms: "TEXT TEXT > INT",
			usage: "strpos(text, part)", doc: "Where part first occurs, counted from 1, or 0.", example: "strpos('mote-17', '-')"},
		{names: "split_part", forms: "TEXT TEXT INT > TEXT",
			usage: "split_part(text, separator, n)", doc: "The n-th field, counted from 1, or from the end if negative; '' if there is none.", example: "split_part('tele/plug/SENSOR', '/', 2)"},
		{names: "lpad", forms: "TEXT INT TEXT > TEXT!",
			usage: "lpad(text, n, padding)", doc: "Pads on the left, or cuts, to n characters" + limit, example: "lpad('7', 3, '0')"},
		{names: "rpad", forms: "TEXT INT TEXT > TEXT!",
			usage: "rpad(text, n, padding)", doc: "Pads on the right, or cuts, to n characters" + limit, example: "rpad('7', 3, '.')"},
		{names: "repeat", forms: "TEXT INT > TEXT!", usage: "repeat(text, n)", doc: "n copies" + limit, example: "repeat('#', 5)"},
		{names: "reverse", forms: "TEXT > TEXT", usage: "reverse(text)", doc: "The characters in the opposite order.", example: "reverse('mote')"},
		{names: "regexp_matches", forms: test + ", TEXT TEXT TEXT > BOOLEAN", pattern: checkRegexp, finish: regexpOptions(2, "cis"),
			usage: "regexp_matches(text, pattern [, options])", doc: "Whether an RE2 pattern matches anywhere; option i ignores case, and s lets . match a line break.", example: `regexp_matches('mote-17', '\d+$')`},
		{names: "regexp_extract", forms: "TEXT TEXT > TEXT, TEXT TEXT INT > TEXT, TEXT TEXT INT TEXT > TEXT", pattern: checkRegexp, finish: regexpOptions(3, "cis"),
			usage: "regexp_extract(text, pattern [, group [, options]])", doc: "The first match, or one of its groups; '' if there is none.", example: `regexp_extract('T=21.5C', 'T=([\d.]+)', 1)`},
		{names: "regexp_replace", forms: "TEXT TEXT TEXT > TEXT!, TEXT TEXT TEXT TEXT > TEXT!", pattern: checkRegexp, finish: regexpOptions(3, "cisg"),
			usage: "regexp_replace(text, pattern, new [, options])", doc: `Replaces the first match, or with option g all, by new, in which \1 is the first group` + limit, example: `regexp_replace('a1b22', '\d+', '#', 'g')`},
	}
}

// Regexp compiles the pattern of a regexp function under its options.
func Regexp(pattern, options string) (*regexp.Regexp, error) {
	flags := ""
	if strings.LastIndexByte(options, 'i') > strings.LastIndexByte(options, 'c') {
		flags = "(?i)"
	}
	if strings.Contains(options, "s") {
		flags += "(?s)"
	}
	compiled, err := regexp.Compile(flags + pattern)
	if err != nil {
		return nil, &TypeError{Arg: -1, Message: err.Error(), Hint: `patterns are RE2, with no look-around or back-references; write \ before a literal ( [ * + or ?`}
	}
	return compiled, nil
}

func checkRegexp(pattern string) error {
	_, err := Regexp(pattern, "")
	return err
}

// regexpOptions checks the options that a call may have at a place.
func regexpOptions(at int, letters string) func(*Expr, string) (*Expr, error) {
	return func(call *Expr, _ string) (*Expr, error) {
		if at < len(call.Args) && (!isTextConstant(call.Args[at]) || strings.Trim(call.Args[at].Value.Bytes, letters) != "") {
			return nil, &TypeError{
				Arg:     at,
				Message: fmt.Sprintf("the options of %s must be a constant made of the letters %s", call.Name, strings.Join(strings.Split(letters, ""), ", ")),
				Hint:    "i ignores case, c heeds it, s lets . match a line break, and g makes regexp_replace replace every match",
			}
		}
		return call, nil
	}
}
