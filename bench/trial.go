//go:build unix

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

//go:embed queries
var queries embed.FS

// query returns an embedded file, whose name was checked beforehand.
func query(engine, name string) string {
	text, err := queries.ReadFile("queries/" + engine + "/" + name + ".sql")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// script is a workload with the declarations that it needs.
func (b *bench) script(engine, workload string) string {
	if workload == "stored" { // load has left them in the database
		return query(engine, workload)
	}
	if workload == "slide" { // last() passes over NULL, so where there are any both engines leave them out
		workload = b.shaped(workload)
	}
	return query(engine, b.shaped("setup")) + query(engine, workload)
}

// trial is one workload in one engine, and what each run of it cost.
type trial struct {
	command []string
	input   string // the working directory
	answer  string
	printed bool   // the answer is the standard output
	makes   string // is removed before each run, if set

	seconds, mebibytes []float64
}

func (b *bench) moteqlTrial(workload, input, answer string) trial {
	script := b.script("moteql", workload)
	return trial{command: []string{b.moteql, "--format", "csv", "-c", script}, input: input, answer: answer, printed: true}
}

// duckdbTrial uses COPY, which is much faster than DuckDB's printing.
func (b *bench) duckdbTrial(workload, input, answer string) trial {
	text := strings.TrimRight(b.script("duckdb", workload), ";\n")
	last := strings.LastIndex(text, ";") + 1
	script := fmt.Sprintf("%sCOPY (%s) TO '%s';", text[:last], text[last:], strings.ReplaceAll(answer, "'", "''"))
	return trial{command: b.duckdbCommand(script), input: input, answer: answer}
}

func (b *bench) duckdbCommand(script string) []string {
	return []string{b.duckdb, "-no-init", "-bail", "-c", script}
}

// findProgram returns a path that holds in any working directory.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// alternate runs trials by turns, so that a drift in the machine's speed touches all alike.
func alternate(ctx context.Context, runs int, trials ...*trial) error {
	for range runs {
		for _, t := range trials {
			if err := t.run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) run(ctx context.Context) (err error) {
	if err := os.RemoveAll(t.makes); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, t.command[0], t.command[1:]...)
	cmd.Dir, cmd.Stderr = t.input, os.Stderr
	if t.printed {
		answer, createErr := os.Create(t.answer)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, answer.Close()) }()
		cmd.Stdout = answer
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", t.command[0], err)
	}
	t.seconds = append(t.seconds, time.Since(began).Seconds())
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // counts bytes, where others count KiB
		peak /= 1024
	}
	t.mebibytes = append(t.mebibytes, peak)
	return nil
}

func median(xs []float64) float64 {
	xs = slices.Sorted(slices.Values(xs))
	return (xs[len(xs)/2] + xs[(len(xs)-1)/2]) / 2
}
