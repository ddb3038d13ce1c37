package metrics

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// gauges reads the gauges from the database at each scrape.
type gauges struct{ service *atomic.Pointer[ops.Service] }

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("countersign_"+name, help, labels, nil)
}

var (
	databaseUp     = gauge("database_up", "Whether this replica could read the gauges.")
	executorAlive  = gauge("executor_alive", "Whether a replica with the newest configuration is running.")
	incidentOpen   = gauge("incident_open", "Whether the database may have forgotten sends, and no operator has closed that incident.")
	undelivered    = gauge("notifications_waiting", "Notifications not yet delivered.")
	open           = gauge("operations", "Open operations.", "target", "state")
	oldest         = gauge("oldest_operation_age_seconds", "How long the oldest open operation has been in its state.", "target", "state")
	needsOperator  = gauge("operations_needing_operator", "Unknown outcomes that only a person can settle.", "target")
	inFlight       = gauge("target_in_flight", "Requests out to the target.", "target")
	concurrency    = gauge("target_concurrency", "The limit on those.", "target")
	retries        = gauge("target_retries", "Retries made in the current minute.", "target")
	retryAllowance = gauge("target_retry_allowance", "Retries allowed in the current minute.", "target")
	throttled      = gauge("target_throttled", "Whether the target has asked to be left alone.", "target")
	unreachable    = gauge("target_unreachable", "Whether no connection to the target can be made.", "target")
	setAside       = gauge("operations_set_aside", "Operations on which a background step fails.")
	paused         = gauge("target_paused", "Whether the target is paused.", "target")
	pending        = gauge("agent_pending", "The agent's pending operations.", "agent")
	pendingLimit   = gauge("agent_pending_limit", "The limit on those.", "agent")
)

var openStates = []lifecycle.State{lifecycle.Pending, lifecycle.Queued, lifecycle.Executing, lifecycle.Unknown}

// Describe names nothing, so that registering does not need the database.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (c gauges) Collect(out chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	stats, err := c.service.Load().Stats(context.Background())
	set(databaseUp, fromBool(err == nil))
	if err != nil {
		return
	}
	set(executorAlive, fromBool(stats.ExecutorAlive))
	set(incidentOpen, fromBool(stats.IncidentIsOpen))
	set(undelivered, float64(stats.Undelivered))
	set(setAside, float64(stats.SetAsideTotal()))
	for _, a := range stats.Agents {
		set(pending, float64(a.Pending), a.Name)
		set(pendingLimit, float64(a.Limit), a.Name)
	}
	for _, t := range stats.Targets {
		set(inFlight, float64(t.InFlight), t.Name)
		set(concurrency, float64(t.Concurrency), t.Name)
		set(retries, float64(t.Retries), t.Name)
		set(retryAllowance, float64(t.RetryAllowance), t.Name)
		set(throttled, fromBool(t.HeldUntil.After(stats.Now)), t.Name)
		set(unreachable, fromBool(t.Unreachable()), t.Name)
		set(paused, fromBool(t.Pause != nil), t.Name)
		for _, state := range openStates {
			count, stuck, age := backlogOf(stats, t.Name, state)
			set(open, count, t.Name, string(state))
			set(oldest, age, t.Name, string(state))
			if state == lifecycle.Unknown {
				set(needsOperator, stuck, t.Name)
			}
		}
	}
}

func backlogOf(stats history.Stats, target string, state lifecycle.State) (count, stuck, age float64) {
	for _, b := range stats.Backlog {
		if b.Target == target && b.State == state {
			count += float64(b.Count)
			stuck += float64(b.NeedsOperator)
			age = max(age, stats.Now.Sub(b.Oldest).Seconds())
		}
	}
	return count, stuck, age
}

func fromBool(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
