package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A recorder notes an answer's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap is for http.ResponseController.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

type requestMetrics struct {
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	open     prometheus.Gauge
}

func newRequestMetrics() *requestMetrics {
	return &requestMetrics{
		total:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "moteql_http_requests_total", Help: "Requests that have ended."}, []string{"route", "code"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "moteql_http_request_duration_seconds", Help: "How long requests took, to the end of the answer."}, []string{"route"}),
		open:     prometheus.NewGauge(prometheus.GaugeOpts{Name: "moteql_http_requests_in_flight", Help: "Requests being answered."}),
	}
}

// track counts and logs a request by its route's pattern. Its URL and its error may hold a statement, and so are left out.
func (m *requestMetrics) track(r *http.Request, pattern string, answer *recorder) (done func()) {
	if !strings.HasPrefix(pattern, "GET /") && !strings.HasPrefix(pattern, "POST /") { // for a redirect it may be the path
		pattern = "other"
	}
	start := time.Now()
	m.open.Inc()
	return func() {
		took, status, level := time.Since(start), cmp.Or(answer.status, http.StatusOK), slog.LevelDebug
		m.open.Dec()
		m.total.WithLabelValues(pattern, strconv.Itoa(status)).Inc()
		m.duration.WithLabelValues(pattern).Observe(took.Seconds())
		if status == http.StatusInternalServerError {
			level = slog.LevelError
		}
		slog.Log(r.Context(), level, "request", "route", pattern, "status", status, "client", r.RemoteAddr, "took", took)
	}
}
