package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/moteql/moteql/internal/place"
)

// A placeJob is `moteql place`, which solves a bare placement problem.
type placeJob struct {
	path   string
	name   string // of the method
	method place.Method
	hops   float64
	budget int64
}

func (j *placeJob) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&j.name, "method", "best", "place by `METHOD`: best, exact, local, cut or forward")
	flags.Float64Var(&j.hops, "hops", 2, "place by local within the distance `N` of the base")
	flags.Int64Var(&j.budget, "budget", place.DefaultBudget, "place within so many `STEPS`")
}

func (j *placeJob) take(args []string) (err error) {
	switch {
	case len(args) != 1 || args[0] == "":
		return errors.New("place needs one file, or - for standard input")
	case j.budget < 1 || !(j.hops >= 0):
		return errors.New("--budget must be 1 or more, and --hops 0 or more")
	}
	j.path = args[0]
	j.method, err = place.ParseMethod(j.name)
	return err
}

func (j *placeJob) run(ctx context.Context, in io.Reader, stdout io.Writer) (err error) {
	name := "standard input"
	if j.path != "-" {
		f, err := os.Open(j.path)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }() // it was only read
		in, name = f, j.path
	}
	problem, err := place.Read(in, j.hops)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	solution, err := place.Solve(ctx, problem, j.method, j.budget)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	_, err = stdout.Write(solution.JSON(problem))
	return err
}
