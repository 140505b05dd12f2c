package cql

import "strings"

// refusal is a form that users may know from elsewhere, and what to write instead.
type refusal struct {
	keys string // the keywords or symbols that begin it
	hint string
}

const (
	useLeftJoin = "use a LEFT JOIN, then UNION ALL with the rows of the other side that have no partner"
	useKey      = "give the stream a PRIMARY KEY, by which INSERT replaces rows"
	useDriver   = "each statement takes effect by itself; a Go program can begin a transaction through database/sql"
	useLike     = "use LIKE or ILIKE"
	useDiv      = "use the functions bitand, bitor, bitxor, shift_left and shift_right"
	useQuery    = "keep a stream up to date with CREATE QUERY name AS INSERT INTO stream SELECT …"
	useReplace  = "use CREATE OR REPLACE, with all the options that it is to have, its type too"
	useSlide    = "write [RANGE 10 MINUTES SLIDE 1 MINUTE], or without SLIDE for a result at each row"
	useColumns  = "list the columns"
)

// foreignClauses are looked for wherever parsing stops.
var foreignClauses = []refusal{
	{"ASOF", "an as-of join is written a [NOW] JOIN b [PARTITION BY k ROWS 1] ON a.k = b.k"},
	{"FULL JOIN", useLeftJoin},
	{"FULL OUTER JOIN", useLeftJoin},
	{"SEMI JOIN", "use WHERE EXISTS (…)"},
	{"ANTI JOIN", "use WHERE NOT EXISTS (…)"},
	{"EXCEPT", "use SELECT DISTINCT … WHERE NOT EXISTS (…)"},
	{"INTERSECT", "use SELECT DISTINCT … WHERE EXISTS (…)"},
	{"POSITIONAL", "join on row_number() OVER (…)"},
	{"TABLESAMPLE", ""},
	{"USING SAMPLE", ""},
	{"FETCH", "use LIMIT n"},
	{"WITH ROLLUP", "use UNION ALL of one query for each grouping"},
	{"WITH (", "options go in a definition: CREATE STREAM name WITH (path = '…', …)"},
	{"WITH ORDINALITY", ""},
	{"WITHIN GROUP", "use quantile(x, q) or median(x)"},
	{"AT TIME ZONE", "use SET timezone = '…'"},
	{"COLLATE", "compare lower(x) to ignore case"},
	{"ESCAPE", "to find a % or _ itself, use contains or regexp_matches"},
	{"SIMILAR TO", useLike},
	{"REGEXP", useLike},
	{"GLOB", useLike},
	{"EXCLUDE", ""},
	{"ON CONFLICT", useKey},
	{"RETURNING", ""},
	{"FOR UPDATE", ""},
	{"&&", "use AND"},
	{"!", "use NOT"},
	{"&", useDiv},
	{"|", useDiv},
	{"<<", useDiv},
	{">>", useDiv},
	{"~", ""},
}

var foreignStatements = []refusal{
	{"MERGE", useKey},
	{"TRUNCATE", "use DELETE"},
	{"BEGIN", useDriver},
	{"COMMIT", useDriver},
	{"ROLLBACK", useDriver},
	{"CREATE MATERIALIZED", useQuery},
	{"CREATE CONTINUOUS", useQuery},
	{"ALTER NODE", useReplace},
	{"ALTER LINK", useReplace},
	{"CREATE INDEX", ""},
}

var foreignColumnClauses = []refusal{
	{"NOT NULL", ""},
	{"UNIQUE", "the options unique and unique_within drop repeats"},
	{"DEFAULT", "add a computed column, AS (coalesce(x, …))"},
}

var foreignWindows = []refusal{{"HOPPING", useSlide}, {"HOP", useSlide}, {"SLIDING", useSlide}}

var foreignStarClauses = []refusal{{"EXCLUDE", useColumns}, {"REPLACE", useColumns}, {"RENAME", useColumns}}

// refuse fails if one of the forms begins at the i-th token.
func (p *parser) refuse(i int, forms []refusal) bool {
	first := p.token(i).Key
	for _, form := range forms {
		if first == "" || !strings.HasPrefix(form.keys, first) {
			continue
		}
		if keys := strings.Fields(form.keys); p.hasAt(i, keys...) {
			p.fail(p.span(tokenRange{i, i + len(keys) - 1}), "%s is not supported", form.keys).WithHint(form.hint)
			return true
		}
	}
	return false
}
