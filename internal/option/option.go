// Package option checks the values of WITH (…) clauses. A check refuses a value by saying what it must be.
package option

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/literal"
)

// Must returns nil if ok.
func Must(ok bool, be string) error {
	if ok {
		return nil
	}
	return errors.New("must be " + be)
}

// NotEmpty takes any text but the empty one.
func NotEmpty(value string) error { return Must(value != "", "given, not empty") }

// OneOf takes the choices as they are spelt.
func OneOf(choices ...string) func(string) error {
	return func(value string) error {
		return Must(slices.Contains(choices, value), "one of '"+strings.Join(choices, "', '")+"'")
	}
}

// Bool takes true and false.
func Bool(value string) error {
	_, ok := literal.ParseBool([]byte(value))
	return Must(ok, "true or false")
}

// Whole takes the whole numbers of a range.
func Whole(least, most int) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		return Must(err == nil && least <= n && n <= most, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
}

// Duration takes one that is not negative.
func Duration(value string) error { return duration(value, 0, "zero or more") }

// Period takes a duration that is more than zero.
func Period(value string) error { return duration(value, 1, "more than zero") }

func duration(value string, least int64, be string) error {
	d, err := literal.ParseDuration(value)
	if err != nil {
		return Must(false, "a duration such as '250ms', '30s', '10min' or '2h'")
	}
	return Must(d >= least, be)
}
