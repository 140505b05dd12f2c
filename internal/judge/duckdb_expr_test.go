package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// In a form, {I}, {D}, {T}, {B} and {S} stand for an expression of a type, and
// <<a|b>> for one of the alternatives.
var letters = map[string]batch.Type{"I": batch.Int, "D": batch.Double, "T": batch.Text, "B": batch.Bool, "S": batch.Timestamp}

var allLetters = []string{"I", "I", "D", "D", "T", "B", "S"}

// Literals such as 1.5e0 are DOUBLE in DuckDB too, where 1.5 is a DECIMAL.
var literalForms = map[string]string{
	"I": "<<0|1|2|3|5|(-1)|(-4)|12>>",
	"D": "<<0e0|0.5e0|1e0|2.25e0|(-1.5e0)|10e0>>",
	"T": "<<'a'|'b'|''|'Mote 7'|'é'|'12'|' a '|'it''s'>>",
	"B": "<<TRUE|FALSE>>",
	"S": "TIMESTAMP <<'2024-02-29 12:00:00'|'2024-03-01'|'1969-12-31 23:59:59'|'2024-12-30 00:30:15'>>",
}

// anyTypeForms hold for each type, which {X} stands for.
var anyTypeForms = []string{
	"CASE WHEN {B} THEN {X} <<ELSE {X}||WHEN {B} THEN NULL ELSE {X}>> END",
	"CASE {I} WHEN 1 THEN {X} WHEN {I} THEN {X} END",
	"coalesce({X}, <<|NULL, >>{X})", "nullif({X}, {X})", "if({B}, {X}, {X})", "<<least|greatest>>({X}, {X})",
}

// exactForms give the same bits in any order of evaluation, so they may be compared, grouped and summed.
var exactForms = map[string][]string{
	"I": {
		"({I} <<+|-|*>> {I})", "({I} <<%|//>> {I})", "(- {I})", "abs({I})", "CAST(sign({I}) AS BIGINT)", "length({T})", "strpos({T}, {T})",
		"CAST({D} AS BIGINT)", "{B}::BIGINT", "TRY_CAST({T} AS BIGINT)", "CAST(epoch({S}) AS BIGINT) % 1000",
		"extract(<<year|quarter|month|week|day|dow|isodow|doy|hour|minute|second>> FROM {S})",
	},
	"D": {
		"({D} <<+|-|*>> <<{D}|{I}>>)", "({I} <<+|*>> {D})", "(<<{I}|{D}>> / <<2|4|0>>)", "({D} % <<2|0.75e0>>)", "(- {D})",
		"<<abs|floor|ceil|round|trunc>>({D})", "CAST({I} AS DOUBLE)", "coalesce({I}, {D})", "CASE WHEN {B} THEN {I} ELSE {D} END",
	},
	"T": {
		"({T} || <<{T}|{I}>>)", "concat({T}, <<{T}|{I}|{B}>>)", "concat_ws('-', {T}, {T})", "<<upper|lower|trim|ltrim|rtrim|reverse>>({T})",
		"substr({T}, {I})", "substr({T}, abs({I}), abs({I}))", "<<left|right>>({T}, {I})", "replace({T}, {T}, {T})", "<<lpad|rpad>>({T}, <<1|5>>, '.:')",
		"split_part({T}, <<' '|'a'>>, <<1|2|-1>>)", "CAST(<<{I}|{B}>> AS TEXT)", "strftime({S}, <<'%Y-%m-%d'|'%H:%M:%S'|'%a %b %j'>>)",
		"regexp_replace({T}, '[a-e]', '_')", "regexp_extract({T}, '[0-9]+')",
	},
	"B": {
		"({I} <<=|!=|<|<=|>=|<> >> <<{I}|{D}>>)", "({D} <<=|<|>=>> {D})", "({T} <<=|<|>=|!=>> {T})", "({S} <<<|=|>=>> {S})", "({B} = {B})",
		"({B} <<AND|OR>> {B})", "({B} <<AND|OR>> {B})", "(NOT {B})", "(<<{I}|{D}|{T}|{S}>> IS <<|NOT >>NULL)", "({B} IS <<|NOT >><<TRUE|FALSE>>)",
		"({I} IS <<|NOT >>DISTINCT FROM {I})", "({T} IS DISTINCT FROM {T})", "({I} <<|NOT >>BETWEEN {I} AND {I})",
		"({I} <<|NOT >>IN (1, {I}<<|, NULL>>))", "({T} <<|NOT >>IN ('a', 'b', {T}))", "({T} <<LIKE|NOT LIKE|ILIKE>> <<'a%'|'%e%'|'_'|'m_te%'|{T}>>)",
		"<<starts_with|ends_with|contains>>({T}, {T})", "regexp_matches({T}, '^[a-z]+$')", "CAST({I} AS BOOLEAN)",
	},
	"S": {
		"({S} <<+|->> INTERVAL <<90 MINUTE|1 DAY|1 MONTH|'36 hours'>>)", "CAST(date_trunc(<<'minute'|'hour'|'day'|'week'|'month'|'year'>>, {S}) AS TIMESTAMP)",
		"time_bucket(INTERVAL <<15 MINUTE|6 HOUR|1 DAY>>, {S})", "make_timestamp(2024, <<2|12>>, 28, 23, 59, 30)",
	},
}

// roundedForms are DOUBLE, and stand only in the outermost select list.
var roundedForms = []string{
	"<<{I}|{D}>> / <<{I}|{D}>>", "sqrt(abs({D}))", "<<ln|log10|log2>>(abs({D}) + 1)", "exp({D} % 5)", "pow({D}, 2)", "round({D} / 7, <<1|2>>)",
	"<<sin|cos|atan|degrees|radians>>({D})", "epoch({S})", "epoch({S} - {S})", "TRY_CAST({T} AS DOUBLE)",
}

var exactAggregates = map[string][]string{
	"I": {"count(*)", "count(<<|DISTINCT >><<{I}|{T}|{D}|{B}>>)", "sum(<<|DISTINCT >>{I})", "<<min|max>>({I})"},
	"D": {"sum(<<|DISTINCT >>{D})", "<<min|max|median>>({D})"},
	"T": {"<<min|max>>({T})"},
	"B": {"<<min|max>>({B})"},
	"S": {"<<min|max>>({S})"},
}

var roundedAggregates = []string{
	"<<avg|stddev|variance|stddev_pop|var_pop|median>>(<<{I}|{D}>>)", "avg(DISTINCT {I})", "quantile({D}, <<0.1|0.5|0.75>>)", "<<corr|regr_slope>>({D}, {I})",
}

var (
	alternatives = regexp.MustCompile(`<<(.*?)>>`)
	placeholder  = regexp.MustCompile(`\{[IDTBS]\}`)
)

// A term is a column or an expression of plain SQL.
type term struct{ sql, letter string }

// A writer makes up plain SQL that means the same to MoteQL and to DuckDB.
type writer struct {
	dice
	aliases int
}

func (w *writer) choose(form string) string {
	return alternatives.ReplaceAllStringFunc(form, func(s string) string { return pick(w.dice, strings.Split(s[2:len(s)-2], "|")...) })
}

func (w *writer) expand(form string, visible []term, depth int) string {
	return placeholder.ReplaceAllStringFunc(w.choose(form), func(s string) string { return w.expr(s[1:2], visible, depth) })
}

func (w *writer) expr(letter string, visible []term, depth int) string {
	columns := keep(visible, func(c term) bool { return c.letter == letter })
	switch {
	case depth > 0 && w.chance(15):
		return w.expand(strings.ReplaceAll(pick(w.dice, anyTypeForms...), "{X}", "{"+letter+"}"), visible, depth-1)
	case depth > 0 && (letter == "B" || w.chance(70)):
		return "(" + w.expand(pick(w.dice, exactForms[letter]...), visible, depth-1) + ")"
	case len(columns) > 0 && w.chance(80):
		return pick(w.dice, columns...).sql
	case w.chance(7):
		return fmt.Sprintf("CAST(NULL AS %s)", typeName(letter))
	}
	return w.literal(letter)
}

func (w *writer) literal(letter string) string {
	if letter == "I" {
		// DuckDB's small literals have 32 bits, which their products could overflow.
		return w.choose(literalForms[letter]) + pick(w.dice, "", "", "::BIGINT")
	}
	return w.choose(literalForms[letter])
}

func typeName(letter string) string {
	if letter == "I" {
		return "BIGINT"
	}
	return letters[letter].String()
}

// aggregate returns an exact aggregate, followed by suffix.
func (w *writer) aggregate(letter string, visible []term, suffix string) string {
	sql := w.expand(pick(w.dice, exactAggregates[letter]...)+"<<||| FILTER (WHERE {B})>>", visible, 1) + suffix
	if strings.HasPrefix(sql, "sum") && letter == "I" {
		return "CAST(" + sql + " AS BIGINT)" // from DuckDB's HUGEINT
	}
	return sql
}
