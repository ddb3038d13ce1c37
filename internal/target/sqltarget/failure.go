package sqltarget

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/countersign/countersign/internal/target"
)

// ruleMatch is the error by which an outcome rule rolls a transaction back.
type ruleMatch struct {
	rule  target.OutcomeRule
	reply target.Reply
}

func (m *ruleMatch) Error() string {
	return fmt.Sprintf("the outcome rule `%s` fits", m.rule.When.Source)
}

// failure names the outcome of a transaction that did not end in a confirmed commit.
func (c *Client) failure(call target.Call, err error) target.Answer {
	answer := target.Answer{Outcome: defaultOutcome(call, err), Problem: call.Describe(err), Signal: c.signal(err)}
	if match := matchingRule(call, err); match != nil && answer.Outcome != target.Unknown {
		answer.Outcome, answer.RetryAfter = match.rule.Is, match.reply.WaitOf(match.rule, "")
		answer.Throttle, answer.Message = answer.RetryAfter, match.reply.MessageOf(match.rule)
	}
	if reported := fromServer(err); reported != nil {
		answer.Excerpt = c.credentials.Describe(reported)
	}
	switch {
	case answer.Outcome != target.Refused && answer.Outcome != target.Errored:
	case call.IsRead:
		answer.Message = cmp.Or(answer.Message, "The read was refused: "+answer.Problem+".")
	case answer.Outcome == target.Refused:
		answer.Message = cmp.Or(answer.Message, "Nothing was changed: "+answer.Problem+".")
	default:
		answer.ReportsError = true
		answer.Excerpt = cmp.Or(answer.Excerpt, answer.Message, answer.Problem)
	}
	answer.TooLarge = errors.Is(err, errTooLarge) || errors.Is(err, target.ErrResultTooLarge)
	return answer
}

// defaultOutcome rests on one fact: a transaction that got no COMMIT has changed nothing.
func defaultOutcome(call target.Call, err error) target.Outcome {
	switch {
	case errors.Is(err, errCommitUnconfirmed):
		return target.Unknown
	case errors.Is(err, errOtherWrite):
		// Something was written under this ID, so "nothing happened" would mislead. The lookup calls an operator.
		return target.Unknown
	case errors.Is(err, errUnreachable), errors.Is(err, errTooLate):
		return target.NotSent
	case errors.Is(err, errStale):
		return target.Stale
	case isTransient(err), errors.Is(err, errFenced), errors.Is(err, errNotCompared), !call.IsRead && hasCode(err, readOnlyTransaction):
		return target.Retry
	default:
		return target.Refused
	}
}

// matchingRule returns the rule that rolled the transaction back, or that fits the server's error, or nil.
func matchingRule(call target.Call, err error) *ruleMatch {
	if match, ok := errors.AsType[*ruleMatch](err); ok {
		return match
	}
	reported := fromServer(err)
	if reported == nil || errors.Is(err, errUnreachable) || errors.Is(err, errNoReceipts) {
		return nil
	}
	// The rows and their count are null, so a rule about those cannot be evaluated, and does not fit.
	reply := target.NewReply(call)
	reply.Vars["item"] = nil
	reply.Vars["response"] = map[string]any{
		"rows": nil, "count": nil, "sqlstate": reported.code, "constraint": reported.constraint,
	}
	if rule := reply.FirstRule(call.Rules); rule.Is != "" {
		return &ruleMatch{rule: rule, reply: reply}
	}
	return nil
}
