package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/moteql/moteql/internal/client"
	"github.com/moteql/moteql/internal/suggest"
)

// A job is what the command line asks for.
type job struct {
	command                    command
	commandNames               []string
	db, format                 string
	connect, tokenFile, caFile string
	texts, files               []string
	place                      placeJob
	serve                      serveJob
	cluster                    clusterJob
}

// flagValues has what a shell offers for some flags.
var flagValues = map[string][]string{
	"format":     {"table", "csv", "jsonl", "markdown"},
	"log-level":  {"debug", "info", "warn", "error"},
	"log-format": {"text", "json"},
	"method":     {"best", "exact", "local", "cut", "forward"},
}

// allFlags returns those of every command.
func (j *job) allFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringArrayVarP(&j.texts, "command", "c", nil, "run the statements in `TEXT`; may be repeated")
	flags.StringVar(&j.db, "db", "", "keep the database in `DIR`, which is made if it is missing; without it nothing is kept")
	flags.StringVar(&j.format, "format", "", "print as `FORMAT`: table, csv, jsonl or markdown; by default table on a terminal, else csv")
	flags.StringVar(&j.connect, "connect", "", "run the statements on the moteql serve at `URL`")
	flags.StringVar(&j.tokenFile, "token-file", "", "read the server's token from `FILE`, in place of MOTEQL_TOKEN")
	flags.StringVar(&j.caFile, "tls-ca", "", "trust the certificates in `FILE` for --connect, --nats or --join")
	j.serve.addFlags(flags)
	j.cluster.addFlags(flags)
	j.place.addFlags(flags)
	return flags
}

// checkFlags refuses flags that are empty, or do not go with each other.
func (j *job) checkFlags(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if f.Value.String() == "" {
			err = fmt.Errorf("--%s needs a value", f.Name)
		}
	})
	switch {
	case err != nil:
		return err
	case j.connect != "" && j.db != "":
		return errors.New("give either --db or --connect, not both")
	case j.connect != "" && !client.IsURL(j.connect):
		return errors.New("--connect needs a URL that starts with http:// or https://")
	case client.IsURL(j.db):
		return errors.New("--db needs a directory; a server's URL goes after --connect")
	case j.caFile != "" && j.connect+j.cluster.nats+j.cluster.join == "":
		return errors.New("--tls-ca goes only with --connect, --nats and --join")
	case j.tokenFile != "" && j.connect == "" && j.command.takes("connect"):
		return errors.New("--token-file goes only with serve, node and --connect")
	}
	return nil
}

// flagHint says which commands have an unknown flag, or else which flags this command has.
func flagHint(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		name = letters
	}
	if name == "c" {
		name = "command"
	}
	var others, names []string
	for _, c := range commands {
		if c.takes(name) {
			others = append(others, c.name())
		}
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	switch {
	case cmd.Flags().Lookup(name) != nil: // it had one dash
		return fmt.Errorf("%w; did you mean --%s?", err, name)
	case slices.Contains(others, "moteql"):
		return fmt.Errorf("--%s does not go with %s", name, cmd.Name())
	case others != nil:
		return fmt.Errorf("--%s goes only with %s", name, strings.Join(others, " and "))
	case name == "f" || name == "file":
		return fmt.Errorf("%w; a script goes after run", err)
	}
	return fmt.Errorf("%w; %s", err, suggest.Hint("--"+name, names))
}
