package server

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/sql"
)

// A table is a system table with a series for each row and figure. The column key gives the label its values.
type table struct {
	name, key, label string
	figures          []figure
}

type figure struct{ name, expression, help string }

type tableCollector struct {
	table
	engine *engine.Engine
	query  sql.Statement
	descs  []*prometheus.Desc // of the figures
}

func newTableCollector(e *engine.Engine, t table) *tableCollector {
	c, columns := &tableCollector{table: t, engine: e}, []string{t.key}
	for _, f := range t.figures {
		columns = append(columns, f.expression)
		c.descs = append(c.descs, prometheus.NewDesc("moteql_"+f.name, f.help, []string{t.label}, nil))
	}
	c.query.Text = "SELECT " + strings.Join(columns, ", ") + " FROM " + t.name
	return c
}

func (c *tableCollector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range c.descs {
		out <- d
	}
}

func (c *tableCollector) Collect(out chan<- prometheus.Metric) {
	ctx, seen := context.Background(), map[string]bool{}
	result, err := c.engine.NewSession().Execute(ctx, c.query, nil)
	if err == nil {
		err = consume(ctx, result, func(b *batch.Batch) error {
			for row := range b.N {
				// A query of exec may have the name of a standing one.
				if key := b.Cols[0].Value(row).Bytes; !seen[key] {
					seen[key] = true
					c.collectRow(out, key, b.Cols[1:], row)
				}
			}
			return nil
		})
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.descs[0], err)
	}
}

func (c *tableCollector) collectRow(out chan<- prometheus.Metric, key string, columns []*batch.Vector, row int) {
	for i, v := range columns {
		x := v.Value(row)
		if !x.Valid {
			continue
		}
		kind, value := prometheus.GaugeValue, float64(x.Int)
		if strings.HasSuffix(c.figures[i].name, "_total") {
			kind = prometheus.CounterValue
		} else if x.Type == batch.Timestamp {
			value /= 1e9
		}
		metric, err := prometheus.NewConstMetric(c.descs[i], kind, value, key)
		if err != nil {
			metric = prometheus.NewInvalidMetric(c.descs[i], err)
		}
		out <- metric
	}
}
