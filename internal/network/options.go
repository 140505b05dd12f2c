package network

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/suggest"
)

// An option sets a field of a T.
type option[T any] struct {
	name, doc string
	set       func(t *T, values []string) error
}

// one makes an option that takes a single value.
func one[T, V any](name, doc string, parse func(string) (V, error), field func(*T) *V) option[T] {
	return option[T]{name, doc, func(t *T, values []string) (err error) {
		if len(values) > 1 {
			return errors.New("takes one value, not a list")
		}
		*field(t), err = parse(values[0])
		return err
	}}
}

func words(name, doc string, known func() []string, field func(*Type) *[]string) option[Type] {
	return option[Type]{name, doc, func(t *Type, values []string) error {
		*field(t) = []string{}
		for _, value := range values {
			switch word := strings.ToLower(value); {
			case word == "all":
				*field(t) = nil
				return nil
			case slices.Contains(known(), word):
				*field(t) = append(*field(t), word)
			case word != "none":
				return fmt.Errorf("cannot have %s, which is unknown\nhint: %s", value, suggest.Hint(word, known()))
			}
		}
		return nil
	}}
}

func functionNames() []string {
	names := []string{"area"}
	for _, f := range algebra.Functions() {
		names = append(names, f.Name)
	}
	return names
}

// quantity reads a number with an SI prefix and one of some units, or a bare number in the first of them.
func quantity(example string, least float64, units map[string]float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		x, bare := literal.ParseFloat([]byte(text))
		if !bare {
			value, unit, err := humanize.ParseSI(strings.NewReplacer(" ", "", "u", "µ", "K", "k").Replace(text))
			if x = value * units[unit]; err != nil || units[unit] == 0 {
				x = math.NaN()
			}
		}
		if !(x >= least && x <= 1e18) {
			return 0, fmt.Errorf("must be %s", example)
		}
		return x, nil
	}
}

const positive = 1e-18

var (
	energyUnits = map[string]float64{"J": 1, "Wh": 3600}
	energy      = quantity("an energy, as in '5nJ'", 0, energyUnits)
	power       = quantity("a power, as in '30uW'", 0, map[string]float64{"W": 1})
	frequency   = quantity("cycles a second, above 0, as in '8MHz'", positive, map[string]float64{"Hz": 1})
	bitRate     = quantity("a rate above 0, as in '38.4kbit/s'", 1e-3, map[string]float64{"bit/s": 1, "bps": 1, "b/s": 1, "B/s": 8})
	coordinate  = quantity("a number", -1e18, nil)
)

// ParseBattery reads an energy as joules, or "mains" as 0.
func ParseBattery(text string) (float64, error) {
	if strings.EqualFold(text, "mains") {
		return 0, nil
	}
	return quantity("an energy above 0, as in '20kJ' or '6Wh', or 'mains'", positive, energyUnits)(text)
}

func memory(text string) (float64, error) {
	if strings.EqualFold(text, "unlimited") {
		return 0, nil
	} else if size, err := literal.ParseSize(text); err == nil && size > 0 {
		return float64(size), nil
	}
	return 0, errors.New("must be a size above 0, as in '4KiB', or 'unlimited'")
}

func byteCount(least int64) func(string) (int, error) {
	return func(text string) (int, error) {
		if size, err := literal.ParseSize(text); err == nil && size >= least && size <= 1<<30 {
			return int(size), nil
		}
		return 0, fmt.Errorf("must be a number of bytes, from %d to 1GiB", least)
	}
}

func chance(text string) (float64, error) {
	if x, ok := literal.ParseFloat([]byte(text)); ok && x >= 1e-6 && x <= 1 {
		return x, nil
	}
	return 0, errors.New("must be a chance from 0.000001 to 1\nhint: leave out a link that never delivers")
}

func delay(text string) (time.Duration, error) {
	if d, err := literal.ParseDuration(text); err == nil && d >= 0 && d <= int64(365*24*time.Hour) {
		return time.Duration(d), nil
	}
	return 0, errors.New("must be a duration of up to a year, as in '20ms'")
}

func flag(text string) (bool, error) {
	if on, ok := literal.ParseBool([]byte(text)); ok {
		return on, nil
	}
	return false, errors.New("must be true or false")
}

func verbatim(text string) (string, error) { return text, nil }

// typeName is an option whose value the atlas looks up before the others are applied.
func typeName[T any](name, doc string) option[T] {
	return one(name, doc, verbatim, func(*T) *string { return new(string) })
}

var nodeOptions = []option[Node]{
	typeName[Node]("type", "The kind of node; by default gateway."),
	one("battery", "The energy that is left, or 'mains'; by default the type's.", ParseBattery, func(n *Node) *float64 { return &n.Battery }),
	one("x", "A coordinate, for pictures.", coordinate, func(n *Node) *float64 { return &n.X }),
	one("y", "The other coordinate.", coordinate, func(n *Node) *float64 { return &n.Y }),
	one("memory", "The room for operators' state; by default the type's.", memory, func(n *Node) *float64 { return &n.Memory }),
	one("capacity", "Cycles a second; by default the type's.", frequency, func(n *Node) *float64 { return &n.Capacity }),
	one("url", "The REST API of a flink node's cluster, which queries then give their steps to.", restURL, func(n *Node) *string { return &n.URL }),
	one("parallelism", "The tasks for each operator of a flink node's jobs; by default the cluster's.", parallelism, func(n *Node) *int { return &n.Parallelism }),
	one("bridge", "The IP address at which a flink node's jobs reach this process; by default 127.0.0.1.", bridgeAddress, func(n *Node) *string { return &n.Bridge }),
}

var linkOptions = []option[Link]{
	one("delivery", "The chance that one transmission arrives; by default 1.", chance, func(l *Link) *float64 { return &l.Delivery }),
	one("bandwidth", "Bits a second; by default the lesser of its ends' types'.", bitRate, func(l *Link) *float64 { return &l.Bandwidth }),
	one("latency", "The time on the way, besides that of sending; by default 0.", delay, func(l *Link) *time.Duration { return &l.Latency }),
}

var typeOptions = []option[Type]{
	typeName[Type]("like", "The type that gives the figures not stated; by default gateway."),
	words("operators", "What it runs: a list, 'all' or 'none'.", func() []string { return operatorNames }, func(t *Type) *[]string { return &t.Operators }),
	words("functions", "The functions and aggregates that it has: a list, 'all' or 'none'.", functionNames, func(t *Type) *[]string { return &t.Functions }),
	one("memory", "The room for operators' state, or 'unlimited'.", memory, func(t *Type) *float64 { return &t.Memory }),
	one("capacity", "Cycles a second.", frequency, func(t *Type) *float64 { return &t.Capacity }),
	one("cycle_energy", "The energy of one cycle.", energy, func(t *Type) *float64 { return &t.CycleJoules }),
	one("send_energy", "The energy to send a byte.", energy, func(t *Type) *float64 { return &t.SendJoules }),
	one("receive_energy", "The energy to receive a byte.", energy, func(t *Type) *float64 { return &t.ReceiveJoules }),
	one("idle_power", "The power used all the time.", power, func(t *Type) *float64 { return &t.IdleWatts }),
	one("battery", "The energy of a full battery, or 'mains'.", ParseBattery, func(t *Type) *float64 { return &t.Battery }),
	one("payload", "The most bytes of rows in a packet.", byteCount(1), func(t *Type) *int { return &t.Payload }),
	one("header", "The bytes that each packet adds.", byteCount(0), func(t *Type) *int { return &t.Header }),
	one("bandwidth", "Bits a second, for links that state none.", bitRate, func(t *Type) *float64 { return &t.Bandwidth }),
	one("mote", "Whether such nodes are taken to sample a stream with a node_column, and keep a curfew.", flag, func(t *Type) *bool { return &t.Mote }),
	one("target", "The language of its partial queries.", verbatim, func(t *Type) *string { return &t.Target }),
}

func apply[T any](table []option[T], given algebra.Options, to *T) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(table, func(o option[T]) bool { return o.name == name })
		if i < 0 {
			var names []string
			list(table, func(name, _ string) { names = append(names, name) })
			return &algebra.OptionError{Name: name, InName: true, Message: "unknown option " + name, Hint: suggest.Hint(name, names)}
		} else if err := table[i].set(to, given[name]); err != nil {
			return &algebra.OptionError{Name: name, Message: name + " " + err.Error()}
		}
	}
	return nil
}

func list[T any](table []option[T], visit func(name, doc string)) {
	for _, o := range table {
		visit(o.name, o.doc)
	}
}

// Options lists those of a kind of definition.
func Options(kind Kind, visit func(name, doc string)) {
	switch kind {
	case NodeKind:
		list(nodeOptions, visit)
	case LinkKind:
		list(linkOptions, visit)
	default:
		list(typeOptions, visit)
	}
}
