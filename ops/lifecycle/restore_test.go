package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

func duringIncident(s *story) {
	s.incident = Incident{Number: 1, From: start.Add(-time.Minute), NoticedAt: start, Operators: operator.Groups}
}

func withLookup(s *story) { s.tool.Lookup = &target.Lookup{ByMarker: true} }

func TestAPossibleReplayGoesOnOnlyUnderAGuardOrAProof(t *testing.T) {
	lostSecret := func(s *story) { s.incident.LostSecret = true }
	for name, c := range map[string]struct {
		setUp []func(*story)
		// looksUp says that it is held for a lookup first.
		looksUp bool
		guard   Guard
	}{
		"no contract":               {nil, false, ByPerson},
		"a key":                     {[]func(*story){withKey}, false, ByKey},
		"a key, but a new secret":   {[]func(*story){withKey, withConclusiveLookup, lostSecret}, false, ByPerson},
		"a lookup":                  {[]func(*story){withLookup}, true, ByPerson},
		"a lookup and a key":        {[]func(*story){withLookup, withKey}, true, ByKey},
		"a conclusive lookup":       {[]func(*story){withConclusiveLookup}, true, ""},
		"a conclusive one, of jobs": {[]func(*story){withConclusiveLookup, withPoll}, true, ByPerson},
	} {
		t.Run(name, func(t *testing.T) {
			s := submitted(t, 0, append([]func(*story){duringIncident}, c.setUp...)...)
			if s.IsHeldByIncident() != c.looksUp || s.HasBeenTried() || !s.LookUpFrom().Equal(s.incident.From) {
				t.Fatalf("its risk is %+v", s.RestoreRisk)
			}
			if c.looksUp {
				s.wait(pastQuiet)
				s.reconcile(miss)
			}
			s.want(Pending)
			isGuarded := c.guard != ""
			if !s.AwaitsRelease() || !s.NeedsRelease() || s.IsGuardedBy(c.guard) != isGuarded || (s.Effect() == EffectUnknown) != isGuarded {
				t.Errorf("its risk is %+v, and its effect %s", s.RestoreRisk, s.Effect())
			}
		})
	}
}

func TestAForgottenSendThatIsFoundHasSucceededAndAReadIsLeftAlone(t *testing.T) {
	s := submitted(t, 1, withLookup)
	s.restore()
	s.reconcile(&target.Finding{Match: target.Hit})
	s.want(Succeeded, msg.KindForgotten, msg.KindLookupHit)

	read := submitted(t, 0, duringIncident, func(s *story) { s.tool.Kind = "read" })
	read.want(Queued)
	if FlagAfterRestore(read.Operation, read.incident, read.tool) != nil {
		t.Error("a read was put in doubt")
	}
}

func TestAnEndingWithNoEffectWaitsUntilTheRiskIsRuledOut(t *testing.T) {
	for ending, end := range map[State]func(*story){
		Rejected:  (*story).reject,
		Cancelled: func(s *story) { s.cancel() },
		Expired:   func(s *story) { s.wait(25 * time.Hour); s.enforceLimits() },
		Failed:    func(s *story) { s.approve(firstLead); s.send(target.Answer{Outcome: target.Refused}) },
	} {
		s := submitted(t, 1, duringIncident)
		end(s)
		s.want(Unknown)
		s.reconcile(nil)
		s.wait(pastQuiet)
		if ending == Rejected {
			wantRefusal(t, CheckVerdict(s.Operation, s.tool, VerdictResend, s.Now), msg.RejectionStands)
		}
		s.settle(VerdictNotApplied)
		s.want(ending, "needs_operator")
		if s.Error == nil || s.Effect() != EffectNone {
			t.Errorf("%s: its error is %+v, and its effect %s", ending, s.Error, s.Effect())
		}
	}
}

func TestAKeyThatHasExpiredByTheApprovalGuardsNothing(t *testing.T) {
	s := submitted(t, 1, duringIncident, withKey)
	s.wait(s.tool.ResendWindow())
	wantRefusal(t, CheckRoomForRevision(s.Operation), msg.KeyFixesContent)
	s.approve(firstLead)
	s.claim()
	s.reconcile(nil)
	s.want(Unknown, "needs_operator")
}

func TestNothingLostGivesAWriteItsApprovalsBack(t *testing.T) {
	for _, contract := range []func(*story){func(*story) {}, withKey, withLookup} {
		for need := range 2 {
			s := submitted(t, need, contract)
			if need > 0 {
				s.approve(firstLead)
			}
			s.restore()
			if NothingWasLost(s.Operation, 2, "operator") != nil {
				t.Error("another incident's close changed it")
			}
			s.do(func() *Change { return NothingWasLost(s.Operation, 1, "operator") })
			s.want(Queued)
			s.wantBallot(1, need, need)
		}
	}
}

func TestAnAttemptInFlightAtARestoreIsUnknownForANewQuietTime(t *testing.T) {
	s := submitted(t, 0, withConclusiveLookup)
	s.claim()
	s.restore()
	s.wait(pastQuiet - time.Second)
	s.reconcile(miss)
	s.want(Unknown, msg.KindLeaseLapsed)
	s.wait(time.Second)
	s.reconcile(miss)
	s.want(Pending)
}

func TestTheReceiptOfAnotherWriteLeavesNothingToTry(t *testing.T) {
	s := submitted(t, 0, duringIncident, func(s *story) { s.tool.HasReceipts = true })
	s.reconcile(&target.Finding{Match: target.Inconclusive, IsOtherWrite: true})
	s.want(Unknown, "needs_operator")
	wantRefusal(t, CheckVerdict(s.Operation, s.tool, VerdictResend, s.Now), msg.IDWasUsedBefore)
	s.settle(VerdictNotApplied)
	s.want(Failed)
}
