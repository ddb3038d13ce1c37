package lifecycle

import (
	"testing"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
)

func (s *story) edit(person identity.Person, params string) {
	s.t.Helper()
	s.params = params
	s.must(func() (*Change, error) { return Edit(s.Operation, approvals.Voter{Person: person}, s.review().Draft) })
}

func TestAnAmendmentVoidsApprovalsAndOldPagesEvenIfTheContentComesBack(t *testing.T) {
	s := submitted(t, 2)
	s.approve(firstLead)
	seen, key := s.Seen(), s.IdempotencyKey
	s.amend(`{"n":1}`)
	s.amend(`{}`)
	s.wantBallot(3, 0, 2)
	wantRefusal(t, CheckApprove(&s.Brief, approvals.Voter{Person: secondLead}, seen), msg.StaleDigest(3))
	wantRefusal(t, CheckAmend(s.Operation, helper, seen.Digest), msg.StaleDigest(3))
	if s.IdempotencyKey != key {
		t.Error("a key that the target has never seen was replaced")
	}
}

func TestOnlyAWaitingWriteIsAmendedAndOnlyForItsOwnUser(t *testing.T) {
	s := submitted(t, 0, func(s *story) { s.caller.User = &identity.User{Person: firstLead} })
	wantRefusal(t, CheckAmend(s.Operation, s.caller, s.Digest), msg.Message{})
	wantRefusal(t, CheckAmend(s.Operation, helper, s.Digest), msg.AmendNeedsToken)
	s.claim()
	wantRefusal(t, CheckAmend(s.Operation, s.caller, s.Digest), msg.CannotBeChanged(Executing.message()))
}

func TestAnEditVoidsApprovalsAndNeverLowersTheCount(t *testing.T) {
	s := submitted(t, 1)
	asked := s.Fingerprint
	s.rule.Count = 2
	s.edit(firstLead, `{"amount":650}`)
	s.wantBallot(2, 0, 2)
	s.approve(firstLead)

	s.rule.Count = 0
	s.edit(secondLead, `{"amount":5}`)
	s.wantBallot(3, 0, 2)
	if !s.wasAskedWith(asked) {
		t.Error("the agent's own call no longer finds it")
	}

	s.amend(`{"amount":6}`)
	s.wantBallot(4, 0, 2)
	if s.Edited || s.wasAskedWith(asked) {
		t.Error("after the agent's amendment it still counts as edited")
	}
	s.approve(secondLead)
	s.want(Pending)
	s.approve(firstLead)
	s.send(applied)
}
