package limits

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
)

func TestBreakerOpensProbesAndCloses(t *testing.T) {
	start, down := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), target.Signal{Outage: "connection refused"}
	g := Gate{Now: start.Add(time.Hour), InCharge: true, TargetLimits: TargetLimits{Concurrency: 8}}
	g.Health = g.AfterSignal(down, start).AfterProbe(down, g.Now)
	if g.IsOpen() || g.ProbeAt.Sub(g.Now) != MaxProbeInterval || !g.OutageSince.Equal(start) {
		t.Errorf("an hour into the outage: %+v", g.Health)
	}
	if g.Health = g.AfterProbe(target.Signal{}, g.Now); !g.IsOpen() || g.FreeSlots() != 1 {
		t.Errorf("after a good probe there are %d slots", g.FreeSlots())
	}
	if g.Health = g.AfterSignal(target.Signal{Reached: true, Throttle: time.Minute}, g.Now); g.IsOpen() || g.FreeSlots() != 8 {
		t.Errorf("after a reply that throttles: %+v", g.Health)
	}
	if g.Health = g.Lifted(g.Now); !g.IsOpen() {
		t.Error("the hold was not lifted")
	}
}
