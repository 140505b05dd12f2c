package main

import (
	"context"
	"errors"
	"fmt"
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
	flags.Float64Var(&j.hops, "hops", 2, "let local use the nodes within the distance `N` of the base")
	flags.Int64Var(&j.budget, "budget", place.DefaultBudget, "place within so many `STEPS`")
}

func (j *job) takeProblem(args []string) (err error) {
	switch {
	case len(args) != 1 || args[0] == "":
		return errors.New("place needs one file, or - for standard input")
	case j.place.budget < 1 || !(j.place.hops >= 0):
		return errors.New("--budget must be 1 or more, and --hops 0 or more")
	}
	j.place.path = args[0]
	j.place.method, err = place.ParseMethod(j.place.name)
	return err
}

func (j job) solve(std streams) error {
	in, name := std.in, "standard input"
	if j.place.path != "-" {
		f, err := os.Open(j.place.path)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }() // it was only read
		in, name = f, j.place.path
	}
	problem, err := place.Read(in, j.place.hops)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	solution, err := place.Solve(context.Background(), problem, j.place.method, j.place.budget)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	_, err = std.out.Write(solution.JSON(problem))
	return err
}
