package lifecycle

import (
	"testing"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

func TestEachOutcomeClaimsOnlyWhatItShows(t *testing.T) {
	for outcome, want := range map[target.Outcome][3]State{
		// Plain, after a cancel was requested, and as a resend.
		target.Applied: {Succeeded, Succeeded, Succeeded},
		target.Refused: {Failed, Cancelled, Unknown},
		target.NotSent: {Queued, Cancelled, Unknown},
		target.Retry:   {Queued, Cancelled, Unknown},
		target.Stale:   {Queued, Cancelled, Unknown},
		target.Unknown: {Unknown, Unknown, Unknown},
	} {
		plain, cancelled, resent := submitted(t, 0), submitted(t, 0), submitted(t, 0, withKey)
		plain.claim()
		cancelled.claim()
		cancelled.do(func() *Change { return Cancel(cancelled.Operation, "agent:helper", "") })
		resent.send(lost)
		resent.reconcile(nil)
		for i, s := range []*story{plain, cancelled, resent} {
			s.answer(target.Answer{Outcome: outcome})
			s.want(want[i])
		}
	}
}

func TestLapsedLeaseIsUnknownAndOnlyALateSuccessChangesThat(t *testing.T) {
	for outcome, want := range map[target.Outcome]State{target.Applied: Succeeded, target.Refused: Unknown, target.NotSent: Unknown} {
		s := submitted(t, 0)
		s.claim()
		sent := new(*s.Operation)
		s.Now = TimerAt(s.Operation)
		s.do(func() *Change { return FireTimer(s.Operation, s.tool) })
		s.want(Unknown, msg.KindLeaseLapsed)
		s.answerTo(sent, target.Answer{Outcome: outcome})
		s.want(want)
		if s.answerTo(sent, applied) != nil {
			t.Error("a second answer to one attempt was recorded")
		}
	}
}

func TestOutageSpendsNoAttemptAndOtherFailuresDo(t *testing.T) {
	s := submitted(t, 0)
	for range 10 {
		s.send(target.Answer{Outcome: target.NotSent, Signal: target.Signal{Outage: "connection refused"}})
	}
	for range 3 {
		s.send(target.Answer{Outcome: target.Retry, Status: 429})
	}
	const want = "Every attempt (3) was used, and none took effect. Attempt 3 was told to try again later (HTTP 429)."
	s.want(Failed)
	if s.Error.Message != want || s.ErrorMessage.String() != want {
		t.Errorf("the error is %+v", s.Error)
	}
}

func TestLateAnswerDefeatsAProofOnlyIfItAcceptedTheRequest(t *testing.T) {
	for want, late := range map[State]target.Answer{Unknown: {Outcome: target.Unknown, Accepted: true}, Queued: {Outcome: target.Refused, Status: 409}} {
		s := submitted(t, 0, withConclusiveLookup)
		s.claim()
		sent := new(*s.Operation)
		s.wait(pastQuiet)
		s.do(func() *Change { return FireTimer(s.Operation, s.tool) })
		s.answerTo(sent, late)
		s.reconcile(miss)
		s.want(want)
	}
}

func TestOnlyAReadThatSucceedsLogsNoExcerpt(t *testing.T) {
	for _, isRead := range []bool{false, true} {
		for _, outcome := range []target.Outcome{target.Applied, target.Refused} {
			s := submitted(t, 0, func(s *story) {
				if isRead {
					s.tool.Kind = "read"
				}
			})
			s.claim()
			c := s.answerTo(s.Operation, target.Answer{Outcome: outcome, Excerpt: "reply", Result: []byte(`"reply"`)})
			if (c.Events[0].Evidence == nil) != (isRead && s.SuccessResult() != nil) {
				t.Errorf("read is %t and the outcome %s, and the evidence is %s", isRead, outcome, c.Events[0].Evidence)
			}
		}
	}
}

func TestOneRefusalOfAnExpiredTokenIsFree(t *testing.T) {
	s, refusal := submitted(t, 0), target.Answer{Outcome: target.Refused, Status: 401, StaleToken: true}
	s.send(refusal)
	s.want(Queued)
	s.send(refusal)
	s.want(Failed)
	if s.AttemptsUsed() != 1 {
		t.Errorf("it used %d attempts", s.AttemptsUsed())
	}
}

// lapse begins an attempt, and lets its lease and the quiet time run out. It returns what the sender holds.
func (s *story) lapse() *Operation {
	s.t.Helper()
	s.claim()
	sent := new(*s.Operation)
	s.fireTimer()
	s.wait(pastQuiet)
	return sent
}

func TestALateSuccessCorrectsAFinalState(t *testing.T) {
	s := submitted(t, 0)
	sent := s.lapse()
	s.settle(VerdictNotApplied)
	s.answerTo(sent, applied)
	s.want(Succeeded, msg.KindCorrected)
	if s.Error != nil {
		t.Errorf("it keeps the error %+v", s.Error)
	}
}
