package repl

import (
	"cmp"
	"io"
	"time"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/adapters"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/draw"
	"github.com/moteql/moteql/repl/internal/layout"
)

func isPlain(rows *moteql.Rows) bool {
	plain, _ := rows.Schema().Metadata().GetValue("moteql.plain")
	return plain == "true"
}

// queryOf returns the running query that gave the rows, or "", and whether it has given some before.
func queryOf(rows *moteql.Rows) (name string, continues bool) {
	notes := rows.Schema().Metadata()
	name, _ = notes.GetValue("moteql.query")
	earlier, _ := notes.GetValue("moteql.continues")
	return name, earlier == "true"
}

// print shows a result as it comes, and returns its number of rows.
func (c *Console) print(rows *moteql.Rows, zone *time.Location, sh *shell) (count int64, err error) {
	schema, err := batch.SchemaOf(rows.Schema())
	if err != nil {
		return 0, err
	}
	keep := func(*batch.Batch) {}
	if sh != nil && !isPlain(rows) {
		keep = sh.keepResult(schema, zone)
	}
	d := c.display
	if err := d.open(func(out io.Writer) (adapters.Writer, error) {
		// In these formats, results that touch would read as one.
		if c.printed && sh == nil && (c.format == "table" || c.format == "markdown") {
			if _, err := io.WriteString(out, "\n"); err != nil {
				return nil, err
			}
		}
		var options map[string][]string
		query, continues := queryOf(rows)
		if c.format == "csv" && continues && query == c.heading {
			options = map[string][]string{"header": {"false"}}
		}
		c.printed, c.heading = true, query
		return c.newWriter(out, schema, zone, isPlain(rows), options)
	}); err != nil {
		return 0, err
	}
	err = eachBatch(rows, schema, func(b *batch.Batch) error {
		count += int64(b.N)
		keep(b)
		return d.write(b)
	})
	return count, cmp.Or(err, d.close())
}

func (c *Console) newWriter(out io.Writer, schema batch.Schema, zone *time.Location, plain bool, options map[string][]string) (adapters.Writer, error) {
	results := c.display.results
	if c.format == "table" && !plain {
		return layout.NewTable(out, schema, zone, results.limit(), results.style), nil
	}
	if results.terminal {
		out = &layout.Escaped{W: out}
	}
	switch {
	case c.format == "markdown" && plain:
		return layout.Lines{W: &layout.Escaped{W: out}, Indent: "    "}, nil
	case c.format == "markdown":
		return layout.NewMarkdown(out, schema, zone)
	case c.format != "jsonl" && plain:
		return layout.Lines{W: out}, nil
	}
	return adapters.NewWriter(out, c.format, schema, zone, options)
}

// eachBatch passes the rows to use, in a batch that is good until it returns.
func eachBatch(rows *moteql.Rows, schema batch.Schema, use func(*batch.Batch) error) error {
	b := batch.New(schema.Types())
	for rows.Next() {
		record := rows.RecordBatch()
		b.Reset()
		b.N = int(record.NumRows())
		for i, v := range b.Cols {
			if err := v.AppendArray(record.Column(i)); err != nil {
				return err
			}
		}
		if err := use(b); err != nil {
			return err
		}
	}
	return rows.Err()
}

// keepResult makes a new result the one that \chart draws.
func (sh *shell) keepResult(schema batch.Schema, zone *time.Location) func(*batch.Batch) {
	sh.last, sh.lastIsWhole = draw.NewRows(schema, zone), false
	drawable := draw.Choice{}.Check(schema) == nil
	return func(b *batch.Batch) {
		drawable = drawable && sh.last.Add(b) == nil
	}
}
