package judge

import (
	"fmt"
	"slices"
	"strings"
)

// A selection is one SELECT block.
type selection struct {
	distinct bool
	star     bool // items are all the columns of the only source, written as *
	items    []*expr
	from     []source
	where    *expr
	keys     []*expr
	fill     *fill
	having   *expr
	consults *input // the table that a subquery of where reads
}

func (s *selection) String() string { return s.print(s.list()) }

func (s *selection) list() string {
	list := "*"
	if !s.star {
		var items []string
		for i, c := range s.columns() {
			items = append(items, s.items[i].sql+" AS "+c.name)
		}
		list = strings.Join(items, ", ")
	}
	if s.distinct {
		return "DISTINCT " + list
	}
	return list
}

func (s *selection) with() string {
	named := keep(s.from, func(src source) bool { return src.naming == inWith })
	if len(named) == 0 {
		return ""
	}
	return "WITH " + commas(named, func(src source) string { return src.alias + " AS (" + src.query.String() + ")" }) + "\n"
}

func (s *selection) print(list string) string {
	sql := s.with() + "SELECT " + list + "\nFROM " + s.from[0].String()
	for _, src := range s.from[1:] {
		switch {
		case src.on == nil:
			sql += " CROSS JOIN " + src.String()
		case src.left:
			sql += " LEFT JOIN " + src.String() + " ON " + src.on.sql
		default:
			sql += " JOIN " + src.String() + " ON " + src.on.sql
		}
	}
	if s.where != nil {
		sql += " WHERE " + s.where.sql
	}
	if len(s.keys) > 0 {
		sql += " GROUP BY " + commas(s.keys, (*expr).String)
	}
	if s.fill != nil {
		sql += " " + s.fill.String()
	}
	if s.having != nil {
		sql += " HAVING " + s.having.sql
	}
	return sql
}

func (src source) String() string {
	name, alias, window := src.query.String(), " AS "+src.alias, ""
	if _, stored := src.query.(*input); !stored {
		name = "(" + name + ")"
	}
	if src.naming != inline {
		name, alias = src.alias, ""
	}
	if src.window != nil {
		window = " " + src.window.String()
	}
	if src.left {
		return name + alias + window
	}
	return name + window + alias
}

func (s *selection) sources() []source {
	var all []source
	if s.consults != nil {
		all = append(all, source{query: s.consults})
	}
	for _, src := range s.from {
		all = append(append(all, src.query.sources()...), src)
	}
	return all
}

func (s *selection) columns() []column {
	var columns []column
	for i, item := range s.items {
		c := column{fmt.Sprint("c", i+1), item.traits}
		if s.star {
			c.name = s.from[0].query.columns()[i].name
		}
		if s.windowed() || s.grouped() || len(s.from) > 1 {
			c.rising, c.eventTime = false, false
		}
		columns = append(columns, c)
	}
	return columns
}

func (s *selection) calls() []*call {
	var calls []*call
	for _, e := range append(slices.Clone(s.items), s.having) {
		if e != nil {
			calls = append(calls, e.calls...)
		}
	}
	return calls
}

func (s *selection) grouped() bool {
	return len(s.keys) > 0 || slices.ContainsFunc(s.calls(), func(c *call) bool { return c.over == nil })
}

func (s *selection) hasWindow(matches func(*window) bool) bool {
	return slices.ContainsFunc(s.from, func(src source) bool { return src.window != nil && matches(src.window) })
}

func (s *selection) windowed() bool { return s.hasWindow(func(*window) bool { return true }) }

// looseInput reports whether the order of FROM's rows within an instant is open.
func (s *selection) looseInput() bool { return len(s.from) > 1 || s.from[0].query.shape().loose }

func (s *selection) shape() shape {
	if !s.windowed() {
		if s.grouped() {
			return shape{}
		}
		return shape{timed: s.from[0].query.shape().timed, loose: s.looseInput()}
	}
	// Sessions that end together are separate firings.
	sessions := s.hasWindow(func(w *window) bool { return w.kind == session && len(w.partition)+len(s.keys) > 0 })
	return shape{timed: true, loose: s.distinct || sessions || !s.grouped() && s.looseInput()}
}

func (s *selection) run() []tuple {
	sc := setScene(s.from, s.keys, s.windowed())
	firings := sc.firings(s.grouped())
	for i := range firings {
		firings[i].history = sc.everything(0)
	}
	var out []tuple
	if s.fill == nil {
		for _, f := range firings {
			out = append(out, s.answer(f, !s.windowed())...)
		}
		return out
	}
	groups := slices.Concat(each(firings, func(f firing) []outcome { return s.groups(f, false) })...)
	for _, window := range groupBy(s.fill.apply(s, sc.leader().window, groups), func(o outcome) []value { return []value{o.end} }) {
		out = append(out, s.project(window)...)
	}
	return out
}

// An outcome is a row or a group, ready for HAVING and the select list.
type outcome struct {
	scope
	time int64
}

// answer returns what a firing reports. With evenEmpty, an aggregate without
// GROUP BY has its row though the firing has none.
func (s *selection) answer(f firing, evenEmpty bool) []tuple {
	if s.grouped() {
		return s.project(s.groups(f, evenEmpty))
	}
	rows := keep(f.rows, func(r tuple) bool { return r.fresh && s.where.passes(r) })
	outcomes := each(rows, func(r tuple) outcome {
		if f.end.Valid {
			r.time = f.time
		}
		return outcome{scope{r.values, f.start, f.end, map[*call]value{}}, r.time}
	})
	for _, c := range s.calls() {
		for i, v := range c.analyse(rows) {
			outcomes[i].results[c] = v
		}
	}
	return s.project(outcomes)
}

func (s *selection) groups(f firing, evenEmpty bool) []outcome {
	groups := keep(groupBy(keep(f.rows, s.where.passes), keyOf(s.keys)), func(rows []tuple) bool {
		return slices.ContainsFunc(rows, func(r tuple) bool { return r.fresh })
	})
	if len(groups) == 0 && len(s.keys) == 0 && evenEmpty {
		groups = [][]tuple{nil}
	}
	return each(groups, func(rows []tuple) outcome {
		o := outcome{scope{nil, f.start, f.end, map[*call]value{}}, f.time}
		if len(rows) > 0 {
			o.row = rows[0].values
		}
		for _, c := range s.calls() {
			if c.looksBack() {
				o.results[c] = c.sense(s.sameGroup(f.history, o.row), f.start, f.end)
			} else {
				o.results[c] = c.aggregate(rows, s.looseInput())
			}
		}
		return o
	})
}

func (s *selection) sameGroup(rows []tuple, member []value) []tuple {
	key := keyOf(s.keys)
	return keep(rows, func(r tuple) bool {
		return s.where.passes(r) && compareAll(key(r), key(tuple{values: member})) == 0
	})
}

func (s *selection) project(outcomes []outcome) []tuple {
	var rows []tuple
	for _, o := range outcomes {
		if s.having.holds(o.scope) {
			rows = append(rows, tuple{time: o.time, values: each(s.items, func(e *expr) value { return e.eval(o.scope) })})
		}
	}
	if s.distinct {
		return firstOfEach(rows, func(r tuple) []value { return r.values })
	}
	return rows
}
