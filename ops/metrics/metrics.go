// Package metrics exposes operations to Prometheus. Counters and histograms are
// this replica's own, so sum them. Gauges are read from the database and are the
// same on every replica, so take their max.
package metrics

import (
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Metrics holds the instruments.
type Metrics struct {
	service                                atomic.Pointer[ops.Service]
	registry                               *prometheus.Registry
	finished, attempts, lookups, anomalies *prometheus.CounterVec
	approval, dispatch, attempt, request   *prometheus.HistogramVec
}

// New returns the metrics of a service, and begins to observe it.
func New(service *ops.Service) *Metrics {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		opts := prometheus.CounterOpts{Name: "countersign_" + name, Help: help}
		return promauto.With(registry).NewCounterVec(opts, labels)
	}
	histogram := func(name, help string, from float64, labels ...string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(from, 3, 12)
		opts := prometheus.HistogramOpts{Name: "countersign_" + name, Help: help, Buckets: buckets}
		return promauto.With(registry).NewHistogramVec(opts, labels)
	}
	m := &Metrics{
		registry: registry,
		finished: counter("operations_finished_total", "Operations that reached a final state.", "target", "state"),
		attempts: counter("attempts_total", "Attempts, by how they ended.", "target", "outcome"),
		lookups:  counter("lookups_total", "Lookups that were logged, by verdict.", "target", "verdict"),
		anomalies: counter("anomalies_total", "Duplicates found, and states corrected by a late answer.",
			"target", "kind"),
		approval: histogram("approval_seconds", "From a revision's making to its last approval.", 1, "target"),
		dispatch: histogram("dispatch_seconds", "From queueing to the first attempt.", 0.001, "target"),
		attempt:  histogram("attempt_seconds", "From an attempt's start to its outcome.", 0.001, "target"),
		request:  histogram("http_request_seconds", "Requests served, waits included.", 0.001, "route", "status"),
	}
	m.Watch(service)
	m.ReadFrom(service)
	process := collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})
	registry.MustRegister(gauges{&m.service}, collectors.NewGoCollector(), process)
	return m
}

// ReadFrom has the gauges read through service from now on.
func (m *Metrics) ReadFrom(service *ops.Service) { m.service.Store(service) }

// Watch counts what service does, which must not be in use yet. So the counts go on through a reload.
func (m *Metrics) Watch(service *ops.Service) {
	// A counter that first appears at 1 shows no increase, and its alert would not fire.
	for name := range service.Catalog.Targets {
		m.anomalies.WithLabelValues(name, msg.KindDuplicateFound)
		m.anomalies.WithLabelValues(name, msg.KindCorrected)
		for _, outcome := range target.Outcomes {
			m.attempts.WithLabelValues(name, string(outcome))
		}
	}
	service.Observe = m.observe
}

// Handler serves /metrics, and CPU profiles.
func (m *Metrics) Handler(withProfiler bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	if withProfiler {
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	return mux
}

// ObserveRequest records one HTTP request.
func (m *Metrics) ObserveRequest(route string, status int, took time.Duration) {
	m.request.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

func (m *Metrics) observe(o *lifecycle.Operation, events []audit.Event, moved bool) {
	if moved && o.State.Final() {
		m.finished.WithLabelValues(o.Target, string(o.State)).Inc()
	}
	for _, e := range events {
		switch family, detail, _ := strings.Cut(e.Kind, "_"); {
		case e.Kind == msg.KindApproved && moved:
			m.approval.WithLabelValues(o.Target).Observe(e.At.Sub(o.Ballot.OpenedAt).Seconds())
		case e.Kind == msg.KindAttemptStarted:
			if len(o.Attempts) == 1 {
				m.dispatch.WithLabelValues(o.Target).Observe(e.At.Sub(o.Budget.QueuedAt).Seconds())
			}
		case family == "attempt" || e.Kind == msg.KindLeaseLapsed:
			last := o.Attempts[len(o.Attempts)-1]
			m.attempts.WithLabelValues(o.Target, string(last.Outcome)).Inc()
			m.attempt.WithLabelValues(o.Target).Observe(e.At.Sub(last.StartedAt).Seconds())
		case family == "lookup":
			m.lookups.WithLabelValues(o.Target, detail).Inc()
		case e.Kind == msg.KindDuplicateFound || e.Kind == msg.KindCorrected:
			m.anomalies.WithLabelValues(o.Target, e.Kind).Inc()
		}
	}
}
