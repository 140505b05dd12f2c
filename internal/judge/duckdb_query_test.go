package judge

import (
	"fmt"
	"slices"
	"strings"
)

// A plainQuery is generated SQL. Its columns are named c1, c2 and so on.
type plainQuery struct {
	sql     string
	letters []string
	ordered bool
}

var (
	plainTables  = []string{"readings", "events", "motes"}
	plainColumns = []term{{"ts", "S"}, {"id", "I"}, {"k", "I"}, {"n", "I"}, {"x", "D"}, {"y", "D"}, {"s", "T"}, {"ok", "B"}, {"seen", "S"}}
)

// data creates the tables, the first two of which are of the given kind. Their ids are unique.
func (w *writer) data(kind string) string {
	var script strings.Builder
	for i, name := range plainTables {
		var rows []string
		for id := range []int{24, 12, 6}[i] {
			cells := each([]string{
				fmt.Sprint(w.between(1, 4)), fmt.Sprint(w.between(-5, 12)), fmt.Sprintf("%ve0", float64(w.between(-10, 30))/4), w.literal("D"),
				w.literal("T"), w.literal("B"), w.literal("S"),
			}, func(cell string) string { return pick(w.dice, cell, cell, cell, cell, cell, cell, "NULL") })
			rows = append(rows, fmt.Sprintf("(TIMESTAMP '2024-02-29 23:%02d:00', %d, %s)", w.IntN(30), id, strings.Join(cells, ", ")))
		}
		fmt.Fprintf(&script, "CREATE %s %s (%s);\nINSERT INTO %[2]s VALUES\n  %[4]s;\n", []string{kind, kind, "TABLE"}[i], name,
			commas(plainColumns, func(c term) string { return c.sql + " " + typeName(c.letter) }), strings.Join(rows, ",\n  "))
	}
	return script.String()
}

func (w *writer) alias(columns []term) (string, []term) {
	w.aliases++
	name := fmt.Sprint("t", w.aliases)
	return name, each(columns, func(c term) term { return term{name + "." + c.sql, c.letter} })
}

func (w *writer) table() (string, []term) {
	name, columns := w.alias(plainColumns)
	return pick(w.dice, plainTables...) + " AS " + name, columns
}

func (w *writer) someLetters() []string {
	return each(make([]string, w.between(1, 4)), func(string) string { return pick(w.dice, allLetters...) })
}

func outputs(letters []string) []term {
	var columns []term
	for i, letter := range letters {
		columns = append(columns, term{fmt.Sprint("c", i+1), letter})
	}
	return columns
}

// item returns an item of FROM, and adds to with whatever it needs defined.
func (w *writer) item(depth int, with *[]string) (string, []term) {
	if depth == 0 || w.chance(65) {
		return w.table()
	}
	q := w.query(depth-1, append(w.someLetters(), "I"), false)
	name, columns := w.alias(outputs(q.letters))
	if w.chance(35) {
		*with = append(*with, name+" AS ("+q.sql+")")
		return name, columns
	}
	return "(" + q.sql + ") AS " + name, columns
}

func (w *writer) from(depth int) (with []string, from string, visible []term) {
	from, visible = w.item(depth, &with)
	for range pick(w.dice, 0, 0, 0, 1, 1, 2) {
		item, columns := w.item(depth, &with)
		both := slices.Concat(visible, columns)
		on := w.expr("I", visible, 0) + pick(w.dice, " = ", " = ", " = ", " < ", " IS NOT DISTINCT FROM ") + w.expr("I", columns, pick(w.dice, 0, 0, 1))
		on += w.expand("<<|| AND {B}| OR {B} AND {B}>>", both, 1)
		from, visible = from+w.choose(" <<|LEFT |LEFT |RIGHT >>JOIN ")+item+" ON "+on, both
	}
	return with, from, visible
}

// subquery returns an expression with a subquery, which may refer to the outer columns.
func (w *writer) subquery(letter string, outer []term) string {
	table, inner := w.table()
	where := w.expr("B", inner, 1)
	switch w.IntN(4) {
	case 0:
		where = inner[2].sql + " = " + w.expr("I", outer, 0)
	case 1:
		where += " AND " + inner[2].sql + " = " + w.expr("I", outer, 0)
	case 2:
		where = inner[3].sql + " > " + w.expr("I", outer, 0) + w.choose("<<| AND "+inner[6].sql+" = "+w.expr("T", outer, 0)+">>")
	}
	rest := " FROM " + table + " WHERE " + where + ")"
	switch member := pick(w.dice, "I", "I", "T"); {
	case letter != "B":
		return "(SELECT " + w.aggregate(letter, inner, "") + rest
	case w.chance(50):
		return "(" + w.expr(member, outer, 0) + w.choose(" <<|NOT >>IN (SELECT ") + w.expr(member, inner, 0) + rest + ")"
	}
	return w.choose("(<<|NOT >>EXISTS (SELECT 1") + rest + ")"
}

// over returns a function with OVER on the columns of one table, whose id breaks ties where they matter.
func (w *writer) over(letter string, columns []term) string {
	column := func(i int) string { return columns[i].sql }
	partition := pick(w.dice, "", "PARTITION BY "+column(2)+" ", "PARTITION BY "+column(7)+", "+column(2)+" % 2 ")
	order := partition + "ORDER BY " + pick(w.dice, columns...).sql + w.choose("<<|| DESC| NULLS FIRST| DESC NULLS FIRST>>")
	total := order + ", " + column(1)
	bounds := w.choose(" BETWEEN <<UNBOUNDED PRECEDING|3 PRECEDING|1 PRECEDING|CURRENT ROW>> AND <<CURRENT ROW|CURRENT ROW|2 FOLLOWING|UNBOUNDED FOLLOWING>>")
	rows := total + " ROWS" + pick(w.dice, bounds, bounds, " 2 PRECEDING", " BETWEEN 3 PRECEDING AND 1 PRECEDING", " BETWEEN 1 FOLLOWING AND 2 FOLLOWING")
	x := "{" + letter + "}"
	switch roll := w.IntN(10); {
	case roll < 3 && letter == "I":
		return pick(w.dice, "row_number() OVER ("+total+")", "rank() OVER ("+order+")", "dense_rank() OVER ("+order+")", "ntile(3) OVER ("+total+")")
	case roll < 4:
		return w.expand("<<lag|lead>>("+x+"<<|, 2|, 1, "+x+"| IGNORE NULLS>>)", columns, 0) + " OVER (" + total + ")"
	case roll < 5:
		return w.expand("<<first_value|last_value>>("+x+"<<|| IGNORE NULLS>>)", columns, 1) + " OVER (" + pick(w.dice, total, rows) + ")"
	}
	byNumber := partition + "ORDER BY " + column(w.between(3, 4)) + w.choose("<<| DESC>> RANGE") + bounds
	byTime := partition + "ORDER BY " + column(0) + " RANGE BETWEEN INTERVAL 5 MINUTE PRECEDING AND CURRENT ROW"
	return w.aggregate(letter, columns, " OVER ("+pick(w.dice, partition, order, rows, rows, byNumber, byTime)+")")
}

// block returns one SELECT with columns of the given types. If outermost, its DOUBLEs may be rounded.
func (w *writer) block(depth int, letters []string, outermost bool) string {
	with, from, visible := w.from(depth)
	item := func(letter string) string {
		switch {
		case letter == "D" && outermost && w.chance(50):
			return w.expand(pick(w.dice, roundedForms...), visible, 1)
		case w.chance(8):
			return w.subquery(letter, visible)
		}
		return w.expr(letter, visible, w.between(0, 3))
	}
	distinct, tail := "", ""
	switch roll := w.IntN(10); {
	case roll < 3:
		var keys []term
		for range w.IntN(3) {
			keys = append(keys, pick(w.dice, visible...))
		}
		if len(keys) > 0 {
			tail = " GROUP BY " + commas(keys, func(k term) string { return k.sql })
		}
		tail += pick(w.dice, " HAVING count(*) >= 0", " HAVING count(*) > 0", " HAVING count(*) > 1 OR "+w.aggregate("I", visible, "")+" > 2")
		item = func(letter string) string {
			if letter == "D" && outermost && w.chance(60) {
				return w.expand(pick(w.dice, roundedAggregates...), visible, 1)
			}
			return w.expr(letter, append(slices.Clone(keys), term{w.aggregate(letter, visible, ""), letter}), w.IntN(2))
		}
	case roll < 5:
		with = nil
		from, visible = w.table()
		item = func(letter string) string { return w.over(letter, visible) }
	case roll < 6:
		distinct, outermost = "DISTINCT ", false
	}
	where := pick(w.dice, "", "", "", "", " WHERE "+w.expr("B", visible, 2), " WHERE "+w.subquery("B", visible), " WHERE "+w.expr("B", visible, 1)+" OR "+w.subquery("B", visible))
	sql := "SELECT " + distinct + commas(outputs(letters), func(c term) string { return item(c.letter) + " AS " + c.sql }) + "\nFROM " + from + where + tail
	if len(with) > 0 {
		return "WITH " + strings.Join(with, ", ") + "\n" + sql
	}
	return sql
}

func (w *writer) query(depth int, letters []string, outermost bool) plainQuery {
	q := plainQuery{letters: letters, ordered: w.chance(20)}
	if w.chance(15) {
		q.sql = "(" + w.block(depth, letters, false) + w.choose(")\nUNION <<ALL |ALL |>>(") + w.block(depth, letters, false) + ")"
	} else {
		q.sql = w.block(depth, letters, outermost && !q.ordered)
	}
	if q.ordered {
		q.sql += "\nORDER BY " + commas(outputs(letters), func(c term) string { return c.sql + w.choose("<<|| DESC| NULLS FIRST>>") })
		q.sql += w.choose("<<| LIMIT 5| LIMIT 7 OFFSET 2>>")
	}
	return q
}
