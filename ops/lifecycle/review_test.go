package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
)

func TestAnythingThatWouldChangeWhatIsSentVoidsTheApprovals(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*story)
		cause  Cause
	}{
		"the object's version": {func(s *story) { s.object = &target.Object{Version: []byte(`2`)} }, CauseObjectChanged},
		"a header":             {func(s *story) { s.request.Headers, s.ConfigHash = map[string]string{"X": "y"}, "old" }, CauseRequestChanged},
		"the target":           {func(s *story) { s.tool.Target, s.ConfigHash = "other", "old" }, CauseRequestChanged},
		"who may approve":      {func(s *story) { s.rule.From = []string{"finance"} }, CauseRuleChanged},
	} {
		s := submitted(t, 1, withObject)
		s.approve(firstLead)
		approved := s.Digest
		c.change(s)
		s.claim()
		if s.want(Pending, string(c.cause)); s.Digest == approved || len(s.Ballot.Given) > 0 || len(s.Attempts) > 0 {
			t.Errorf("after a change to %s: %+v", name, s.Record)
		}
	}
}

func TestApprovalOfAChangedObjectIsRefusedAndKeepsTheCount(t *testing.T) {
	s := submitted(t, 2, withObject)
	seen := s.Seen()
	s.object, s.rule.Count = &target.Object{Version: []byte(`2`)}, 0
	if c := s.approve(firstLead); !fault.Is(c.Refusal, fault.StaleDigest) || !c.RequiresInCharge || s.Ballot.Need != 2 {
		t.Fatalf("the refusal is %v, and it needs %d", c.Refusal, s.Ballot.Need)
	}
	if _, err := Approve(s.Operation, approvals.Voter{Person: secondLead}, seen, "", s.review()); !fault.Is(err, fault.StaleDigest) {
		t.Errorf("an approval from the old page gave %v", err)
	}
	s.must(func() (*Change, error) { return Amend(s.Operation, identity.Caller{}, s.review().Draft) })
	s.want(Queued)
}

func TestTwinInDoubtNeedsAPerson(t *testing.T) {
	s := submitted(t, 0)
	s.TwinInDoubt = true
	s.claim()
	s.want(Pending, string(CauseTwinInDoubt))
}

func TestStaleWriteIsRevisedOnlyIfTheObjectHasChanged(t *testing.T) {
	for version, want := range map[string]State{`1`: Failed, `2`: Pending} {
		s := submitted(t, 1, withObject)
		s.approve(firstLead)
		s.send(target.Answer{Outcome: target.Stale})
		s.object = &target.Object{Version: []byte(version)}
		s.claim()
		s.want(want)
	}
}

func TestTimerRemindsAndThenExpires(t *testing.T) {
	s := submitted(t, 1)
	for _, step := range []struct {
		after  time.Duration
		notice Notice
	}{{23 * time.Hour, NoticeExpiring}, {24 * time.Hour, NoticeFinal}} {
		s.Now = TimerAt(s.Operation)
		if c := s.do(func() *Change { return FireTimer(s.Operation, s.tool) }); s.Now.Sub(s.CreatedAt) != step.after || c.Notices[0] != step.notice {
			t.Errorf("got %v after %s, want %v", c.Notices, s.Now.Sub(s.CreatedAt), step)
		}
	}
	s.want(Expired)
}

func TestAWriteProvenAbsentIsRevisedIfItsToolMovedWhileItWasInDoubt(t *testing.T) {
	s := submitted(t, 1, withConclusiveLookup)
	s.approve(firstLead)
	s.send(lost)
	moved := *s.tool
	moved.Target = "other desk"
	s.do(func() *Change { return ReconfigureSent(s.Operation, &moved, "desk") })
	s.wait(time.Hour / 2)
	s.reconcile(miss) // The configuration has been rolled back.
	s.want(Queued)

	s.tool = &moved
	s.claim()
	s.want(Pending, string(CauseRequestChanged))
}
