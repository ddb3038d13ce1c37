package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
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
		"a lookup with no claim": func(l *lookup) { l.tool.Conclusive = false },
		"no marker sent":         func(l *lookup) { l.tool.SendsMarker = func(*Operation) bool { return false } },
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
		if l.reconcile(l.finding); (l.State == Queued) != (name == "") {
			t.Errorf("with %q it is %s", name, l.State)
		}
	}
}

func TestResendKeepsItsKeyAndStopsWhenTheKeyMayNotHold(t *testing.T) {
	s := submitted(t, 0, withKey)
	s.send(lost)
	key := s.IdempotencyKey
	s.reconcile(nil)
	if s.want(Executing); s.IdempotencyKey != key || s.Effect() != EffectUnknown {
		t.Errorf("the resend has the key %s and the effect %s", s.IdempotencyKey, s.Effect())
	}
	s.answer(lost)
	s.wait(s.tool.ResendWindow)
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
	s.want(Succeeded, "lookup_hit", KindDuplicateFound)
}

func TestOperatorCannotSayNothingHappenedBeforeTheQuietTime(t *testing.T) {
	s := submitted(t, 0)
	s.send(lost)
	early, again := s.Seen(), Settlement{Verdict: VerdictResend, Evidence: "Not there."}
	if err := CheckSettle(s.Operation, s.tool, early, again); !fault.Is(err, fault.WrongState) {
		t.Errorf("before the quiet time: %v", err)
	}
	s.wait(pastQuiet)
	if err := CheckSettle(s.Operation, s.tool, early, again); !fault.Is(err, fault.StaleDigest) {
		t.Errorf("from a page drawn before it: %v", err)
	}
	s.must(func() (*Change, error) { return nil, CheckSettle(s.Operation, s.tool, s.Seen(), again) })
	s.must(func() (*Change, error) { return Settle(s.Operation, "user:operator", again, s.review().Draft) })
	s.want(Pending)
}

func TestAResendPassesTheGateOfTheTargetThatGetsIt(t *testing.T) {
	s := submitted(t, 0, withKey, withConclusiveLookup)
	s.send(lost)
	moved := *s.tool
	moved.Target = "other"
	s.do(func() *Change { return ReconfigureSent(s.Operation, &moved, "desk") })

	// The configuration has been rolled back, and the other target's lane claims it first.
	s.reconcile(miss)

	if s.want(Unknown); s.Target != "desk" || s.DueAt.IsZero() {
		t.Fatalf("it is due at %v, at the target %s", s.DueAt, s.Target)
	}
	s.reconcile(miss)
	s.want(Executing)
}
