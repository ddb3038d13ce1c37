package sqltarget

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// ruleMatch is the error by which an outcome rule rolls a transaction back.
type ruleMatch struct {
	rule target.OutcomeRule
	vars expr.Vars
}

func (m *ruleMatch) Error() string {
	return fmt.Sprintf("the outcome rule `%s` fits", m.rule.When.Source)
}

// failure names the outcome of a transaction that did not end in a confirmed commit.
func (c *Client) failure(call target.Call, err error) target.Answer {
	answer := target.Answer{Outcome: defaultOutcome(call, err), Problem: c.describe(err), Signal: c.signal(err)}
	if match := matchingRule(call, err); match != nil && answer.Outcome != target.Unknown {
		answer.Outcome, answer.RetryAfter = match.rule.Is, outbound.RetryAfter(match.rule.Wait(match.vars), "")
		answer.Throttle, answer.Message = answer.RetryAfter, match.rule.Say(match.vars, c.Redact)
	}
	if reported := fromServer(err); reported != nil {
		answer.Excerpt = c.describe(reported)
	}
	if answer.Outcome == target.Errored && call.IsRead {
		answer.Outcome = target.Refused // No part of a read has an effect.
	}
	if answer.Outcome == target.Errored {
		answer.ReportsError = true
		answer.Excerpt = cmp.Or(answer.Excerpt, answer.Message, answer.Problem)
	}
	if answer.Outcome == target.Refused && answer.Message == "" {
		answer.Message = "Nothing was changed: " + answer.Problem + "."
		if call.IsRead {
			answer.Message = "The read was refused: " + answer.Problem + "."
		}
		answer.TooLarge = errors.Is(err, errTooLarge) || errors.Is(err, target.ErrResultTooLarge)
	}
	return answer
}

// defaultOutcome rests on one fact: a transaction that got no COMMIT has changed nothing.
func defaultOutcome(call target.Call, err error) target.Outcome {
	switch {
	case errors.Is(err, errCommitUnconfirmed):
		return target.Unknown
	case errors.Is(err, errOtherWrite): // Something was written under this ID, so "nothing happened" would mislead. The lookup calls an operator.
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
	vars := errorVars(call, reported)
	for _, rule := range call.Rules {
		// A rule about the rows cannot be evaluated for an error, and so does not fit it.
		if fits, _ := rule.When.Test(vars); fits {
			return &ruleMatch{rule: rule, vars: vars}
		}
	}
	return nil
}
