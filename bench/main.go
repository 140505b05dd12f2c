//go:build unix

// Bench runs sensor workloads in MoteQL and DuckDB by turns, as whole processes.
// It checks that their answers agree, and prints time, peak memory and ratios.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

var workloads = []string{"filter", "tumble", "hop", "slide", "asof", "json", "parquet", "sorted", "million", "load", "stored"}

type bench struct {
	moteql, duckdb string // programs
	flink          string // its folder, or ""
	data           string
	wide           bool
	rows, runs     int
	workloads      []string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.moteql, "moteql", "bin/moteql", "the MoteQL `program`")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "the DuckDB `program`")
	flag.StringVar(&b.flink, "flink", "", "the `folder` of a Flink to run too")
	flag.StringVar(&b.data, "data", "bench/data", "the `folder` that keeps generated input, in a subfolder for each number of rows")
	flag.IntVar(&b.rows, "rows", 10_000_000, "readings in the input")
	flag.IntVar(&b.runs, "runs", 5, "runs of each workload in each engine")
	flag.BoolVar(&b.wide, "wide", false, "use the second data set: twenty columns, quotes, integer keys, epoch times and NULLs")
	chosen := flag.String("workloads", strings.Join(workloads, ","), "the `list` of workloads to run")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	b.workloads = strings.Split(*chosen, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, os.Stdout)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) check() (err error) {
	if b.rows < 10 || b.runs < 1 {
		return errors.New("-rows must be at least 10, and -runs at least 1")
	}
	for _, name := range b.workloads {
		if !slices.Contains(workloads, name) {
			return fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(workloads, ", "))
		}
	}
	if b.moteql, err = findProgram(b.moteql); err != nil {
		return err
	}
	b.duckdb, err = findProgram(b.duckdb)
	return err
}

// contest is one workload in both engines.
type contest struct {
	name         string
	ours, theirs trial
}

func (b *bench) contest(name, input, answers string) *contest {
	c := &contest{name,
		b.moteqlTrial(name, input, filepath.Join(answers, name+".moteql.csv")),
		b.duckdbTrial(name, input, filepath.Join(answers, name+".duckdb.csv"))}
	if usesDatabase(name) {
		c.ours.command = slices.Insert(c.ours.command, 1, "--db", ourDatabase(answers))
		c.theirs.command = slices.Insert(c.theirs.command, 1, theirDatabase(answers))
	}
	if name == "load" {
		c.ours.makes, c.theirs.makes = ourDatabase(answers), theirDatabase(answers)
	}
	return c
}

func (b *bench) run(ctx context.Context, out io.Writer) (err error) {
	if err := b.check(); err != nil {
		return err
	}
	answers, err := os.MkdirTemp("", "moteql-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(answers)) }()

	// A child's peak memory starts from that of its parent. So nothing large,
	// such as an answer, is read here until all runs are over.
	contests, err := b.compete(ctx, answers)
	if err != nil {
		return err
	}
	growth, err := b.tumbleGrowth(ctx, contests, answers)
	if err != nil {
		return err
	}
	sizes, err := b.diskUse(answers)
	if err != nil {
		return err
	}
	flink, err := b.competeWithFlink(ctx, contests, answers)
	if err != nil {
		return err
	}
	table, disagreement := tabulate(contests)
	_, err = fmt.Fprintf(out, "%d rows, %d cores, median of %d; ratios are MoteQL over DuckDB\n\n%s\n%s%s%s", b.rows, runtime.NumCPU(), b.runs, table, growth, sizes, flink)
	return errors.Join(err, disagreement)
}

func (b *bench) compete(ctx context.Context, answers string) ([]*contest, error) {
	input, err := b.input(ctx, b.rows)
	if err != nil {
		return nil, err
	}
	var contests []*contest
	for _, name := range b.workloads {
		log.Println("running", name)
		if name == "stored" {
			if err := b.ensureLoaded(ctx, input, answers); err != nil {
				return nil, err
			}
		}
		c := b.contest(name, input, answers)
		if err := alternate(ctx, b.runs, &c.ours, &c.theirs); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		contests = append(contests, c)
	}
	return contests, nil
}

// tumbleGrowth shows whether memory depends on the length of the input.
func (b *bench) tumbleGrowth(ctx context.Context, contests []*contest, answers string) (string, error) {
	at := slices.Index(b.workloads, "tumble")
	if at < 0 {
		return "", nil
	}
	input, err := b.input(ctx, b.rows/10)
	if err != nil {
		return "", err
	}
	tenth := b.moteqlTrial("tumble", input, filepath.Join(answers, "tenth.csv"))
	if err := alternate(ctx, b.runs, &tenth); err != nil {
		return "", err
	}
	return fmt.Sprintf("MoteQL's tumble peaks at %.0f MiB on %d rows, and %.0f MiB on %d.\n",
		median(tenth.mebibytes), b.rows/10, median(contests[at].ours.mebibytes), b.rows), nil
}

func tabulate(contests []*contest) (table string, disagreement error) {
	lines := "workload\tresult rows\tMoteQL s\tDuckDB s\tratio\tMoteQL MiB\tDuckDB MiB\tratio\tanswers\t\n"
	for _, c := range contests {
		verdict := "agree"
		rows, err := compareAnswers(c.ours.answer, c.theirs.answer)
		if err != nil {
			verdict, disagreement = "DIFFER", errors.Join(disagreement, fmt.Errorf("%s: %w", c.name, err))
		}
		ourTime, theirTime := median(c.ours.seconds), median(c.theirs.seconds)
		ourPeak, theirPeak := median(c.ours.mebibytes), median(c.theirs.mebibytes)
		lines += fmt.Sprintf("%s\t%d\t%.2f\t%.2f\t%.2f\t%.0f\t%.0f\t%.2f\t%s\t\n",
			c.name, rows, ourTime, theirTime, ourTime/theirTime, ourPeak, theirPeak, ourPeak/theirPeak, verdict)
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, err := io.WriteString(w, lines)
	err = errors.Join(disagreement, err, w.Flush())
	return aligned.String(), err
}
