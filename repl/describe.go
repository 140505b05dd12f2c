package repl

import (
	"context"
	"errors"
	"strings"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/repl/internal/layout"
)

// describe is \d. Like help it is for the user, so it is a table whatever the
// format, and is not the last result.
func (sh *shell) describe(ctx context.Context, argument string) error {
	name, system := strings.CutPrefix(strings.ToLower(argument), systemPrefix)
	switch {
	case strings.HasPrefix(argument, "'"):
		return sh.list(ctx, "DESCRIBE '"+strings.ReplaceAll(unquote(argument), "'", "''")+"'")
	case system:
		return sh.list(ctx, "DESCRIBE "+systemPrefix+quoteName(unquote(name)))
	case argument != "":
		return sh.list(ctx, "DESCRIBE "+quoteName(unquote(argument)))
	}
	if c := sh.catalog(ctx); len(c.names("streams")) == 0 && *c.failure == nil {
		sh.screen.say(`There are no streams or tables yet; see \help CREATE STREAM.` + "\n")
		return nil
	}
	return sh.list(ctx, "SELECT name, kind, event_time, path FROM system.streams ORDER BY name")
}

// list shows a result on the screen, with blanks for NULL.
func (sh *shell) list(ctx context.Context, query string) (err error) {
	rows, err := sh.session.Query(ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	schema, err := batch.SchemaOf(rows.Schema())
	if err != nil {
		return err
	}
	table := layout.NewTable(sh.screen, schema, sh.session.Location(), sh.screen.limit(), sh.screen.style)
	table.Null = ""
	if err := errors.Join(eachBatch(rows, schema, table.Write), table.Close()); err != nil {
		return err
	}
	if omitted := table.Omissions(); omitted != "" {
		sh.screen.say(sh.screen.style.Faint(omitted) + "\n")
	}
	return nil
}
