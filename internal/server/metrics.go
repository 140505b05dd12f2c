package server

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// tables lists the figures that come from system tables. A name that ends in _total is a counter's.
var tables = []table{
	{name: "system.sources", key: "stream", label: "stream", figures: []figure{
		{"source_up", "state = 'connected'", "Whether the source is connected."},
		{"source_messages_total", "messages", "Messages received."},
		{"source_rows_total", `"rows"`, "Rows read from them."},
		{"source_late_rows_total", "late_rows", "Rows that came after the watermark had passed."},
		{"source_bad_rows_total", "bad_rows", "Rows and messages skipped as unreadable."},
		{"source_bad_cells_total", "bad_cells", "Cells made NULL as unreadable."},
		{"source_shed_messages_total", "shed_messages", "Messages shed under load."},
		{"source_lost_messages_total", "lost_messages", "Messages dropped before they reached the source."},
		{"source_reconnects_total", "reconnects", "Times that the source has connected again."},
		{"source_watermark_seconds", "watermark", "The watermark, in Unix time."},
	}},
	{name: "system.sinks", key: "sink", label: "sink", figures: []figure{
		{"sink_up", `"error" IS NULL`, "Whether the sink is without an error."},
		{"sink_queued_rows", "queued_rows", "Rows that wait to be sent."},
		{"sink_sent_rows_total", "sent_rows", "Rows delivered."},
		{"sink_refused_rows_total", "refused_rows", "Rows that the other end refused for good."},
		{"sink_retries_total", "retries", "Attempts that were repeated."},
	}},
	{name: "system.queries", key: "name", label: "query", figures: []figure{
		{"query_running", "state = 'running'", "Whether the query runs."},
		{"query_failed", "state = 'failed'", "Whether the query has failed."},
		{"query_rows_total", "rows_out", "Rows that the query has given."},
		{"query_late_rows_total", "late_rows", "Rows that came too late for the query."},
	}},
	{name: "system.storage", key: "stream", label: "stream", figures: []figure{
		{"stream_rows", `"rows"`, "Rows stored."},
		{"stream_segments", "segments", "Segment files."},
		{"stream_bytes", "bytes", "Bytes stored."},
	}},
}

func (s *server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		s.requests.total, s.requests.duration, s.requests.open,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "moteql_sessions", Help: "Sessions kept for clients."}, func() float64 { return float64(s.sessions.count()) }),
	)
	for _, t := range tables {
		registry.MustRegister(newTableCollector(s.engine, t))
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		// A compressor would hold more memory than the page has.
		DisableCompression: true,
	})
}
