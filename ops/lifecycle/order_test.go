package lifecycle

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

func following(predecessors ...*story) func(*story) {
	return func(s *story) {
		for _, p := range predecessors {
			s.after = append(s.after, &p.Brief)
		}
	}
}

func (s *story) follow(predecessors ...*story) {
	s.t.Helper()
	var operations []*Brief
	for _, p := range predecessors {
		operations = append(operations, &p.Brief)
	}
	s.do(func() *Change { return Follow(s.Operation, operations) })
}

func TestAFollowerIsSentOnlyOnceAllItsPredecessorsHaveSucceeded(t *testing.T) {
	first, second := submitted(t, 0), submitted(t, 0)
	s := submitted(t, 1, following(first, second))
	if c := s.approve(firstLead); CanBeginAtOnce(c, s.tool) {
		t.Error("its approval would send it")
	}

	first.send(applied)
	s.follow(first, second)
	s.wait(2 * s.tool.Budget.Deadline) // Its deadline has not begun.
	s.claim()
	s.want(Queued)
	if !s.DueAt.IsZero() {
		t.Error("it is due while one predecessor still waits")
	}

	second.send(applied)
	s.follow(first, second)
	s.send(applied)
	s.want(Succeeded, "predecessor_succeeded")
}

func TestAFollowerIsCancelledUnlessItsPredecessorSucceeds(t *testing.T) {
	confirming := func(status ConfirmStatus) func(*story) {
		return func(p *story) {
			p.send(applied)
			p.Confirmation.Status = status
		}
	}
	for name, c := range map[string]struct {
		end    func(*story)
		want   State
		reason string
	}{
		"refused":           {func(p *story) { p.send(target.Answer{Outcome: target.Refused}) }, Cancelled, "ended as failed"},
		"errored":           {func(p *story) { p.send(serverError) }, Cancelled, "ended as errored"},
		"needs an operator": {func(p *story) { p.send(lost) }, Cancelled, "needs an operator"},
		"not confirmed":     {confirming(NotConfirmed), Cancelled, "not confirmed"},
		"unchecked":         {confirming(Unchecked), Cancelled, "not confirmed"},
		"being confirmed":   {confirming(ToConfirm), Queued, ""},
		"being looked up":   {func(p *story) { withConclusiveLookup(p); p.send(lost) }, Queued, ""},
	} {
		p := submitted(t, 0)
		before := submitted(t, 0, following(p))
		c.end(p)
		before.follow(p)
		for _, s := range []*story{before, submitted(t, 0, following(p))} {
			if s.State != c.want || !s.DueAt.IsZero() || s.WasRefused() || c.reason != "" && !strings.Contains(s.Error.Message, c.reason) {
				t.Errorf("%s: its follower is %s, due at %v, with %+v", name, s.State, s.DueAt, s.Error)
			}
		}
	}
}

func TestNobodyIsAskedToApproveWhatFollowsARejection(t *testing.T) {
	p := submitted(t, 1)
	p.must(func() (*Change, error) { return Reject(p.Operation, approvals.Voter{Person: firstLead}, p.Seen(), "") })
	p.after = []*Brief{&p.Brief}
	c, err := Submit(New(helper, Intent{Tool: "open"}, "op-2", p.Now), p.review().Draft)
	if err != nil || c.State != Cancelled || !slices.Equal(c.Notices, []Notice{NoticeFinal}) {
		t.Errorf("it is %s, with the notices %v (%v)", c.State, c.Notices, err)
	}
}

func TestChainsAndWhatTheyImply(t *testing.T) {
	refund, alone, sideBySide := submitted(t, 1), submitted(t, 1), submitted(t, 1)
	note := submitted(t, 1, following(refund))
	mail := submitted(t, 1, following(note, sideBySide))
	all := []*Brief{&mail.Brief, &alone.Brief, &note.Brief, &sideBySide.Brief, &refund.Brief}

	if last := ImpliedPredecessors(all); !slices.Equal(last, all[:2]) {
		t.Errorf("a next write would follow %d writes, want the mail and the lone one", len(last))
	}
	singles, chains := Chains(all)
	if !slices.Equal(singles, all[1:2]) || len(chains) != 1 || len(chains[0]) != 4 || !slices.IsSortedFunc(chains[0], BySubmission) {
		t.Errorf("got %d alone, and the chains %v", len(singles), chains)
	}
}

func TestATargetThatTakesWritesInTurnStillTakesReads(t *testing.T) {
	inTurn := func(s *story) {
		s.gate.Concurrency, s.gate.WritesInTurn, s.gate.Leased, s.gate.Writing = 16, true, 1, 1
	}
	write, read := submitted(t, 0, inTurn), submitted(t, 0, inTurn, func(s *story) { s.tool.Kind = "read" })
	write.claim()
	read.claim()
	write.want(Queued)
	read.want(Executing)
}

func TestALongAttemptKeepsItsLeaseOnlyWhileItsSenderRenewsIt(t *testing.T) {
	s := submitted(t, 0, func(s *story) { s.tool.Timeout = 10 * time.Minute })
	s.claim()
	sent := s.Operation
	for range 20 {
		s.wait(RenewEvery)
		s.do(func() *Change { return RenewLease(s.Operation, sent) })
		s.do(func() *Change { return FireTimer(s.Operation, s.tool) })
	}
	s.want(Executing)

	s.wait(shortLease + LeaseMargin)
	s.do(func() *Change { return FireTimer(s.Operation, s.tool) })
	s.want(Unknown, msg.KindLeaseLapsed)
	if !s.Doubt.QuietUntil.Equal(sent.CreatedAt.Add(s.tool.Timeout+s.tool.Quiet)) || RenewLease(s.Operation, sent) != nil {
		t.Errorf("its quiet time ends at %v, or its lease can be revived", s.Doubt.QuietUntil)
	}
}

func TestASessionEndsOnlyWithoutOpenWork(t *testing.T) {
	for _, c := range []struct {
		use             SessionUse
		needsRoom, want bool
	}{
		{SessionUse{IdleFor: time.Minute}, false, false},
		{SessionUse{IdleFor: time.Minute}, true, true},
		{SessionUse{IdleFor: time.Second}, true, false},
		{SessionUse{IdleFor: time.Hour}, false, true},
		{SessionUse{IdleFor: time.Second, HasEnded: true}, false, true},
		{SessionUse{IdleFor: time.Hour, HasEnded: true, HasOpenWork: true}, true, false},
		{SessionUse{IdleFor: time.Second, IsLost: true, HasOpenWork: true}, false, true},
		{SessionUse{HasEnded: true, IsLost: true}, true, false},
	} {
		if got := c.use.ShouldEnd(c.needsRoom); got != c.want {
			t.Errorf("%+v, needing room: %t: got %t", c.use, c.needsRoom, got)
		}
	}
}
