package limits

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func TestBreakerOpensProbesAndCloses(t *testing.T) {
	down := target.Signal{Outage: "connection refused"}
	g := Gate{Now: start.Add(time.Hour), InCharge: true, TargetLimits: TargetLimits{Concurrency: 8}}
	g.Health = g.AfterSignal(down, start).AfterProbe(down, g.Now)
	if g.IsOpen() || g.ProbeAt.Sub(g.Now) != MaxProbeInterval || !g.OutageSince.Equal(start) {
		t.Errorf("an hour into the outage: %+v", g.Health)
	}
	g.Health = g.AfterProbe(target.Signal{}, g.Now)
	if !g.IsOpen() || g.FreeSlots() != 1 {
		t.Errorf("after a good probe there are %d slots", g.FreeSlots())
	}
	g.Health = g.AfterSignal(target.Signal{Reached: true, Throttle: time.Minute}, g.Now)
	if g.IsOpen() || g.FreeSlots() != 8 {
		t.Errorf("after a reply that throttles: %+v", g.Health)
	}
	g.Health = g.Lifted(g.Now)
	if !g.IsOpen() {
		t.Error("the hold was not lifted")
	}
}

func TestAThrottleIsNeverShortenedAndIsLiftedOnlyAsThePageShowedIt(t *testing.T) {
	h := Health{}.AfterSignal(target.Signal{Throttle: time.Hour}, start)
	seen := SeenScope{At: start, HeldUntil: h.HeldUntil}
	h = h.AfterSignal(target.Signal{Throttle: time.Second}, start).AfterProbe(target.Signal{Outage: "no probe was due"}, start)
	if !h.HeldUntil.Equal(seen.HeldUntil) || h.Unreachable() || h.CheckSeen(seen, start) != nil {
		t.Errorf("it is %+v", h)
	}
	h = h.AfterSignal(target.Signal{Throttle: 2 * time.Hour}, start)
	if !fault.Is(h.CheckSeen(seen, start), fault.StaleDigest) || h.CheckSeen(SeenScope{}, start) != nil {
		t.Error("a longer throttle can be lifted from an old page, or not without a page")
	}
}
