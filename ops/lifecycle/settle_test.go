package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/limits"
)

func TestEachVerdictEndsAnUnknownOutcomeInItsOwnWay(t *testing.T) {
	states := map[Verdict]State{VerdictApplied: Succeeded, VerdictNotApplied: Failed, VerdictAbandon: Abandoned, VerdictResend: Pending}
	for verdict, want := range states {
		s := submitted(t, 0)
		s.lapse()
		s.settle(verdict)
		s.want(want)
		if s.HoldsTwins() != (verdict == VerdictAbandon) {
			t.Errorf("after %s, it holds its twins: %t", verdict, s.HoldsTwins())
		}
		for other := range states {
			if (Settlement{Verdict: other}).MatchesEvent(s.Operation, s.kinds[len(s.kinds)-1], s.State) != (other == verdict) {
				t.Errorf("%s is taken for %s, or not for itself", verdict, other)
			}
		}
		wantRefusal(t, CheckVerdict(s.Operation, s.tool, VerdictAbandon, s.Now), msg.CannotBeSettled(want.message()))
	}
}

func TestASettlementNeedsAVerdictAndEvidenceAndOnlyASuccessHasAResult(t *testing.T) {
	for in, why := range map[Settlement]msg.Message{
		{"", "Seen.", ""}:                     msg.ChooseVerdict,
		{VerdictApplied, " ", ""}:             msg.EvidenceRequired,
		{VerdictAbandon, "Seen.", `{}`}:       msg.ResultOnlyIfApplied,
		{VerdictApplied, "Seen.", `{"n": 1}`}: {},
	} {
		wantRefusal(t, in.Validate(), why)
	}
	if (Settlement{VerdictApplied, "Seen.", `{`}).Validate() == nil {
		t.Error("a result need not be JSON")
	}
}

func TestOperatorCannotSayNothingHappenedBeforeTheQuietTimeOrFromAnOldPage(t *testing.T) {
	for _, verdict := range []Verdict{VerdictNotApplied, VerdictResend} {
		s := submitted(t, 0, withKey)
		s.send(lost)
		early, in := s.Seen(), Settlement{Verdict: verdict, Evidence: "Not there."}
		check := func(seen Seen, code fault.Code, why msg.Message) {
			err := CheckSettle(s.Operation, s.tool, seen, in)
			wantRefusal(t, err, why)
			if !fault.Is(err, code) {
				t.Errorf("%v does not have the code %s", err, code)
			}
		}
		check(early, fault.WrongState, msg.TooEarlyToSettle)
		s.wait(pastQuiet)
		check(early, fault.StaleDigest, msg.PageDrawnTooEarly)

		beforeResend := s.Seen()
		s.reconcile(nil)
		s.answer(lost)
		s.wait(pastQuiet)
		check(beforeResend, fault.StaleDigest, msg.StaleAttempt)
	}
}

func TestSendingAgainIsRefusedIfItCouldNotBeSent(t *testing.T) {
	for _, c := range []struct {
		spoil func(*story)
		why   msg.Message
	}{
		{func(s *story) { s.cancel() }, msg.CancelForbidsSending},
		{func(s *story) { s.Budget.Attempts = 1 }, msg.NoAttemptsLeft},
		{func(s *story) { s.Budget.RunDeadline = s.Now }, msg.ResendWouldEnd},
		{func(s *story) { s.RunCancelled = true }, msg.ResendWouldEnd},
		{func(s *story) { s.RevisionNumber = maxRevisions }, msg.TooManyRevisions(maxRevisions)},
		{func(s *story) { s.wait(2 * time.Hour) }, msg.Message{}}, // A new revision has a new deadline.
	} {
		s := submitted(t, 0)
		s.lapse()
		c.spoil(s)
		wantRefusal(t, CheckVerdict(s.Operation, s.tool, VerdictResend, s.Now), c.why)
	}
}

func TestSendingAgainHasANewKeyAndNeedsAsManyApprovalsUnderALooserRule(t *testing.T) {
	s := submitted(t, 2)
	s.approve(firstLead)
	s.approve(secondLead)
	s.lapse()
	key := s.IdempotencyKey
	s.rule.Count = 1
	s.settle(VerdictResend)
	s.want(Pending)
	s.wantBallot(2, 0, 2)
	if s.IdempotencyKey == key || len(s.Attempts) != 1 {
		t.Errorf("it has its old key, or %d attempts", len(s.Attempts))
	}
}

func TestReconcileNowNeedsSomethingToTry(t *testing.T) {
	check := func(s *story) error { return CheckReconcileNow(s.Operation, s.tool, func() bool { return true }) }
	s := submitted(t, 0)
	wantRefusal(t, check(s), msg.CannotBeReconciled(Queued.message()))
	s.send(lost)
	wantRefusal(t, check(s), msg.NothingToTry.Then(msg.Stuck(msg.ToolHasNoLookup, msg.NoResendWithoutKey)))

	s = submitted(t, 0, withKey)
	s.send(lost)
	wantRefusal(t, check(s), msg.Message{})
	s.do(func() *Change { return ReconcileNow(s.Operation, "user:operator", "") })
	if !s.DueAt.Equal(s.Now) {
		t.Errorf("it is due at %v", s.DueAt)
	}
	s.Pauses = []limits.Pause{{StartedAt: s.Now}}
	wantRefusal(t, check(s), msg.NothingWhilePaused)
}
