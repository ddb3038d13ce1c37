package lifecycle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

const pastQuiet = 70 * time.Second

func TestAbsenceIsProvenOnlyIfEveryConditionHolds(t *testing.T) {
	type lookup struct {
		*story
		finding *target.Finding
	}
	for name, spoil := range map[string]func(*lookup){
		"":                       func(*lookup) {},
		"a lookup with no claim": func(l *lookup) { l.tool.Lookup.Conclusive = false },
		"no marker sent":         func(l *lookup) { l.omitsMarker = true },
		"another target":         func(l *lookup) { l.tool.Target = "other" },
		"another account":        func(l *lookup) { l.tool.Account = "theirs" },
		"another contract":       func(l *lookup) { l.tool.Contract = "v2" },
		"an accepted request":    func(l *lookup) { l.Attempts[0].Accepted = true },
		"too early":              func(l *lookup) { l.wait(-time.Second) },
		"a longer quiet time":    func(l *lookup) { l.tool.Quiet *= 2 },
		"an incomplete view":     func(l *lookup) { l.finding = &target.Finding{Match: target.Inconclusive} },
		"a newer configuration":  func(l *lookup) { l.gate.InCharge = false },
	} {
		l := &lookup{submitted(t, 0, withConclusiveLookup), miss}
		l.send(lost)
		l.wait(pastQuiet)
		spoil(l)
		l.reconcile(l.finding)
		if (l.State == Queued) != (name == "") {
			t.Errorf("with %q it is %s", name, l.State)
		}
	}
}

func TestResendKeepsItsKeyAndStopsWhenTheKeyMayNotHold(t *testing.T) {
	s := submitted(t, 0, withKey)
	s.send(lost)
	key := s.IdempotencyKey
	s.reconcile(nil)
	s.want(Executing)
	if s.IdempotencyKey != key || s.Effect() != EffectUnknown {
		t.Errorf("the resend has the key %s and the effect %s", s.IdempotencyKey, s.Effect())
	}
	s.answer(lost)
	s.wait(s.tool.ResendWindow())
	s.reconcile(nil)
	s.want(Unknown, "needs_operator")
}

func TestNothingIsResentOnceItsApproverHasLostTheirGroup(t *testing.T) {
	approver := identity.Person{Subject: "leaver", Groups: []string{"leads"}}
	s := submitted(t, 1, withKey)
	s.approve(approver)
	s.send(lost)
	s.Losses = []approvals.Loss{{Person: approver.Key(), Membership: "leads", At: s.Now.Add(time.Millisecond)}}
	s.reconcile(nil)
	s.want(Unknown, "needs_operator")
}

func TestLookupSettlesALostAnswerAndReportsADuplicate(t *testing.T) {
	s := submitted(t, 0, withConclusiveLookup, withKey)
	s.send(lost)
	s.reconcile(&target.Finding{Match: target.Inconclusive})
	s.want(Unknown)
	s.reconcile(&target.Finding{Match: target.Hit, Hits: 2})
	s.want(Succeeded, "lookup_hit", msg.KindDuplicateFound)
}

func TestAResendPassesTheGateOfTheTargetThatGetsIt(t *testing.T) {
	s := submitted(t, 0, withKey, withConclusiveLookup)
	s.send(lost)
	moved := *s.tool
	moved.Target = "other"
	s.do(func() *Change { return ReconfigureSent(s.Operation, &moved, "desk") })

	// The configuration has been rolled back, and the other target's lane claims it first.
	s.reconcile(miss)

	s.want(Unknown)
	if s.Target != "desk" || s.DueAt.IsZero() {
		t.Fatalf("it is due at %v, at the target %s", s.DueAt, s.Target)
	}
	s.reconcile(miss)
	s.want(Executing)
}

func TestARefusedResendSaysNothingOfTheLostAnswer(t *testing.T) {
	for status, outcome := range map[int]target.Outcome{401: target.Refused, 412: target.Stale, 429: target.Retry} {
		s := submitted(t, 0, withKey, func(s *story) { s.tool.Budget.Attempts = 2 })
		s.send(lost)
		s.reconcile(nil)
		c := s.answerTo(s.Operation, target.Answer{Outcome: outcome, Status: status})
		s.want(Unknown, "needs_operator")
		if !strings.Contains(c.Events[0].Note, fmt.Sprint("HTTP ", status)) || !strings.Contains(c.Events[1].Note, "no attempts are left") {
			t.Errorf("the events are %+v", c.Events)
		}
	}
}

func TestAnOperatorIsToldWhyNothingIsResent(t *testing.T) {
	for why, spoil := range map[string]func(*story){
		"the target may have forgotten the idempotency key": func(s *story) { s.wait(s.tool.ResendWindow()) },
		msg.NoResendPastDeadline.String():                   func(s *story) { s.wait(s.tool.Budget.Deadline) },
		msg.NoResendAfterCancel.String():                    func(s *story) { s.RunCancelled = true },
		msg.NoResendWithoutKey.String():                     func(s *story) { s.tool.Idempotency = nil },
	} {
		s := submitted(t, 0, withKey)
		s.send(lost)
		spoil(s)
		events := s.round(Round{}).Events
		if note := events[len(events)-1].Note; !s.NeedsOperator() || len(s.Attempts) > 1 || !strings.Contains(note, why) {
			t.Errorf("the operator is told %q, want %q", note, why)
		}
	}
}
