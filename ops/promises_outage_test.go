package ops_test

import (
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// retryAfter is how long the target asks to be left alone, when it does.
const retryAfter = 5 * time.Minute

// connectionRefused stands in for a send while the target is down. The model
// never closes its port, which another process could then take.
var connectionRefused = target.Answer{Outcome: target.NotSent, Signal: target.Signal{Outage: "connection refused"}}

// health is what the service has been told about one target.
type health struct {
	// down is set from a refused connection until anything suggests that the target is back.
	down      bool
	heldUntil time.Time
}

// noteHealth runs just before j's answer is recorded.
func (h *world) noteHealth(in *intent, j job) {
	target := j.work.Op.Target
	now := h.health[target]
	switch {
	case j.answer.Outage != "":
		now.down, h.disturbed = true, true
		if in.op.State == lifecycle.Executing && len(in.op.Attempts) == len(j.work.Op.Attempts) {
			in.excused++
		}
	case j.answer.Status == http.StatusTooManyRequests && j.fate == heldOff:
		now, h.disturbed = health{heldUntil: h.now().Add(retryAfter)}, true
	default:
		now.down = false
	}
	h.health[target] = now
}

func (h *world) mayBeUp(target string) {
	h.health[target] = health{heldUntil: h.health[target].heldUntil}
}

func (h *world) isHeld(target string) bool {
	return h.health[target].down || h.now().Before(h.health[target].heldUntil)
}

func (h *world) probeTargets() {
	for _, target := range targetNames {
		h.must(h.probe(h.ctx, target))
		h.reachIf(h.health[target].down, probed)
		h.mayBeUp(target)
	}
}

func (h *world) liftHold() {
	target := h.settings.target
	h.must(h.service.LiftHold(h.ctx, h.operator(), target, limits.SeenScope{}, ""))
	h.reachIf(h.isHeld(target), holdLifted)
	delete(h.health, target)
}
