package mcptarget

import (
	"context"
	"errors"
	"net/http"

	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// Send makes the call at most once.
func (c *Client) Send(ctx context.Context, call target.Call, d target.Delivery) target.Answer {
	r, err := c.exchange(ctx, call, d, !call.IsRead)
	if errors.Is(err, mcpconn.ErrToolWrites) {
		return target.Answer{Outcome: target.Refused, Message: notARead, Problem: err.Error(), Signal: target.Signal{Reached: true}}
	} else if err != nil {
		return c.answerWithoutReply(call, err)
	}
	defer r.close()
	return r.answer()
}

func (c *Client) answerWithoutReply(call target.Call, err error) target.Answer {
	answer := target.Answer{Outcome: target.Unknown, Problem: c.describe(err), Signal: c.failureSignal(err)}
	answer.Accepted = errors.Is(err, mcpconn.ErrUnfinished)
	status, _ := errors.AsType[*mcpconn.StatusError](err)
	switch {
	case errors.As(err, new(*mcpconn.NotSentError)):
		answer.Outcome = target.NotSent
	case status != nil:
		answer.Outcome, answer.Status, answer.Excerpt = outcomeOfStatus(status.Status), status.Status, c.replies.Excerpt(status.Body)
		answer.RetryAfter, answer.StaleToken, answer.Accepted = status.RetryAfter, status.StaleToken, status.Status == http.StatusAccepted
	case call.IsRead && target.IsTooLarge(err):
		answer.Outcome, answer.TooLarge = target.Refused, true
	}
	return answer
}

// outcomeOfStatus judges an HTTP reply with no MCP message in it. Only a status that is given before any work is done counts as refused.
func outcomeOfStatus(status int) target.Outcome {
	switch status {
	case http.StatusTooManyRequests:
		return target.Retry
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType:
		return target.Refused
	default:
		return target.Unknown
	}
}

func (r *reply) answer() target.Answer {
	rule, problem := target.MatchingRule(r.call.Rules, r.vars, r.garbled)
	answer := target.Answer{Outcome: rule.Is, Excerpt: r.excerpt(), Signal: r.signal(rule)}
	answer.RetryAfter, answer.Message = answer.Throttle, rule.Say(r.vars, r.replies.Redact)
	if rule.Is == "" {
		answer.Outcome, answer.ByDefault = r.defaultOutcome(), true
	}
	switch {
	case r.tooLarge != nil:
		problem = r.tooLarge
	case answer.Outcome == target.Applied:
		problem = r.addResult(&answer)
	case r.failed() || answer.Outcome == target.Errored:
		r.addError(&answer)
	}
	if r.call.IsRead && answer.Outcome == target.Errored {
		answer.Outcome = target.Refused // No part of a read has an effect.
	}
	if r.call.IsRead && target.IsTooLarge(problem) {
		answer.Outcome, answer.TooLarge = target.Refused, true
	}
	if problem != nil {
		answer.Problem = r.replies.Excerpt(problem.Error())
	}
	return answer
}

func (r *reply) defaultOutcome() target.Outcome {
	switch {
	case !r.failed():
		return target.Applied
	case r.wasTurnedAway:
		return target.Refused
	case r.isLostAnswer():
		return target.Unknown
	default:
		return target.Errored
	}
}

func (r *reply) addResult(answer *target.Answer) (err error) {
	isContent := r.call.Result == nil
	if isContent {
		r.vars["item"] = r.content
	}
	answer.Result, err = r.replies.Result(r.call.Result, r.vars)
	answer.IsContent = isContent && err == nil
	return err
}

// addError passes on the server's whole error, as the agent would get it directly.
func (r *reply) addError(answer *target.Answer) {
	answer.ReportsError, answer.IsContent = true, true
	answer.Result = r.replies.Encode(r.content)
	if len(answer.Result) > r.replies.MaxResponse { // Escapes and redaction can make it grow.
		answer.Result = r.replies.Encode(textContent(answer.Excerpt))
	}
}

// signal is the Signal of a reply, given the outcome rule that fits it, if any.
func (r *reply) signal(rule target.OutcomeRule) target.Signal {
	signal := target.Signal{Reached: true}
	if rule.Is == target.NotSent {
		// An outage's reason is logged, where retention cannot erase it. So it does not quote the reply.
		signal = target.Signal{Outage: "by an outcome rule, a reply means that calls do not get through"}
	}
	signal.Throttle = outbound.RetryAfter(rule.Wait(r.vars), "")
	return signal
}
