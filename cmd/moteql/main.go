// Moteql runs continuous queries over sensor data: from scripts, from its
// command line, from standard input, or in an interactive shell.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/adapters"
	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/repl"
)

// The exit statuses.
const (
	succeeded  = 0
	failed     = 1
	wrongUsage = 2
)

// grace is how long a signal waits for work that is stuck, as on a full pipe.
const grace = 5 * time.Second

func main() {
	// A write to a closed pipe then fails, and the clean-up that follows can run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	registerCharts()
	// The heap is mostly columns without pointers, so collecting early is cheap, and keeps the process near what queries hold.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	job, err := parseFlags(args, stdout)
	var console *repl.Console
	if err == nil {
		console, err = repl.New(stdin, stdout, stderr, job.format)
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "error: %s\nRun moteql --help for the usage.\n", glyph.Escape(err.Error()))
		return wrongUsage
	}
	if job.done {
		return succeeded
	}
	if job.place.path != "" {
		err = job.place.run(context.Background(), stdin, stdout)
	} else if job.check != "" {
		err = checkDatabase(job.check, stdout)
	} else {
		err = job.run(console, stdin)
	}
	if err != nil {
		console.Report(err)
		return failed
	}
	return succeeded
}

func (j job) run(console *repl.Console, stdin io.Reader) (err error) {
	for _, path := range j.files {
		if err := checkScript(path); err != nil {
			return err
		}
	}
	fromStdin := len(j.files)+len(j.texts) == 0
	if fromStdin && stdin == io.Reader(os.Stdin) {
		adapters.TakeStdin()
	}
	interactive := fromStdin && console.Interactive()
	ctx, stop := untilSignal(interactive)
	defer stop()
	db, err := moteql.Open(j.db)
	if err != nil {
		return err
	}
	defer func() {
		if errors.Is(err, repl.ErrOutputClosed) { // the reader has all that it wants
			err = nil
		}
		err = errors.Join(err, db.Close())
	}()
	session := db.NewSession()

	switch {
	case interactive:
		return console.Interact(ctx, session)
	case fromStdin:
		if err := console.Run(ctx, session, "", stdin); err != nil {
			return err
		}
	}
	for _, text := range j.texts {
		if err := console.Run(ctx, session, "", strings.NewReader(text)); err != nil {
			return err
		}
	}
	for _, path := range j.files {
		if err := runScript(ctx, console, session, path); err != nil {
			return err
		}
	}
	return console.Finish(ctx, session)
}

func checkDatabase(dir string, stdout io.Writer) error {
	ctx, stop := untilSignal(false)
	defer stop()
	lines, err := engine.Check(ctx, dir)
	if err == nil {
		lines = append(lines, "ok")
	}
	for _, line := range lines {
		if _, fault := fmt.Fprintln(stdout, glyph.Escape(line)); fault != nil {
			return errors.Join(err, fault)
		}
	}
	return err
}

// checkScript does not open what is not a plain file: that would use up a named pipe.
func checkScript(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = syscall.EISDIR
	case info.Mode().IsRegular():
		var f *os.File
		if f, err = os.Open(path); err == nil {
			return f.Close()
		}
	default:
		return nil
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot read the script %s: %w", path, err)
}

func runScript(ctx context.Context, console *repl.Console, session *moteql.Session, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(console.Run(ctx, session, path, f), f.Close())
}

// untilSignal returns a context that ends when the process is asked to. The
// shell has its own use for interrupts. A second signal ends the process at once.
func untilSignal(interactive bool) (ctx context.Context, stop func()) {
	signals := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	if !interactive {
		signals = append(signals, os.Interrupt)
	}
	ctx, restore := signal.NotifyContext(context.Background(), signals...)
	detach := context.AfterFunc(ctx, func() {
		restore()
		time.AfterFunc(grace, func() { os.Exit(failed) })
	})
	return ctx, func() {
		detach()
		restore()
	}
}
