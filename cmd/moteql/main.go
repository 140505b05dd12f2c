// Moteql runs continuous queries over sensor data: from scripts, from its
// command line, from standard input, in an interactive shell, or as a server.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/moteql/moteql/internal/draw/glyph"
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

// streams are the process's standard ones, and the console over them.
type streams struct {
	in       io.Reader
	out, err io.Writer
	console  *repl.Console
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	std := streams{in: stdin, out: stdout, err: stderr}
	j, err := parse(args, stdout)
	if err == nil {
		std.console, err = repl.New(stdin, stdout, stderr, j.format)
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "error: %s\nRun moteql --help for the usage.\n", glyph.Escape(err.Error()))
		return wrongUsage
	} else if j.command.run == nil {
		return succeeded
	}
	switch err := j.command.run(j, std); {
	case err == nil:
		return succeeded
	case j.serve.logFormat == "json":
		slog.Error("failed", "error", err)
	default:
		std.console.Report(err)
	}
	return failed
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
