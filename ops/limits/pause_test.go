package limits

import (
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

func TestAPauseIsResumedOnlyFromAPageThatShowedEveryReason(t *testing.T) {
	p := Pause{StartedAt: start, Actor: "ann", Comment: "Deploying."}
	seen := p.Version()
	if p.CheckSeen(seen) != nil || !p.HasReason("ann", "") || p.HasReason("ann", "Leak.") || p.HasReason("ben", "") {
		t.Errorf("the reasons are %+v", p.Reasons())
	}
	p.AddedReasons = `[{"actor": "ben", "comment": "Leak."}]`
	if !fault.Is(p.CheckSeen(seen), fault.StaleDigest) || p.CheckSeen("") != nil || !p.HasReason("ben", "Leak.") {
		t.Errorf("after a second reason, they are %+v", p.Reasons())
	}
	again := Pause{StartedAt: start.Add(time.Second), Actor: "ann"}
	if again.CheckSeen(seen) == nil {
		t.Error("a later pause can be resumed from the page of an earlier one")
	}
}

func TestAPausesReasonsAreBounded(t *testing.T) {
	for added, hasRoom := range map[int]bool{MaxPauseReasons - 2: true, MaxPauseReasons - 1: false} {
		p := Pause{AddedReasons: "[{}" + strings.Repeat(",{}", added-1) + "]"}
		if (p.CheckRoomForReason() == nil) != hasRoom {
			t.Errorf("with %d reasons: %v", len(p.Reasons()), p.CheckRoomForReason())
		}
	}
}
