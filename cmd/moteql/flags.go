package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/moteql/moteql/internal/client"
	"github.com/moteql/moteql/internal/suggest"
)

const usage = `MoteQL runs window queries over sensor data.

Usage:
  moteql [flags]               the shell on a terminal; else runs standard input
  moteql [flags] run FILE...   runs the files in order, in one session
  moteql [flags] -c TEXT       runs the text
  moteql serve [FILE...]       runs -c and the files, then answers over HTTP
  moteql node [flags]          works for a server that has a cluster
  moteql check DIR             reads all of a database, and lists what is damaged
  moteql place FILE.json       solves a bare placement problem

Flags:
%s
Example:
  moteql -c "SELECT window_end, mote, avg(temp) AS temp
             FROM 'motes.csv' [TUMBLING 1 HOUR] GROUP BY mote"

The exit status is 0, or 1 if a statement failed, or 2 for wrong usage.
In the shell, \help explains statements, functions and options.
`

// A job is what the command line asks for.
type job struct {
	db, format                 string
	connect, tokenFile, caFile string
	texts, files               []string
	check                      string // a database
	place                      placeJob
	serve                      serveJob
	cluster                    clusterJob
	done                       bool // it asked for help, and has had it
}

func parseFlags(args []string, stdout io.Writer) (j job, err error) {
	flags := pflag.NewFlagSet("moteql", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringArrayVarP(&j.texts, "command", "c", nil, "run the statements in `TEXT`; may be repeated")
	flags.StringVar(&j.db, "db", "", "keep the database in `DIR`; without it nothing is kept")
	flags.StringVar(&j.format, "format", "", "print as `FORMAT`: table, csv, jsonl or markdown\n(default: table on a terminal, else csv)")
	flags.StringVar(&j.connect, "connect", "", "run the statements on the moteql serve at `URL`")
	flags.StringVar(&j.tokenFile, "token-file", "", "read the server's token from `FILE`, in place of MOTEQL_TOKEN")
	flags.StringVar(&j.caFile, "tls-ca", "", "trust the certificates in `FILE` for --connect, --nats or --join")
	j.serve.addFlags(flags)
	j.cluster.addFlags(flags)
	j.place.addFlags(flags)
	flags.BoolVarP(&j.done, "help", "h", false, "show this help")
	if err := flags.Parse(args); err != nil {
		return j, withHint(err, flags)
	}
	if j.done || flags.Arg(0) == "help" {
		_, err := fmt.Fprintf(stdout, usage, flags.FlagUsages())
		return job{done: true}, err
	}
	if err := j.checkFlags(flags); err != nil {
		return j, err
	}
	for _, name := range []string{"method", "hops", "budget"} {
		if flags.Changed(name) && flags.Arg(0) != "place" {
			return j, fmt.Errorf("--%s goes only with place; statements take SET placement = …", name)
		}
	}
	switch word := flags.Arg(0); {
	case flags.NArg() == 0:
		return j, nil
	case word == "serve":
		j.serve.wanted, j.files = true, flags.Args()[1:]
		return j, cmp.Or(j.serve.check(), j.cluster.check())
	case word == "node" && flags.NArg()+len(j.texts) > 1:
		return j, errors.New("node takes only flags; statements go to the base")
	case word == "node":
		j.cluster.worker = true
		return j, cmp.Or(j.serve.check(), j.cluster.check())
	case len(j.texts) > 0 && word == "run":
		return j, errors.New("give either -c or run, not both")
	case len(j.texts) > 0:
		return j, fmt.Errorf("unexpected %q after the text of -c; put the whole text in quotes", word)
	case word == "place":
		err = j.place.take(flags.Args()[1:])
		return j, err
	case word == "check" && (flags.NArg() != 2 || flags.Arg(1) == ""):
		return j, errors.New("check needs one directory")
	case word == "check":
		j.check = flags.Arg(1)
		return j, nil
	case word != "run":
		return j, fmt.Errorf("unknown command %q; %s", word, commandHint(word))
	case flags.NArg() == 1:
		return j, errors.New("run needs at least one file")
	}
	j.files = flags.Args()[1:]
	return j, nil
}

// checkFlags refuses flags that are empty, or do not go with the command or each other.
func (j job) checkFlags(flags *pflag.FlagSet) error {
	command := flags.Arg(0)
	for _, name := range slices.Concat([]string{"db", "format", "connect", "token-file", "tls-ca"}, serveFlags, baseFlags, nodeFlags) {
		switch f := flags.Lookup(name); {
		case !f.Changed:
		case f.Value.String() == "":
			return fmt.Errorf("--%s needs a value", name)
		case command == "node" && goesWithNode(name):
		case slices.Contains(nodeFlags, name):
			return fmt.Errorf("--%s goes only with node", name)
		case command != "serve" && slices.Contains(slices.Concat(serveFlags, baseFlags), name):
			return fmt.Errorf("--%s goes only with serve", name)
		case command == "place" || command == "check" || command == "node" || command == "serve" && (name == "format" || name == "connect"):
			return fmt.Errorf("--%s does not go with %s", name, command)
		}
	}
	switch {
	case j.connect != "" && j.db != "":
		return errors.New("give either --db or --connect, not both")
	case j.connect != "" && !client.IsURL(j.connect):
		return errors.New("--connect needs a URL that starts with http:// or https://")
	case client.IsURL(j.db):
		return errors.New("--db needs a directory; a server's URL goes after --connect")
	case j.caFile != "" && j.connect+j.cluster.nats+j.cluster.join == "":
		return errors.New("--tls-ca goes only with --connect, --nats and --join")
	case j.tokenFile != "" && j.connect == "" && command != "serve" && command != "node":
		return errors.New("--token-file goes only with serve, node and --connect")
	}
	return nil
}

func commandHint(word string) string {
	switch {
	case strings.Contains(word, " "):
		return "statements go after -c"
	case strings.Contains(word, "."):
		return "a script goes after run"
	}
	return suggest.Hint(word, []string{"run", "serve", "node", "check", "place", "help"})
}

func withHint(err error, flags *pflag.FlagSet) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	name := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		name = letters
	}
	if nearest := suggest.Nearest(name, names); nearest != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
}
