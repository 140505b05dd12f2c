package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/draw"
	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/repl/internal/edit"
)

// A shell is the state of an interactive session.
type shell struct {
	*Console
	session *moteql.Session
	// screen is where the user looks: for prompts, row counts, help and charts.
	screen  stream
	history edit.HistoryFile // "" if none is kept
	timing  bool
	nesting int // of \i

	last        *draw.Rows
	lastIsWhole bool
}

var errQuit = errors.New("quit")

// Interact is the interactive shell. It returns at Ctrl-D or \q, or with the
// error of ctx. While it runs, an interrupt signal stops the statement only.
func (c *Console) Interact(ctx context.Context, session *moteql.Session) (err error) {
	in := terminalOf(c.in)
	if in == nil {
		return errors.New("the shell needs a terminal")
	}
	sh := &shell{Console: c, session: session, screen: c.display.messages}
	if !sh.screen.terminal && c.display.results.terminal {
		sh.screen = c.display.results
	}
	// Between statements, too, an interrupt must not end the process.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)

	sh.screen.say(sh.screen.style.Bold("MoteQL") + `  End a statement with ; and type \help for help, or \q to leave.` + "\n")
	editor, err := edit.New(edit.Config{
		In: in, Out: sh.screen, Size: sh.screen.size, Dumb: sh.screen.dumb,
		Prompt: "moteql> ", More: "   ...> ",
		History: sh.loadHistory(),
		Ready:   ready,
		Complete: func(before, after string) (string, []string) {
			return sh.catalog(ctx).complete(before, after)
		},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, editor.Close()) }()
	if err := sh.loop(ctx, editor); err != nil {
		return err
	}
	// Leaving does not wait for more rows from live sources.
	over, end := context.WithCancel(ctx)
	end()
	// As with any other statement of the shell, a failure is no cause for an exit status.
	if err := sh.finish(over, session, sh); err != nil && !errors.Is(err, ErrOutputClosed) {
		sh.Report(err)
	}
	return nil
}

func (sh *shell) loop(ctx context.Context, editor *edit.Editor) error {
	previous := ""
	for {
		entry, err := editor.Read(ctx)
		switch {
		case ctx.Err() != nil || err == io.EOF:
			return ctx.Err()
		case err == edit.ErrCleared:
			continue
		case err != nil:
			return err
		}
		if entry != previous && strings.TrimSpace(entry) != "" {
			sh.remember(entry)
			previous = entry
		}
		statementCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		err = sh.execute(statementCtx, "", entry)
		stop()
		switch {
		case ctx.Err() != nil || err == errQuit:
			return ctx.Err()
		case errors.Is(err, ErrOutputClosed):
			return err
		case err != nil:
			sh.Report(err)
		}
	}
}

// execute runs statements and commands, up to the first that fails.
func (sh *shell) execute(ctx context.Context, file, text string) error {
	for _, p := range split(text) {
		var err error
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case p.command:
			if err = sh.command(ctx, p.text); err != nil && err != errQuit && file != "" && !errors.As(err, new(fileError)) {
				err = fileError{fmt.Errorf("%s:%d: %w", file, p.line+1, err)}
			}
		case p.unfinished:
			err = errors.New("the statement before a backslash command needs its ;")
		default:
			// The newlines keep the statements on their lines.
			script := strings.NewReader(strings.Repeat("\n", p.line) + p.text)
			if err = sh.run(ctx, sh.session, file, script, sh); err != nil {
				err = fileError{err}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A fileError has its place already, and gets no other from the files around it.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// summarise follows a statement that has succeeded.
func (sh *shell) summarise(rows *moteql.Rows, count int64, took time.Duration) {
	counted := humanize.Comma(count) + " " + english.PluralWord(int(min(count, 2)), "row", "")
	var parts []string
	switch {
	case rows.Schema() == nil && count == 0:
		parts = []string{"ok"}
	case rows.Schema() == nil:
		parts = []string{counted + " written"}
	case !isPlain(rows):
		if query, _ := queryOf(rows); query != "" {
			counted += " from " + glyph.Escape(query)
		}
		parts, sh.lastIsWhole = []string{counted}, true
	}
	if sh.timing {
		parts = append(parts, rounded(took).String())
	}
	if len(parts) > 0 {
		sh.screen.say(sh.screen.style.Faint("("+strings.Join(parts, ", ")+")") + "\n")
	}
}

func (sh *shell) loadHistory() []string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			sh.dropHistory(err)
			return nil
		}
		state = filepath.Join(home, ".local", "state")
	}
	sh.history = edit.HistoryFile(filepath.Join(state, "moteql", "history"))
	entries, err := sh.history.Load()
	if err != nil {
		sh.dropHistory(err)
	}
	return entries
}

func (sh *shell) remember(entry string) {
	if sh.history == "" {
		return
	}
	if err := sh.history.Add(entry); err != nil {
		sh.dropHistory(err)
	}
}

func (sh *shell) dropHistory(cause error) {
	sh.history = ""
	sh.display.messages.say(sh.display.warning("history will not be kept: " + cause.Error()))
}
