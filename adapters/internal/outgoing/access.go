package outgoing

import (
	"net/netip"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
)

// Given reports whether an option is given, in the statement or as a secret.
func Given(o algebra.Options, name string) bool { return o.Has(name) || Secret(o, name) }

// Secret reports whether an option's value comes from the environment or a file.
func Secret(o algebra.Options, name string) bool { return o.Has(name+"_env") || o.Has(name+"_file") }

// Needs refuses the first option of a pair without the second.
func Needs(o algebra.Options, pairs ...[2]string) error {
	for _, pair := range pairs {
		if name := Spelling(o, pair[0]); name != "" && !Given(o, pair[1]) {
			return &algebra.OptionError{Name: name, InName: true, Message: "the option " + name + " needs the option " + pair[1]}
		}
	}
	return nil
}

// Spelling returns the name under which the statement gives an option, or "".
func Spelling(o algebra.Options, name string) string {
	for _, spelt := range []string{name + "_env", name + "_file", name} {
		if o.Has(spelt) {
			return spelt
		}
	}
	return ""
}

// Loopback reports whether a host is this machine, without asking a resolver.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
