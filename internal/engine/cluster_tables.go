package engine

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/meta"
)

// readers names, for each running job's key, the queries and streams that want its rows. A statement's has no name.
func (e *Engine) readers() map[string][]string {
	e.queries.mu.Lock()
	names := map[string]string{}
	for _, q := range e.queries.standing {
		names[q.note(queryNotes)] = q.Name
	}
	for _, q := range e.queries.live {
		names[q.owner()] = q.name
	}
	e.queries.mu.Unlock()
	e.intakes.mu.Lock()
	defer e.intakes.mu.Unlock()
	byKey := map[string][]string{}
	for _, owner := range slices.Sorted(maps.Keys(e.intakes.wants)) {
		for _, in := range e.intakes.wants[owner].intakes {
			if owner == retentionOf(in.name) {
				names[owner] = in.name
			}
			if key := in.report().key; key != "" && (isLink(&in.stream.Source) || owner == retentionOf(in.name)) {
				byKey[key] = append(byKey[key], names[owner])
			}
		}
	}
	return byKey
}

// stepsOf lists those of the jobs that give some live streams.
func (e *Engine) stepsOf(streams []*meta.Stream) (steps []StepReport) {
	for _, s := range streams {
		if in := e.intakes.of(s.ID); in != nil && isLink(&s.Source) && e.cluster != nil {
			steps = append(steps, e.cluster.Steps(in.report().key)...)
		}
	}
	return steps
}

// lateElsewhere counts the late rows that the jobs of some live streams have turned away.
func (e *Engine) lateElsewhere(streams []*meta.Stream) (late int64) {
	for _, step := range e.stepsOf(streams) {
		late += step.Late
	}
	return late
}

// placeSchema has the columns that status gains in a cluster.
var placeSchema = columns("nodes, rows_per_s DOUBLE, delay DURATION")

func (e *Engine) placeOf(streams []*meta.Stream) []batch.Value {
	steps, nodes := e.stepsOf(streams), []string{}
	if len(steps) == 0 {
		return []batch.Value{text("base"), batch.NullOf(batch.Double), batch.NullOf(batch.Duration)}
	}
	for _, step := range steps {
		if !slices.Contains(nodes, step.Node) {
			nodes = append(nodes, step.Node)
		}
	}
	last := steps[len(steps)-1]
	return []batch.Value{text(strings.Join(nodes, " ")), rounded(last.Rows), delayValue(last.Delay)}
}

func delayValue(d time.Duration) batch.Value {
	return batch.Value{Type: batch.Duration, Valid: d != 0, Int: int64(d.Round(time.Microsecond))}
}

var clusterTables = []systemTable{
	{"system.workers", columns("name, state, cores INT, load DOUBLE, battery DOUBLE, steps INT"),
		func(r *run, add func(...batch.Value)) {
			if cluster := r.engine.cluster; cluster != nil {
				for _, w := range cluster.Workers() {
					add(text(w.Name), text(w.State), integer(w.Cores), rounded(w.Load), limitValue(w.Battery), integer(w.Steps))
				}
			}
		}},
	{"system.steps", columns("query, job, step INT, operators, node, rows_per_s DOUBLE, bytes_per_s DOUBLE, load DOUBLE, state_bytes INT, delay DURATION"),
		func(r *run, add func(...batch.Value)) {
			readers := r.engine.readers()
			for _, key := range slices.Sorted(maps.Keys(readers)) {
				for _, query := range readers[key] {
					for i, s := range r.engine.cluster.Steps(key) {
						add(text(query), text(key), integer(i+1), text(s.Label), text(s.Node), rounded(s.Rows), rounded(s.Bytes), rounded(s.Load), integer(s.State), delayValue(s.Delay))
					}
				}
			}
		}},
}

var movesSchema = columns("query, step INT, operators, from_node, to_node")

func (r *run) rebalance(c meta.Bound, result *Result) error {
	cluster := r.engine.cluster
	if cluster == nil {
		return c.Locate(errNoCluster)
	}
	moves, err := cluster.Rebalance(r.ctx)
	if err != nil {
		return err
	}
	readers := r.engine.readers()
	return result.start(movesSchema, func(emit emitter) error {
		return emit(batchOf(movesSchema, func(add func(...batch.Value)) {
			for _, m := range moves {
				add(text(strings.TrimSpace(strings.Join(readers[m.Key], " "))), integer(m.Step+1), text(m.Label), text(m.From), text(m.To))
			}
		}))
	})
}
