package lifecycle

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// maxFreeAttempts bounds an operation's record. Past it, an outage spends attempts like any failure.
const maxFreeAttempts = 100

const kindLateAnswer = "late_answer"

// RecordAnswer takes the answer to the last attempt of sent, which is o as its
// sender claimed it. Recording the same answer twice changes nothing. tool may be nil.
func RecordAnswer(o, sent *Operation, answer target.Answer, tool *Tool) *Change {
	number := len(sent.Attempts)
	// If the sender's commit was lost, another replica's attempt may have the same number. The start tells them apart.
	if len(o.Attempts) < number || !o.Attempts[number-1].StartedAt.Equal(sent.Attempts[number-1].StartedAt) || o.Attempts[number-1].Answered {
		return nil
	}
	c := newChange(o)
	answer.Outcome = c.outcomeOf(answer, tool)
	attempt := &c.Attempts[number-1]
	attempt.Answered, attempt.Status, attempt.Accepted = true, answer.Status, answer.Accepted && !c.IsRead
	e := answerEvent(countUsed(c.Attempts[:number]), answer)
	switch inTime := c.State == Executing && number == len(c.Attempts); {
	case answer.Outcome == target.Applied:
		attempt.Outcome = target.Applied
		wasSucceeded := c.State == Succeeded
		c.succeed(answer.Result, e, !inTime)
		if !wasSucceeded {
			c.ResultIsContent = answer.IsContent
		}
	case inTime && answer.Finding != nil && answer.Finding.Match == target.Hit:
		attempt.Outcome = answer.Outcome
		c.log(e)
		c.found(*answer.Finding, tool)
	case inTime && c.isFree(answer):
		attempt.Free, e = true, e.then(msg.DoesNotCount)
		if answer.StaleToken {
			answer.Outcome, e = target.Retry, e.then(msg.NextHasNewToken)
		}
		c.endAttempt(answer, tool, e)
	case inTime:
		c.endAttempt(answer, tool, e)
	case attempt.Accepted && c.State != Succeeded:
		c.acceptedLate(number, answer, tool, e.as(kindLateAnswer).then(msg.LateShowsAccepted))
	default:
		attempt.Outcome = cmp.Or(attempt.Outcome, answer.Outcome)
		c.log(e.as(kindLateAnswer).then(msg.LateChangesNothing))
	}
	return c
}

// isFree reports whether the attempt that ends with answer says nothing about the operation, and so should not count.
func (o *Operation) isFree(answer target.Answer) bool {
	renewedToken := func(a Attempt) bool { return a.Free && !a.IsStandIn && a.Outcome != target.NotSent }
	switch {
	case len(o.Attempts)-o.AttemptsUsed() >= maxFreeAttempts:
		return false
	case answer.Outcome == target.NotSent:
		return answer.Outage != ""
	default:
		return answer.Outcome == target.Refused && answer.StaleToken && !slices.ContainsFunc(o.Attempts, renewedToken)
	}
}

// acceptedLate takes a late answer which shows that the request may still be carried out, whatever was concluded meanwhile.
func (c *Change) acceptedLate(number int, answer target.Answer, tool *Tool, e event) {
	attempt := &c.Attempts[number-1]
	switch isCurrent := attempt.Revision == c.RevisionNumber; {
	case isCurrent && c.State == Queued:
		c.move(OnLateAcceptance, e)
		c.markInDoubt(attempt)
		c.followJob(number, answer, tool)
		c.planRecovery(tool, true)
	case isCurrent && c.Doubt != nil:
		c.log(e)
		if c.followJob(number, answer, tool); c.State == Unknown && c.HasJob() && !c.IsLeased() {
			c.planRecovery(tool, true)
		}
	default:
		if isCurrent && c.State == Executing {
			c.markInDoubt(attempt)
		}
		c.log(e.then(msg.CheckTheTarget))
		c.notify(NoticeNeedsOperator)
	}
}

// succeed takes proof that the write was applied, which overrules any state.
func (c *Change) succeed(result jsontext.Value, e event, isLate bool) {
	if c.State == Succeeded {
		c.log(e.as(kindLateAnswer).then(msg.HadAlreadySucceeded))
		return
	}
	if isLate {
		e = e.as(KindCorrected).then(msg.CorrectsState(msg.State(string(c.State))))
	}
	if c.IsHeldByIncident() {
		e = e.then(msg.AppliedWhileForgotten)
	}
	if c.CancelRequested && !c.IsRead {
		e = e.then(msg.AppliedDespiteCancel)
	}
	c.Error, c.ErrorMessage, c.ResultIsContent = nil, msg.Message{}, false
	if !c.Erased {
		c.Result = result
	}
	c.move(OnApplied, e)
	c.planConfirmation(0)
}

// endAttempt ends the attempt in flight with anything but success. tool may be nil.
func (c *Change) endAttempt(answer target.Answer, tool *Tool, e event) {
	attempt := &c.Attempts[len(c.Attempts)-1]
	attempt.Outcome = answer.Outcome
	if c.Doubt != nil && answer.Outcome != target.Unknown {
		e = e.then(msg.SaysNothingOfEarlier)
	}
	switch {
	case answer.Outcome == target.Unknown && !c.IsRead:
		if answer.Job != nil {
			e = e.then(msg.JobAccepted)
		}
		c.move(OnUnclear, e)
		c.markInDoubt(attempt)
		c.followJob(len(c.Attempts), answer, tool)
	case answer.Outcome == target.Refused:
		c.move(OnRefused, e)
	case answer.Outcome == target.Errored && c.Doubt != nil:
		c.move(OnErrored, e)
		c.markInDoubt(attempt)
	case answer.Outcome == target.Errored:
		c.move(OnErrored, e)
	default:
		c.move(OnNotTaken, e)
	}
	switch c.State {
	case Unknown:
		if c.IsHeldByIncident() && c.RestoreRisk.Ending == Failed {
			c.setRefusal(answer)
		}
		if answer.ReportsError {
			c.setTargetError(answer)
		}
		c.planRecovery(tool, true)
	case Errored:
		c.setTargetError(answer)
	case Failed:
		c.setRefusal(answer)
		c.keepErrorContent(answer)
	case Queued:
		c.Stale = answer.Outcome == target.Stale
		c.retryLater(answer, tool)
	default:
	}
}

func (c *Change) retryLater(answer target.Answer, tool *Tool) {
	if c.AttemptsLeft() == 0 {
		c.enforceLimits()
		c.setError(c.Error.Code, c.ErrorMessage.Then(answerEvent(c.AttemptsUsed(), answer).message), cmp.Or(answer.Message, answer.Excerpt, answer.Problem))
		c.keepErrorContent(answer)
	} else if !c.Stale && tool != nil && !c.Attempts[len(c.Attempts)-1].Free {
		wait := jitter(backoffCeiling(tool.Backoff, c.AttemptsUsed()-1))
		if answer.RetryAfter > answer.Throttle { // A throttle holds the whole target instead, where an operator can lift it.
			wait = max(wait, answer.RetryAfter)
		}
		c.dueAfter(wait)
	}
}

func (c *Change) setRefusal(answer target.Answer) {
	switch {
	case answer.TooLarge:
		c.setError("response_too_large", msg.ReplyTooLarge, "")
	case answer.Message != "":
		c.setError(string(target.Refused), msg.Verbatim(answer.Message), answer.Excerpt)
	case answer.Status == 0:
		c.setError(string(target.Refused), msg.RefusedByTarget, answer.Excerpt)
	default:
		c.setError(string(target.Refused), msg.RefusedWithStatus(answer.Status), answer.Excerpt)
	}
}

var outcomeMessages = map[target.Outcome]msg.Message{
	target.NotSent: msg.OutcomeNotSent, target.Applied: msg.OutcomeApplied, target.Refused: msg.OutcomeRefused,
	target.Retry: msg.OutcomeRetry, target.Stale: msg.OutcomeStale, target.Unknown: msg.OutcomeUnknown,
	target.Errored: msg.OutcomeErrored,
}

func answerEvent(number int, answer target.Answer) event {
	message := msg.AttemptEnded(number, outcomeMessages[answer.Outcome])
	if answer.Status != 0 {
		message = msg.AttemptEndedWithStatus(number, outcomeMessages[answer.Outcome], answer.Status)
	}
	return event{
		kind: "attempt_" + string(answer.Outcome), message: message,
		evidence: Evidence{Detail: cmp.Or(answer.Message, answer.Problem), Reply: answer.Excerpt},
	}
}
