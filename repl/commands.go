package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/moteql/moteql/internal/suggest"
)

const (
	maxNesting    = 16
	maxScriptSize = 64 << 20
)

// A command starts with a backslash. This one table feeds running, help and completion.
type command struct {
	topic
	aliases []string
	run     func(sh *shell, ctx context.Context, argument string) error
	// arguments lists what could complete the argument, and may be nil.
	arguments func(c catalog, typed string) []string
}

func commands() []command {
	fixed := func(words ...string) func(catalog, string) []string {
		return func(catalog, string) []string { return words }
	}
	return []command{
		{
			topic{`\help`, `\help [TOPIC]`, "Explains a statement, function, option, setting or command.", `\help SELECT`},
			[]string{`\h`, `\?`}, (*shell).help, func(c catalog, _ string) []string { return c.topicNames() },
		},
		{
			topic{`\d`, `\d [NAME]`, "Lists the streams and tables, or the columns of one.", `\d system.functions`},
			nil, (*shell).describe, func(c catalog, _ string) []string { return c.streams() },
		},
		{
			topic{`\chart`, `\chart [VALUE, …] [BY KEY, …] [OVER TIME]`, "Draws the last result, with a line for each key.", `\chart temp, humidity BY mote`},
			nil, (*shell).chart, nil,
		},
		{
			topic{`\format`, `\format [` + strings.Join(formats, "|") + `]`, "Sets how results are printed.", `\format csv`},
			nil, (*shell).changeFormat, fixed(formats...),
		},
		{
			topic{`\timing`, `\timing [on|off]`, "Shows how long each statement takes.", `\timing on`},
			nil, (*shell).changeTiming, fixed("on", "off"),
		},
		{
			topic{`\i`, `\i FILE`, "Runs the statements and commands in a file.", `\i setup.sql`},
			nil, (*shell).include, func(_ catalog, typed string) []string { return paths(typed) },
		},
		{
			topic{`\q`, `\q`, "Leaves the shell.", `\q`},
			[]string{`\quit`, `\exit`}, (*shell).quit, nil,
		},
	}
}

func commandNames() []string {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func commandNamed(name string) (command, bool) {
	for _, c := range commands() {
		if strings.EqualFold(name, c.name) || slices.Contains(c.aliases, name) {
			return c, true
		}
	}
	return command{}, false
}

func (sh *shell) command(ctx context.Context, line string) error {
	line = strings.TrimRight(line, "; \t\r")
	name := strings.Fields(line)[0]
	c, ok := commandNamed(name)
	if !ok {
		hint := suggest.Hint(name, commandNames())
		if len(name) <= 2 { // as near to one short name as to another
			hint = "choose from " + strings.Join(commandNames(), ", ")
		}
		return fmt.Errorf("unknown command %s; %s", name, hint)
	}
	return c.run(sh, ctx, strings.TrimSpace(line[len(name):]))
}

func (sh *shell) quit(_ context.Context, argument string) error {
	if argument != "" {
		return errors.New(`\q takes no argument`)
	}
	return errQuit
}

func (sh *shell) changeFormat(_ context.Context, name string) error {
	if name != "" {
		if err := sh.setFormat(name); err != nil {
			return err
		}
	}
	sh.screen.say("format is " + sh.format + "\n")
	return nil
}

func (sh *shell) changeTiming(_ context.Context, state string) error {
	switch state = strings.ToLower(state); {
	case state == "" && sh.timing:
		state = "off"
	case state == "":
		state = "on"
	case state != "on" && state != "off":
		return fmt.Errorf(`\timing takes on or off, not %q`, state)
	}
	sh.timing = state == "on"
	sh.screen.say("timing is " + state + "\n")
	return nil
}

func (sh *shell) include(ctx context.Context, argument string) error {
	path := unquote(argument)
	switch {
	case path == "":
		return errors.New(`\i needs the name of a file`)
	case sh.nesting == maxNesting:
		return fmt.Errorf(`\i is nested more than %d deep; does %s include itself?`, maxNesting, path)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(f, maxScriptSize+1))
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	if len(text) > maxScriptSize {
		return fmt.Errorf(`%s is longer than the %d MiB that \i reads; use moteql run`, path, maxScriptSize>>20)
	}
	sh.nesting++
	defer func() { sh.nesting-- }()
	return sh.execute(ctx, path, strings.TrimPrefix(string(text), "\ufeff"))
}

// unquote takes SQL's quotes of either kind off an argument that has them.
func unquote(s string) string {
	for _, quote := range []string{`'`, `"`} {
		if len(s) >= 2 && strings.HasPrefix(s, quote) && strings.HasSuffix(s, quote) {
			return strings.ReplaceAll(s[1:len(s)-1], quote+quote, quote)
		}
	}
	return s
}
