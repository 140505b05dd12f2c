// Package repl runs statements for a person or a pipe and prints their results.
//
// A [Console] runs scripts with [Console.Run], and is the interactive shell with
// [Console.Interact]. Either way only results go to standard output.
package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/suggest"
)

// ErrOutputClosed ends a run whose results nobody reads any more.
var ErrOutputClosed = errors.New("standard output is closed")

var formats = []string{"table", "csv", "jsonl", "markdown"}

// Console is a process's standard streams, and the format of its results.
type Console struct {
	in      io.Reader
	display *display
	format  string
	printed bool // a result, which the next may need to be set apart from
	// heading is the running query whose CSV header is the last one printed, if any.
	heading string
}

// New returns a console. The format is table, csv, jsonl or markdown; "" means
// table if stdout is a terminal, else csv.
func New(stdin io.Reader, stdout, stderr io.Writer, format string) (*Console, error) {
	c := &Console{in: stdin, display: newDisplay(stdout, stderr)}
	if c.display.results.terminal {
		format = cmp.Or(format, "table")
	}
	return c, c.setFormat(cmp.Or(format, "csv"))
}

func (c *Console) setFormat(name string) error {
	if !slices.Contains(formats, strings.ToLower(name)) {
		return fmt.Errorf("unknown format %q; %s", name, suggest.Hint(name, formats))
	}
	c.format, c.heading = strings.ToLower(name), ""
	return nil
}

// Interactive reports whether standard input is a terminal.
func (c *Console) Interactive() bool { return terminalOf(c.in) != nil }

// Report prints an error on standard error.
func (c *Console) Report(err error) { c.display.fail(err) }

// Run runs each statement of script as it arrives and prints its result. It
// stops at the first error, in which the script is called name.
func (c *Console) Run(ctx context.Context, session *moteql.Session, name string, script io.Reader) error {
	return c.run(ctx, session, name, script, nil)
}

// Finish follows a session's last script. It prints the rows of queries that connectors
// feed until ctx ends, then kills the queries that still run, and prints the rest of their rows.
func (c *Console) Finish(ctx context.Context, session *moteql.Session) error {
	return c.finish(ctx, session, nil)
}

func (c *Console) finish(ctx context.Context, session *moteql.Session, sh *shell) error {
	return c.printAll(session.Finish(moteql.WithWarnings(ctx, c.display.warnLater)), session, sh)
}

func (c *Console) run(ctx context.Context, session *moteql.Session, name string, script io.Reader, sh *shell) error {
	return c.printAll(session.Run(moteql.WithWarnings(ctx, c.display.warnLater), name, &arrivals{ctx, script, c.display}), session, sh)
}

// printAll tells the shell, if there is one, of each result.
func (c *Console) printAll(results iter.Seq2[*moteql.Rows, error], session *moteql.Session, sh *shell) error {
	d := c.display
	defer d.watch(session.Progress)()
	for rows, err := range results {
		if err != nil {
			return err
		}
		count := rows.RowsAffected()
		if rows.Schema() != nil {
			count, err = c.print(rows, session.Location(), sh)
		}
		err = cmp.Or(err, rows.Close())
		d.noteLater(rows.Notes())
		took := d.endStatement()
		if err != nil {
			return err
		}
		if sh != nil {
			sh.summarise(rows, count, took)
		}
		d.startStatement()
	}
	return nil
}

// arrivals reads a script that may be slow to come. The wait is no statement's
// time, and it ends with the context.
type arrivals struct {
	ctx     context.Context
	script  io.Reader
	display *display
}

func (a *arrivals) Read(p []byte) (int, error) {
	a.display.endStatement()
	defer a.display.startStatement()
	// A signal after the last statement must not make it look as if the script was cut short.
	if atHand(a.script) {
		return a.script.Read(p)
	}
	type arrival struct {
		text []byte
		err  error
	}
	done := make(chan arrival, 1)
	go func(text []byte) {
		n, err := a.script.Read(text)
		done <- arrival{text[:n], err}
	}(make([]byte, len(p)))
	select {
	case got := <-done:
		return copy(p, got.text), got.err
	case <-a.ctx.Done():
		return 0, a.ctx.Err()
	}
}

// atHand reports whether reading a script never waits.
func atHand(script io.Reader) bool {
	if f, ok := script.(*os.File); ok {
		info, err := f.Stat()
		return err == nil && info.Mode().IsRegular()
	}
	_, ok := script.(*strings.Reader)
	return ok
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(10 * time.Microsecond)
	}
	return d.Round(time.Millisecond)
}
