package connector

import (
	"net/url"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/option"
)

// OptionsOf returns the table of the connector that some options name, for a sink or else for a source. It is nil if there is none.
func OptionsOf(o algebra.Options, sink bool) []Option {
	switch c, _ := Named(o.Get("connector")); {
	case sink && c.Sink != nil:
		return c.Sink.Options
	case !sink && c.Source != nil:
		return c.Source.Options
	}
	return nil
}

// Spelt lists options as statements write them, where a secret is an environment variable or a file.
func Spelt(table []Option) (options []Option) {
	for _, o := range table {
		if o.Path && o.Check == nil {
			o.Check = option.NotEmpty
		}
		if !o.Secret || o.Open {
			options = append(options, o)
		}
		if o.Secret {
			options = append(options,
				Option{Name: o.Name + "_env", Doc: "The environment variable that has " + o.Name + ".", Check: option.NotEmpty},
				Option{Name: o.Name + "_file", Doc: "The file that has " + o.Name + ".", Check: option.NotEmpty, Path: true})
		}
	}
	return options
}

// CheckSecrets refuses a secret that is written out, or that is given in two ways. Its errors show no value.
func CheckSecrets(given algebra.Options, table []Option) error {
	for _, o := range table {
		var ways []string
		for _, name := range []string{o.Name, o.Name + "_env", o.Name + "_file"} {
			if o.Secret && given.Has(name) {
				ways = append(ways, name)
			}
		}
		hint := "give " + o.Name + "_env = 'VARIABLE' or " + o.Name + "_file = 'path'"
		switch {
		case len(ways) == 0:
		case len(ways) > 1:
			return &algebra.OptionError{Name: ways[1], InName: true, Message: ways[0] + " and " + ways[1] + " cannot go together"}
		case ways[0] != o.Name:
		case !o.Open:
			return &algebra.OptionError{Name: o.Name, InName: true, Message: "a secret cannot stand in a statement, which is stored and shown", Hint: hint}
		case hasLogin(given.Get(o.Name)):
			return &algebra.OptionError{Name: o.Name, InName: true, Message: "a password cannot stand in a statement, which is stored and shown", Hint: "use username and password_env, or " + hint}
		case SecretParameters(given.Get(o.Name)) != nil:
			return &algebra.OptionError{Name: o.Name, InName: true, Message: "a URL with a key, token or password cannot stand in a statement, which is stored and shown", Hint: hint}
		}
	}
	return nil
}

// hasLogin also looks into what does not parse, whose error would show it. To NATS, a name alone is a token.
func hasLogin(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return strings.Contains(address, "@")
	}
	_, given := u.User.Password()
	return given || u.User != nil && !strings.HasPrefix(u.Scheme, "postgres")
}
