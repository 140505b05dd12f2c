package engine

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/placed"
	"github.com/moteql/moteql/internal/simulate"
	"github.com/moteql/moteql/sql"
)

func (r *run) simulate(c sql.Bound, result *Result) error {
	p, err := r.placeAndKeep(c)
	if err != nil {
		return err
	}
	s := &r.settings
	config := simulate.Config{Seed: uint64(s.seed), Retries: s.retries, Curfew: s.curfew, BatchRows: s.batchRows, MemoryLimit: s.memoryLimit, Read: r.execute}
	if s.replace {
		config.Replace = func(old *placed.Plan, down []bool) (*placed.Plan, error) { return p.Replace(r.ctx, old, down) }
	}
	return r.give(c, result, c.Marked.Schema, func(emit emitter) error {
		o, err := simulate.Run(r.ctx, p.Plan, config, emit)
		if err != nil {
			return err
		}
		r.session.simulated.Store(o)
		for _, warning := range o.Warnings {
			r.warn(warning)
		}
		if used, predicted := placed.Total(o.Use), placed.Total(p.Plan.Predicted); used.Transmissions > 0 {
			r.notes = append(r.notes, fmt.Sprintf("the nodes sent %s bytes in %s transmissions, and %s bytes were predicted",
				humanize.Comma(int64(used.Bytes)), humanize.Comma(int64(used.Transmissions)), humanize.Comma(int64(predicted.Bytes*o.Seconds))))
		}
		return nil
	})
}
