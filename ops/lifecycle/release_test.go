package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

var operator = identity.Person{Subject: "operator", Groups: []string{"sre"}}

// restore opens an incident, and then judges the write as the checks do.
func (s *story) restore() {
	s.wait(time.Minute)
	in := Incident{Number: 1, From: s.Now.Add(-time.Minute), NoticedAt: s.Now, Operators: operator.Groups}
	s.do(func() *Change { return FlagAfterRestore(s.Operation, in, s.tool) })
	s.rule = s.rule.ForRelease(in.Operators)
}

func TestWriteThatIsProvenAbsentWaitsForAnApprovalFromAfterTheRestore(t *testing.T) {
	for need, mayRelease := range map[int]identity.Person{0: operator, 1: secondLead} {
		s := submitted(t, need, withConclusiveLookup)
		if need > 0 {
			s.approve(firstLead)
		}
		s.restore()
		s.wait(2 * time.Minute)
		s.reconcile(miss)
		s.want(Pending, msg.KindAbsenceProven)
		if isAsked := s.Ballot.CheckDecide(operator, nil) == nil; isAsked != (need == 0) || s.Effect() != EffectNone {
			t.Errorf("with %d approvals needed, the operator is asked: %t; its effect is %s", need, isAsked, s.Effect())
		}
		s.approve(mayRelease)
		s.send(applied)
	}
}

func TestLostAnswerFromBeforeARestoreIsResentOnlyAfterAnApproval(t *testing.T) {
	s := submitted(t, 0, withKey)
	s.send(lost)
	key := s.IdempotencyKey
	s.restore()
	s.reconcile(nil)
	s.want(Pending)
	if s.Effect() != EffectUnknown || !s.HoldsTwins() {
		t.Errorf("its effect is %s", s.Effect())
	}
	s.approve(operator)
	s.send(applied)
	if s.IdempotencyKey != key {
		t.Error("it was resent under another key")
	}
}

func TestNothingLostEndsOnlyTheIncidentsOwnDoubt(t *testing.T) {
	s := submitted(t, 0, withKey)
	s.send(lost)
	s.restore()
	s.reconcile(nil)
	s.do(func() *Change { return NothingWasLost(s.Operation, 1, "operator") })
	s.want(Queued)
	s.cancel()
	s.want(Unknown)
}

func TestForecastOfNotAppliedIsWhatSettlingDoes(t *testing.T) {
	for want, prepare := range map[State]func(*story){
		Failed:    func(s *story) { s.send(lost) },
		Pending:   (*story).restore,
		Cancelled: func(s *story) { s.restore(); s.cancel() },
	} {
		s := submitted(t, 0)
		prepare(s)
		if got := s.StateIfNotApplied(); got != want {
			t.Errorf("the forecast is %s, want %s", got, want)
		}
		s.must(func() (*Change, error) {
			return Settle(s.Operation, "operator", Settlement{Verdict: VerdictNotApplied}, nil)
		})
		s.want(want)
	}
}

func TestRevokedKeyStopsAResendThatNobodyApproved(t *testing.T) {
	for need, isResent := range map[int]bool{0: false, 1: true} {
		s := submitted(t, need, withKey)
		if need > 0 {
			s.approve(firstLead)
		}
		s.send(lost)
		s.AgentKeys, s.RevokedKeys = []string{"leaked"}, []string{"leaked"}
		s.reconcile(nil)
		if (s.State == Executing) != isResent {
			t.Errorf("with %d approvals it is %s", need, s.State)
		}
	}
}
