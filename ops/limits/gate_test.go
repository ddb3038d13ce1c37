package limits

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

func TestRetriesAreAShareOfTheMinutesFirstAttempts(t *testing.T) {
	g := Gate{TargetLimits: TargetLimits{RetryRatio: 0.2, RetriesPerMinute: 1}, Window: Window{Start: start}}
	for range 14 {
		g.CountAttempt(1)
	}
	for g.HasRetries() {
		g.CountAttempt(2)
	}
	end := start.Add(RetryWindow)
	if g.Window.Retries != 3 || g.Window.At(end.Add(-1)) != g.Window || g.Window.At(end) != (Window{Start: end}) {
		t.Errorf("the window is %+v, or it does not end after a minute", g.Window)
	}
}

func TestATargetThatTakesWritesInTurnTakesOne(t *testing.T) {
	for _, c := range []struct {
		inTurn  bool
		writing int
		want    bool
	}{{false, 3, true}, {true, 0, true}, {true, 1, false}} {
		g := Gate{TargetLimits: TargetLimits{WritesInTurn: c.inTurn}, Writing: c.writing}
		if g.TakesWrite() != c.want {
			t.Errorf("%+v: got %t", c, !c.want)
		}
	}
}

func TestARunClosesAtItsCancelItsDeadlineOrItsLastStep(t *testing.T) {
	for run, want := range map[Run]fault.Code{
		{StartedAt: start, Steps: 1}:        "",
		{StartedAt: start, Steps: 2}:        fault.StepBudgetExhausted,
		{StartedAt: start, Cancelled: true}: fault.RunClosed,
		{StartedAt: start.Add(-time.Hour)}:  fault.RunClosed,
	} {
		err := run.CheckStep(Agent{RunSteps: 2, RunDeadline: time.Hour}, start)
		if (err == nil) != (want == "") || err != nil && !fault.Is(err, want) {
			t.Errorf("%+v: got %v, want %q", run, err, want)
		}
	}
}
