package web

import (
	"context"
	"strings"
	"time"

	"github.com/countersign/countersign/ops/history"
)

// whyWorkWaits lists what holds up a target's work, beside a pause, which has a notice of its own.
func whyWorkWaits(ctx context.Context, t history.TargetStatus, now time.Time) (reasons []string) {
	switch {
	case t.Unreachable():
		reasons = append(reasons, tr(ctx, "The target has been unreachable for %s (%s). One probe at a time checks it, and waiting uses no attempts.",
			age(ctx, t.OutageSince, now), strings.TrimSuffix(t.OutageReason, ".")))
	case t.Recovering():
		reasons = append(reasons, tr(ctx, "The target was unreachable. One request goes at a time, until it answers one."))
	}
	if t.HeldUntil.After(now) {
		reasons = append(reasons, tr(ctx, "The target asked us to wait until %s.", exact(ctx, t.HeldUntil)))
	}
	if t.Queued > 0 && t.InFlight >= t.Concurrency {
		reasons = append(reasons, tr(ctx, "Every slot is in use."))
	}
	if t.Queued+t.Unknown > 0 && t.Retries > 0 && t.Retries >= t.RetryAllowance {
		reasons = append(reasons, tr(ctx, "This minute’s retry budget is used up; first attempts still go."))
	}
	return reasons
}
