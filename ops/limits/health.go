package limits

import (
	"cmp"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// Probes are a quarter of the outage's age apart, within these limits.
const minProbeInterval, MaxProbeInterval = 250 * time.Millisecond, 10 * time.Second

// Health is a target's throttle and circuit breaker, which all replicas share.
type Health struct {
	// HeldUntil is when the target's Retry-After ends.
	HeldUntil time.Time
	Breaker
}

// Breaker is a circuit breaker. It opens when a request cannot be handed over.
// Nothing is sent then, and one replica at a time probes the connection. After a
// probe succeeds it is half open, and allows one request at a time. The first reply closes it.
type Breaker struct {
	// OutageSince is set while the breaker is not closed, and ProbeAt while it is open.
	OutageSince, ProbeAt time.Time
	OutageReason         string
}

// Unreachable reports whether the breaker is open.
func (b Breaker) Unreachable() bool { return !b.ProbeAt.IsZero() }

// Recovering reports whether the breaker is half open.
func (b Breaker) Recovering() bool { return !b.OutageSince.IsZero() && b.ProbeAt.IsZero() }

func (h Health) Throttled(now time.Time) bool { return h.HeldUntil.After(now) }

// Held reports whether no request may go to the target.
func (h Health) Held(now time.Time) bool { return h.Throttled(now) || h.Unreachable() }

func (h Health) AfterSignal(signal target.Signal, now time.Time) Health {
	if until := now.Add(signal.Throttle); signal.Throttle > 0 && until.After(h.HeldUntil) {
		h.HeldUntil = until
	}
	switch {
	case signal.Outage != "":
		h.OutageSince = cmp.Or(h.OutageSince, now)
		interval := min(max(now.Sub(h.OutageSince)/4, minProbeInterval), MaxProbeInterval)
		h.OutageReason, h.ProbeAt = signal.Outage, now.Add(interval)
	case signal.Reached:
		h.Breaker = Breaker{}
	}
	return h
}

// AfterProbe returns the health after a probe. One that finds no outage leaves the breaker half open.
func (h Health) AfterProbe(signal target.Signal, now time.Time) Health {
	if !h.Unreachable() {
		return h
	}
	h.ProbeAt = time.Time{}
	return h.AfterSignal(signal, now)
}

// Lifted returns the health with the throttle ended, and an open breaker half open.
func (h Health) Lifted(now time.Time) Health {
	if h.Throttled(now) {
		h.HeldUntil = now
	}
	h.ProbeAt = time.Time{}
	return h
}

// CheckSeen refuses to lift a throttle that has been extended since the page was drawn.
func (h Health) CheckSeen(seen SeenScope, now time.Time) error {
	if !seen.At.IsZero() && h.Throttled(now) && h.HeldUntil.After(seen.HeldUntil) {
		return fault.New(fault.StaleDigest, msg.HoldChanged)
	}
	return nil
}
