package engine

import (
	"fmt"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/internal/simulate"
)

func (r *run) simulate(c meta.Bound, result *Result) error {
	lost := &losses{} // of all readings of the sources, so that each is told once
	p, err := r.placeAndKeep(c, lost)
	if err != nil {
		return err
	}
	s := &r.settings
	config := simulate.Config{Seed: uint64(s.seed), Retries: s.retries, Curfew: s.curfew, BatchRows: s.batchRows, MemoryLimit: s.memoryLimit}
	config.Read = func(log *algebra.Node, emit emitter) error { return r.executeCounting(log, emit, lost) }
	if s.replace {
		config.Replace = func(old *placed.Plan, down []bool) (*placed.Plan, error) { return p.Replace(r.ctx, old, down) }
	}
	return r.give(c, result, c.Marked.Schema, func(emit emitter) error {
		o, err := simulate.Run(r.ctx, p.Plan, config, emit)
		if err = r.settled(lost, err); err != nil {
			return err
		}
		r.session.simulated.Store(o)
		for _, warning := range o.Warnings {
			r.warn(warning)
		}
		used := placed.Total(o.Use)
		note := fmt.Sprintf("the nodes sent %s in %s", literal.Count(int64(used.Bytes), "byte"), literal.Count(int64(used.Transmissions), "transmission"))
		// The prediction is for a network that stays whole and resends all.
		if o.Seconds > 0 && len(o.Warnings) == 0 {
			note += fmt.Sprintf(", and %.0f bytes were predicted", placed.Total(p.Plan.Predicted).Bytes*o.Seconds)
		}
		if used.Transmissions > 0 {
			r.notes = append(r.notes, note)
		}
		return nil
	})
}
