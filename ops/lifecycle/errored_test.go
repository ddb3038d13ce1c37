package lifecycle

import (
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
)

var (
	serverError = target.Answer{
		Outcome: target.Errored, ByDefault: true, ReportsError: true, Excerpt: "no such table", IsContent: true, Result: []byte(`{"content":[]}`),
	}
	errorByRule = target.Answer{Outcome: target.Errored, Excerpt: "the selector timed out"}
)

func withOnce(s *story) { s.tool.Once = &config.Once{} }

func TestAnErrorEndsAWriteAndCallsNoOperator(t *testing.T) {
	s := submitted(t, 0)
	s.claim()
	c := s.answerTo(s.Operation, serverError)

	s.want(Errored, "attempt_errored")
	if s.Effect() != EffectUnknown || !s.HasTargetError() || s.Error.Reply != "no such table" || s.SuccessResult() != nil || s.Result == nil {
		t.Errorf("its effect is %s, its error %+v and its result %s", s.Effect(), s.Error, s.Result)
	}
	if !slices.Equal(c.Notices, []Notice{NoticeFinal}) || s.InDoubt() || !TimerAt(s.Operation).IsZero() {
		t.Errorf("something is still to come: %v", c.Notices)
	}
	if until := s.CountsUntil(approvals.Charge{Millis: 1000}); !until.Equal(s.Since.Add(time.Second)) {
		t.Errorf("it counts under a cap until %v", until)
	}
}

func TestABusinessKeyKeepsAnErrorUnknownUnlessARuleSaysErrored(t *testing.T) {
	s := submitted(t, 0, withOnce)
	s.send(serverError)
	s.want(Unknown, "needs_operator")

	s = submitted(t, 0, withOnce)
	s.send(errorByRule)
	s.want(Errored)
}

func TestALookupIsTriedBeforeAnErrorEndsAWrite(t *testing.T) {
	for match, want := range map[target.Match]State{target.Hit: Succeeded, target.Miss: Errored, target.Inconclusive: Errored} {
		s := submitted(t, 0, withConclusiveLookup)
		if !WantsLookupFirst(serverError, s.tool) || WantsLookupFirst(errorByRule, s.tool) {
			t.Error("only an error that no rule fits is looked up")
		}
		answer := serverError
		answer.Finding = &target.Finding{Match: match, Result: []byte(`7`)}
		s.send(answer)
		s.want(want)
		if want == Succeeded && (s.Error != nil || string(s.Result) != `7` || s.ResultIsContent) {
			t.Errorf("it keeps some of the error: %+v, %s", s.Error, s.Result)
		}
	}
}

func TestAnErrorWhoseLookupIsLostIsLookedUpAgain(t *testing.T) {
	s := submitted(t, 0, withConclusiveLookup)
	answer := serverError
	answer.Finding = &target.Finding{Match: target.Inconclusive, IsUnanswered: true}
	s.send(answer)
	s.want(Unknown)
	if !s.HasTargetError() || s.Doubt.NeedsOperator {
		t.Errorf("its error is %+v, and its doubt %+v", s.Error, s.Doubt)
	}

	s.reconcile(&target.Finding{Match: target.Hit, Result: []byte(`7`)})
	s.want(Succeeded)
	if s.Error != nil || string(s.Result) != `7` || s.ResultIsContent {
		t.Errorf("it keeps some of the error: %+v, %s", s.Error, s.Result)
	}
}

func TestAnErrorSaysNothingOfAnEarlierAttempt(t *testing.T) {
	s := submitted(t, 0, withKey)
	s.send(lost)
	s.reconcile(nil)
	s.answer(errorByRule)
	s.want(Unknown)
}

func TestAnOperatorCanSayWhatCameOfAnError(t *testing.T) {
	for verdict, want := range map[Verdict]State{VerdictApplied: Succeeded, VerdictNotApplied: Failed, VerdictResend: "", VerdictAbandon: ""} {
		s := submitted(t, 0)
		s.claim()
		whileInFlight := s.Now
		s.wait(time.Second)
		s.answer(serverError)
		if CheckVerdict(s.Operation, s.tool, VerdictNotApplied, whileInFlight) == nil {
			t.Error("a page from before the answer may say that nothing happened")
		}
		if err := CheckVerdict(s.Operation, s.tool, verdict, s.Now); (err == nil) != (want != "") {
			t.Fatalf("%s: %v", verdict, err)
		} else if err != nil {
			continue
		}
		s.must(func() (*Change, error) {
			return Settle(s.Operation, "operator", Settlement{Verdict: verdict, Evidence: "I looked."}, nil)
		})
		s.want(want)
		if s.HasTargetError() || s.Result != nil {
			t.Errorf("%s: it keeps the error: %+v, %s", verdict, s.Error, s.Result)
		}
	}
}
