package engine

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/place"
	"github.com/moteql/moteql/internal/placed"
)

// networkSettings rule placement and simulation.
type networkSettings struct {
	placement                place.Method
	objective                placed.Objective
	hops, budget, partitions int
	heartbeat, curfew        time.Duration
	retries                  int // negative for no limit
	seed                     int
	replace                  bool
}

func defaultNetworkSettings() networkSettings {
	return networkSettings{objective: placed.Objective{Energy: 1}, hops: 2, budget: place.DefaultBudget, heartbeat: 5 * time.Minute, retries: -1, seed: 1}
}

var networkSettingTable = []setting{
	{"placement", "How operators are placed: best, exact, local, cut or forward.",
		func(s *settings) string { return s.placement.String() },
		func(s *settings, value string) error { return setParsed(&s.placement, place.ParseMethod, value) }},
	{"objective", "What a placement keeps low: energy, latency, bandwidth or lifetime, or weights as in 'energy=1, latency=0.5'.",
		func(s *settings) string { return s.objective.String() },
		func(s *settings, value string) error { return setParsed(&s.objective, placed.ParseObjective, value) }},
	{"placement_hops", "How far from the base the method local may place an operator.",
		func(s *settings) string { return strconv.Itoa(s.hops) },
		func(s *settings, value string) error { return setCount(&s.hops, "placement_hops", value, 0, 1<<20) }},
	{"placement_budget", "How many steps a search for a placement may take.",
		func(s *settings) string { return strconv.Itoa(s.budget) },
		func(s *settings, value string) error {
			return setCount(&s.budget, "placement_budget", value, 1, math.MaxInt>>4)
		}},
	{"partitions", "Over how many workers a keyed operator is split; with 0, over as many as it needs to fit.",
		func(s *settings) string { return strconv.Itoa(s.partitions) },
		func(s *settings, value string) error { return setCount(&s.partitions, "partitions", value, 0, 256) }},
	{"heartbeat", "How often a node with nothing to send tells its watermark, where no window sets the pace.",
		func(s *settings) string { return s.heartbeat.String() },
		func(s *settings, value string) error {
			return setSpan(&s.heartbeat, "heartbeat", value, time.Millisecond)
		}},
	{"curfew", "How long a mote may hold rows back to fill a packet.",
		func(s *settings) string { return s.curfew.String() },
		func(s *settings, value string) error { return setSpan(&s.curfew, "curfew", value, 0) }},
	{"retries", "How often a simulated node sends a lost packet again: a number, or unlimited.",
		func(s *settings) string { return strings.Replace(strconv.Itoa(s.retries), "-1", "unlimited", 1) },
		func(s *settings, value string) error {
			if strings.EqualFold(value, "unlimited") {
				s.retries = -1
				return nil
			}
			return setCount(&s.retries, "retries, unless unlimited,", value, 0, 1<<30)
		}},
	{"seed", "What fixes a simulation's lost packets.",
		func(s *settings) string { return strconv.Itoa(s.seed) },
		func(s *settings, value string) error { return setCount(&s.seed, "seed", value, 0, math.MaxInt) }},
	{"on_empty_battery", "What a simulation does when a battery runs out: continue as placed, or replace.",
		func(s *settings) string { return map[bool]string{false: "continue", true: "replace"}[s.replace] },
		func(s *settings, value string) error {
			if value = strings.ToLower(value); value != "continue" && value != "replace" {
				return errors.New("on_empty_battery must be continue or replace")
			}
			s.replace = value == "replace"
			return nil
		}},
}

func setParsed[T any](field *T, parse func(string) (T, error), value string) error {
	parsed, err := parse(value)
	if err == nil {
		*field = parsed
	}
	return err
}

func setSpan(field *time.Duration, name, value string, least time.Duration) error {
	d, err := literal.ParseDuration(value)
	if value == "0" {
		d, err = 0, nil
	}
	if err != nil || d < int64(least) || d > int64(365*24*time.Hour) {
		return fmt.Errorf("%s must be a duration from %s to a year, as in '5min'", name, least)
	}
	*field = time.Duration(d)
	return nil
}
