package lifecycle

import (
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/limits"
)

func TestTimerEscalatesRemindsAndThenExpires(t *testing.T) {
	s := submitted(t, 1, func(s *story) { s.rule.EscalateAfter, s.rule.EscalateTo = 4*time.Hour, operator.Groups })
	s.wait(4*time.Hour - 1)
	if c := FireTimer(s.Operation, s.tool); len(c.Notices) > 0 {
		t.Errorf("too early, it gave %v", c.Notices)
	}
	for _, step := range []struct {
		after  time.Duration
		notice Notice
	}{{4 * time.Hour, NoticeEscalated}, {23 * time.Hour, NoticeExpiring}, {24 * time.Hour, NoticeFinal}} {
		c := s.fireTimer()
		if s.Now.Sub(start) != step.after || !slices.Equal(c.Notices, []Notice{step.notice}) {
			t.Errorf("got %v after %s, want %v", c.Notices, s.Now.Sub(start), step)
		}
	}
	s.want(Expired, "escalated")
}

func TestAQueuedWriteEndsAtTheFirstOfItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		expires, runDeadline, after time.Duration
		want                        State
	}{
		"its deadline": {0, 2 * time.Hour, time.Hour, Failed},
		"its run's":    {0, time.Minute, time.Minute, Failed},
		"its approval": {time.Second, time.Minute, time.Second, Expired},
	} {
		s := submitted(t, 1, func(s *story) { s.rule.Expires = c.expires })
		s.Budget.RunDeadline = start.Add(c.runDeadline)
		s.approve(firstLead)
		end := start.Add(c.after)
		if !s.GivesUpAt().Equal(end) || s.EndsUnsentBy(end.Add(-1)) || !s.EndsUnsentBy(end) {
			t.Errorf("%s: it is forecast to give up at %v", name, s.GivesUpAt())
		}
		s.fireTimer()
		s.want(c.want)
		if !s.Now.Equal(end) || !slices.Contains(s.Milestones, WasNotDone) {
			t.Errorf("%s: it ended at %v, after %v", name, s.Now, s.Milestones)
		}
	}
}

func TestADeadlineDoesNotRunDuringAPauseOrBehindAStalledWrite(t *testing.T) {
	for _, hold := range []func(*story){
		func(s *story) { s.Pauses = []limits.Pause{{StartedAt: start}} },
		func(s *story) { s.TurnIsStalled = true },
	} {
		s := submitted(t, 0)
		hold(s)
		for range 3 {
			s.fireTimer()
		}
		s.want(Queued)
	}
}

func TestAnOutcomeThatCannotBeLookedUpGoesToAnOperatorInTheEnd(t *testing.T) {
	s := submitted(t, 0, withConclusiveLookup)
	s.send(lost)
	s.reconcile(&target.Finding{Match: target.Inconclusive, Signal: target.Signal{Outage: "connection refused"}})
	s.fireTimer()
	if !s.NeedsOperator() || s.Doubt.Lookups != 0 || s.Now.Sub(start) != time.Hour+overdueAfter || !TimerAt(s.Operation).IsZero() {
		t.Errorf("after %s its doubt is %+v", s.Now.Sub(start), s.Doubt)
	}
}
