package algebra

import "github.com/moteql/moteql/internal/batch"

func operators() []builtin {
	const comparable = "ANY ANY > BOOLEAN, INT DOUBLE > BOOLEAN, DOUBLE INT > BOOLEAN"
	comparison := func(name, doc string) builtin {
		return builtin{names: name, forms: comparable, prepare: prepareComparison,
			usage: "a " + name + " b", doc: doc, example: "2 " + name + " 3"}
	}
	return []builtin{
		{names: "+", prepare: prepareSum,
			forms: "INT INT > INT!, DOUBLE DOUBLE > DOUBLE, TIMESTAMP DURATION > TIMESTAMP!, DURATION TIMESTAMP > TIMESTAMP!, DURATION DURATION > DURATION!",
			usage: "a + b", doc: "Adds numbers or durations, or moves a timestamp forward.", example: "TIMESTAMP '2025-01-31 08:00' + 90min"},
		{names: "-", prepare: prepareDifference,
			forms: "INT INT > INT!, DOUBLE DOUBLE > DOUBLE, TIMESTAMP DURATION > TIMESTAMP!, TIMESTAMP TIMESTAMP > DURATION!, DURATION DURATION > DURATION!",
			usage: "a - b", doc: "Subtracts; one timestamp minus another is a duration.", example: "TIMESTAMP '2025-03-01' - TIMESTAMP '2025-02-01'"},
		{names: "*", prepare: prepareProduct,
			forms: "INT INT > INT!, DOUBLE DOUBLE > DOUBLE, DURATION INT > DURATION!, INT DURATION > DURATION!, DURATION DOUBLE > DURATION!, DOUBLE DURATION > DURATION!",
			usage: "a * b", doc: "Multiplies numbers, or a duration by a number.", example: "1.5 * 10min"},
		{names: "/", forms: "DOUBLE DOUBLE > DOUBLE, DURATION INT > DURATION, DURATION DOUBLE > DURATION!, DURATION DURATION > DOUBLE",
			usage: "a / b", doc: "Divides, giving a DOUBLE for two numbers or two durations, and NULL for a divisor of zero.", example: "7 / 2"},
		{names: "div", forms: "INT INT > INT!, DURATION DURATION > INT",
			usage: "a DIV b, a // b", doc: "Divides integers or durations and drops the remainder.", example: "7 DIV 2"},
		{names: "%, mod", forms: "INT INT > INT, DOUBLE DOUBLE > DOUBLE, DURATION DURATION > DURATION",
			usage: "a % b, mod(a, b)", doc: "The remainder, with the sign of a, or NULL if b is zero.", example: "7 % 2"},
		{names: "neg", forms: "INT > INT!, DOUBLE > DOUBLE, DURATION > DURATION", prepare: prepareNegation,
			usage: "-x", doc: "Changes the sign.", example: "-(1 + 2)"},
		{names: "||, strict_concat", forms: "TEXT TEXT > TEXT, BLOB BLOB > BLOB, DOUBLE[] DOUBLE[] > DOUBLE[]", prepare: prepareJoining,
			usage: "a || b", doc: "Joins two blobs, two arrays, or any other values as text; NULL if either is.", example: "'mote ' || 7"},
		comparison("=", "Whether two values are equal."),
		comparison("<>", "Whether two values differ."),
		comparison("<", "Whether a is less than b."),
		comparison("<=", "Whether a is at most b."),
		comparison(">", "Whether a is greater than b."),
		comparison(">=", "Whether a is at least b."),
		{names: "is distinct from", forms: comparable, prepare: prepareComparison,
			usage: "a IS [NOT] DISTINCT FROM b", doc: "Like <>, but NULL equals NULL and differs from all else.", example: "1 IS DISTINCT FROM NULL"},
		{names: "is null", forms: "ANY > BOOLEAN",
			usage: "x IS [NOT] NULL", doc: "Whether a value is missing.", example: "1 / 0 IS NULL"},
		{names: "in", forms: "ANY ANY... > BOOLEAN", prepare: prepareIn,
			usage: "x [NOT] IN (a, b, …)", doc: "Whether x equals one of the values.", example: "2 IN (1, 2, 3)"},
		{names: "and", forms: "BOOLEAN BOOLEAN... > BOOLEAN", finish: asChain(OpAnd),
			usage: "a AND b", doc: "True if both are; b is not computed where a is false.", example: "1 < 2 AND 2 < 3"},
		{names: "or", forms: "BOOLEAN BOOLEAN... > BOOLEAN", finish: asChain(OpOr),
			usage: "a OR b", doc: "True if either is; b is not computed where a is true.", example: "1 > 2 OR 2 < 3"},
		{names: "not", forms: "BOOLEAN > BOOLEAN",
			usage: "NOT a", doc: "Turns true to false and back, and leaves NULL.", example: "NOT 1 > 2"},
		{names: "like", forms: "TEXT TEXT > BOOLEAN",
			usage: "text [NOT] LIKE pattern", doc: "Whether the whole text fits a pattern in which % is any run of characters and _ is one.", example: "'mote-17' LIKE 'mote-%'"},
		{names: "ilike", forms: "TEXT TEXT > BOOLEAN",
			usage: "text [NOT] ILIKE pattern", doc: "LIKE, ignoring letter case.", example: "'Mote-17' ILIKE 'mote-__'"},
		{names: "->, json_extract", forms: "JSON TEXT > JSON, JSON INT > JSON", pattern: checkJSONPath,
			usage: "json -> key", doc: "The JSON at a key, an index from 0, or a path such as '$.a.b[0]'; NULL if there is none.", example: `'{"a": [4, 5]}' -> '$.a[1]'`},
		{names: "->>, json_extract_string", forms: "JSON TEXT > TEXT, JSON INT > TEXT", pattern: checkJSONPath,
			usage: "json ->> key", doc: "Like ->, but gives text, without a string's quotes.", example: `'{"state": "on"}' ->> 'state'`},
		{names: "subscript, list_extract", forms: "DOUBLE[] INT > DOUBLE",
			usage: "array[i]", doc: "An element, counted from 1, or from the end if i is negative; NULL if there is none.", example: "[4, 5, 6][2]"},
		{names: "list_value", forms: "> DOUBLE[], DOUBLE... > DOUBLE[]",
			usage: "[a, b, …]", doc: "An array of numbers.", example: "[1, 2.5, NULL]"},
	}
}

func conditionals() []builtin {
	return []builtin{
		{names: "coalesce, ifnull", forms: "ANY... > ANY", finish: asChain(OpCoalesce),
			usage: "coalesce(a, b, …)", doc: "The first argument that is not NULL; later ones are not computed.", example: "coalesce(NULL, 2, 3)"},
		{names: "nullif", forms: "ANY ANY > ANY", prepare: prepareNullIf,
			usage: "nullif(a, b)", doc: "NULL if a equals b, else a.", example: "nullif(-200, -200)"},
		{names: "if", forms: "BOOLEAN ANY ANY > ANY", prepare: NewCase,
			usage: "if(condition, a, b)", doc: "a where the condition is true, else b.", example: "if(31 > 30, 'hot', 'fine')"},
		{names: "typeof", forms: "ANY > TEXT",
			finish: func(call *Expr, _ string) (*Expr, error) { return textConstant(call.Args[0].Type.String()), nil },
			usage:  "typeof(x)", doc: "The name of a value's type.", example: "typeof(1 / 2)"},
		{names: "greatest", forms: "ANY... > ANY",
			usage: "greatest(a, b, …)", doc: "The largest argument, skipping NULL.", example: "greatest(1, NULL, 3)"},
		{names: "least", forms: "ANY... > ANY",
			usage: "least(a, b, …)", doc: "The smallest argument, skipping NULL.", example: "least(1, NULL, 3)"},
		{names: "months", forms: "INT > DURATION!",
			usage: "months(n), INTERVAL n MONTH", doc: "Calendar months, to add to or take from a timestamp, or for time_bucket.", example: "TIMESTAMP '2025-01-31' + months(1)"},
		{names: "add_months", forms: "TIMESTAMP INT > TIMESTAMP!", zoned: true,
			usage: "add_months(ts, n)", doc: "The same local time n months later, on the month's last day if it is too short.", example: "add_months(TIMESTAMP '2025-01-31', 1)"},
	}
}

func textConstant(s string) *Expr { return Const(batch.BytesOf(batch.Text, s)) }
