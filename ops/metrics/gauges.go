package metrics

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// gauges reads the gauges from the database at each scrape.
type gauges struct{ service *atomic.Pointer[ops.Service] }

var openStates = []lifecycle.State{lifecycle.Pending, lifecycle.Queued, lifecycle.Executing, lifecycle.Unknown}

// Describe names nothing, so that registering does not need the database.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (c gauges) Collect(out chan<- prometheus.Metric) {
	var labels prometheus.Labels
	gauge := func(name string, value float64, help string) {
		desc := prometheus.NewDesc("countersign_"+name, help, nil, labels)
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	stats, err := c.service.Load().History.Stats(context.Background())
	gauge("database_up", oneIf(err == nil), "Whether this replica could read the gauges.")
	if err != nil {
		return
	}
	gauge("executor_alive", oneIf(stats.ExecutorAlive), "Whether a replica with the newest configuration is running.")
	gauge("incident_open", oneIf(stats.IncidentIsOpen),
		"Whether the database may have forgotten sends, and no operator has closed that incident.")
	gauge("notifications_waiting", float64(stats.Undelivered), "Notifications not yet delivered.")
	gauge("operations_set_aside", float64(stats.SetAsideTotal()), "Operations on which a background step fails.")
	for _, a := range stats.Agents {
		labels = prometheus.Labels{"agent": a.Name}
		gauge("agent_pending", float64(a.Pending), "The agent's pending operations.")
		gauge("agent_pending_limit", float64(a.Limit), "The limit on those.")
	}
	for _, t := range stats.Targets {
		labels = prometheus.Labels{"target": t.Name}
		gauge("target_in_flight", float64(t.InFlight), "Requests out to the target.")
		gauge("target_concurrency", float64(t.Concurrency), "The limit on those.")
		gauge("target_retries", float64(t.Retries), "Retries made in the current minute.")
		gauge("target_retry_allowance", float64(t.RetryAllowance), "Retries allowed in the current minute.")
		gauge("target_throttled", oneIf(t.HeldUntil.After(stats.Now)), "Whether the target has asked to be left alone.")
		gauge("target_unreachable", oneIf(t.Unreachable()), "Whether no connection to the target can be made.")
		gauge("target_paused", oneIf(t.Pause != nil), "Whether the target is paused.")
		stuck := stats.Total(history.Backlog{Target: t.Name, State: lifecycle.Unknown}).NeedsOperator
		gauge("operations_needing_operator", float64(stuck), "Unknown outcomes that only a person can settle.")
		for _, state := range openStates {
			labels = prometheus.Labels{"target": t.Name, "state": string(state)}
			open := stats.Total(history.Backlog{Target: t.Name, State: state})
			age := max(stats.Now.Sub(cmp.Or(open.Oldest, stats.Now)).Seconds(), 0)
			gauge("operations", float64(open.Count), "Open operations.")
			gauge("oldest_operation_age_seconds", age, "How long the oldest open operation has been in its state.")
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
