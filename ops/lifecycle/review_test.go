package lifecycle

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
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
		s.want(Pending, string(c.cause))
		if s.Digest == approved || len(s.Ballot.Given) > 0 || len(s.Attempts) > 0 {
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
	s.wantBallot(2, 0, 2)
	s.amend(`{"n":1}`)
	s.wantBallot(3, 0, 0)
	s.send(applied)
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

func TestANewRuleAppliesToAPendingWriteAndTellsWhoeverIsNewlyAsked(t *testing.T) {
	s := submitted(t, 2)
	s.approve(firstLead)
	s.rule.From = operator.Groups
	if !NeedsReview(s.Operation, "new") || NeedsReview(s.Operation, s.ConfigHash) {
		t.Error("it needs a review under its own configuration, or none under another")
	}
	if c := s.applyConfiguration(); !slices.Equal(c.Notices, []Notice{NoticePending}) || !c.RequiresInCharge {
		t.Errorf("the change is %+v", c)
	}
	s.want(Pending, "rule_updated")
	s.wantBallot(1, 0, 2)
}

func TestAnObjectThatNeverStopsChangingDeniesTheWrite(t *testing.T) {
	s := submitted(t, 0, withObject)
	for version := range maxRevisions {
		s.object = &target.Object{Version: fmt.Append(nil, version+2)}
		s.claim()
	}
	s.want(Denied)
}

func TestALooserRuleReleasesNothingWhenTheRequestChangesToo(t *testing.T) {
	s := submitted(t, 1)
	s.rule.Count, s.request.URL = 0, "https://desk.test/refunds"
	s.applyConfiguration()
	s.want(Pending, string(CauseRequestChanged))
	s.wantBallot(2, 0, 1)
	s.approve(firstLead)
	s.send(applied)
}
