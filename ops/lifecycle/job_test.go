package lifecycle

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

var (
	acceptedAsJob = target.Answer{Outcome: target.Unknown, Accepted: true, Job: []byte(`{"job":1}`)}
	stillRunning  = target.Answer{Outcome: target.Unknown, Accepted: true}
	jobRefused    = target.Answer{Outcome: target.Refused, Status: 200, Message: "No room."}
)

func withPoll(s *story) { s.tool.Poll = &target.Poll{Poll: config.Poll{For: time.Hour}} }

func (s *story) poll(report target.Answer) *Change {
	s.t.Helper()
	return s.round(Round{Report: &report})
}

func TestAJobIsPolledToItsEndAndNeverSentAgain(t *testing.T) {
	s := submitted(t, 0, withPoll, withKey)
	s.send(acceptedAsJob)
	for i, step := range []struct {
		report     target.Answer
		events     int
		inProgress bool
	}{{stillRunning, 1, true}, {stillRunning, 0, true}, {lost, 1, false}, {lost, 0, false}, {stillRunning, 1, true}} {
		if c := s.poll(step.report); len(c.Events) != step.events || s.InProgress() != step.inProgress {
			t.Errorf("poll %d logged %v, and in progress is %t", i, c.Events, s.InProgress())
		}
	}
	s.wait(pastQuiet)
	wantRefusal(t, CheckVerdict(s.Operation, s.tool, VerdictNotApplied, s.Now), msg.JobIsUnderWay)
	s.poll(applied)
	s.want(Succeeded, msg.KindJobDone)
	if len(s.Attempts) != 1 || !bytes.Equal(s.SuccessResult(), applied.Result) || !slices.Contains(s.Milestones, WasPolled) {
		t.Errorf("it ended as %+v", s.Operation)
	}
}

func TestAFailedJobHasNoEffectUnlessAnEarlierAttemptIsInDoubt(t *testing.T) {
	s := submitted(t, 0, withPoll)
	s.send(acceptedAsJob)
	s.poll(jobRefused)
	s.want(Failed, msg.KindJobFailed)
	if s.Error.Message != "No room." {
		t.Errorf("its error is %+v", s.Error)
	}

	s = submitted(t, 0, withPoll, withKey, func(s *story) { s.tool.Budget.Attempts = 2 })
	s.send(lost)
	s.reconcile(nil)
	s.answer(acceptedAsJob)
	s.poll(jobRefused)
	s.want(Unknown, msg.KindJobFailed, "needs_operator")
}

func TestPollsWaitForTheJobsOwnRetryAfter(t *testing.T) {
	s, slow := submitted(t, 0, withPoll), acceptedAsJob
	slow.RetryAfter = 10 * time.Minute
	for _, step := range []func(){func() { s.send(slow) }, func() { s.poll(slow) }} {
		step()
		if wait := s.DueAt.Sub(s.Now); wait != slow.RetryAfter {
			t.Errorf("the next poll is in %s", wait)
		}
		s.Now = s.DueAt
	}
}

func TestAnOverdueJobCallsAnOperatorAndCanStillEnd(t *testing.T) {
	s := submitted(t, 0, withPoll)
	s.send(acceptedAsJob)
	round := Round{Report: &stillRunning, Claimed: s.Operation}
	if round.WantsLookup() || !(Round{}).WantsLookup() {
		t.Error("a job that is running in time is looked up, or a plain lost answer is not")
	}
	s.fireTimer()
	s.poll(stillRunning)
	round.Claimed = s.Operation
	if !s.NeedsOperator() || s.InProgress() || s.Now.Sub(start) != time.Hour || !round.WantsLookup() {
		t.Errorf("after %s its doubt is %+v", s.Now.Sub(start), s.Doubt)
	}
	s.poll(applied)
	s.want(Succeeded)
}

func TestALateAcceptanceStopsASendThatWasQueuedAgain(t *testing.T) {
	for _, isProvenAbsent := range []bool{false, true} {
		s := submitted(t, 0, withPoll, withConclusiveLookup)
		sent := s.lapse()
		if isProvenAbsent {
			s.reconcile(miss)
			s.want(Queued)
		}
		s.answerTo(sent, acceptedAsJob)
		if !s.InProgress() {
			t.Errorf("it is %s, with the doubt %+v", s.State, s.Doubt)
		}
	}
}

func TestALateAcceptanceOfAWriteThatHasEndedCallsAnOperator(t *testing.T) {
	s := submitted(t, 0)
	sent := s.lapse()
	s.settle(VerdictNotApplied)
	if c := s.answerTo(sent, stillRunning); s.State != Failed || !slices.Equal(c.Notices, []Notice{NoticeNeedsOperator}) {
		t.Errorf("it is %s, with the notices %v", s.State, c.Notices)
	}
}
