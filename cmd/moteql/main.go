// Moteql runs continuous queries over sensor data: from scripts, from its
// command line, from standard input, in an interactive shell, or as a server.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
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

// grace is how long a signal waits for work that is stuck, as on a full pipe. It allows for
// the server's last requests, and then the ten seconds that the engine may give its sinks.
const grace = 20 * time.Second

func main() {
	// A write to a closed pipe then fails, and the clean-up that follows can run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	registerCharts()
	// The heap is mostly columns without pointers, so collecting early is cheap, and keeps the process near what queries hold.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
	// Work that lasts is worth a few page faults for the room.
	time.AfterFunc(40*time.Millisecond, shedStartUpCode)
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
	} else if job.serve.wanted {
		err = job.runServer(stderr)
	} else if job.cluster.worker {
		err = job.runNode(stderr)
	} else if job.check != "" {
		err = checkDatabase(job.check, stdout)
	} else {
		err = job.run(console, stdin)
	}
	if err != nil && job.serve.logFormat == "json" {
		slog.Error("failed", "error", err)
		return failed
	} else if err != nil {
		console.Report(err)
		return failed
	}
	return succeeded
}

func (j job) run(console *repl.Console, stdin io.Reader) (err error) {
	if err := checkScripts(j.files); err != nil {
		return err
	}
	fromStdin := len(j.files)+len(j.texts) == 0
	if fromStdin && stdin == io.Reader(os.Stdin) {
		adapters.TakeStdin()
	}
	interactive := fromStdin && console.Interactive()
	ctx, stop := untilSignal(interactive)
	defer stop()
	db, err := moteql.Open(j.database())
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
	if interactive {
		return console.Interact(ctx, session)
	}
	if fromStdin {
		err = console.Run(ctx, session, "", stdin)
	} else {
		err = j.runScripts(ctx, console, session)
	}
	// After a signal, too, the last rows of running queries are printed.
	if err == nil || ctx.Err() != nil {
		err = cmp.Or(err, console.Finish(ctx, session))
	}
	return err
}

func (j job) runScripts(ctx context.Context, console *repl.Console, session *moteql.Session) error {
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
	return nil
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

func checkScripts(paths []string) error {
	for _, path := range paths {
		if err := checkScript(path); err != nil {
			return err
		}
	}
	return nil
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
