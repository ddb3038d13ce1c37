package mcptarget

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// Send makes the call at most once.
func (c *Client) Send(ctx context.Context, call target.Call, d target.Delivery) target.Answer {
	r, err := c.exchange(ctx, call, d)
	if err != nil {
		return c.answerWithoutReply(call, err)
	}
	defer r.close()
	return r.answer()
}

func (c *Client) answerWithoutReply(call target.Call, err error) target.Answer {
	answer := target.Answer{Outcome: target.Unknown, Problem: c.describe(err), Signal: c.failureSignal(err), Accepted: errors.Is(err, errUnfinished)}
	status, _ := errors.AsType[*mcpconn.StatusError](err)
	switch {
	case errors.As(err, new(*mcpconn.NotSentError)):
		answer.Outcome = target.NotSent
	case status != nil:
		answer.Outcome, answer.Status, answer.Excerpt = outcomeOfStatus(status.Status), status.Status, c.replies.Excerpt(status.Body)
		answer.RetryAfter, answer.StaleToken, answer.Accepted = status.RetryAfter, status.StaleToken, status.Status == http.StatusAccepted
	case call.IsRead && target.IsTooLarge(err):
		answer.Outcome, answer.TooLarge = target.Refused, true
	case errors.Is(err, errWantsInput):
		if answer.Excerpt, answer.ReportsError = answer.Problem, true; call.IsRead {
			answer.Outcome = target.Refused
		}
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
	if rule.Is == "" {
		rule.Is = r.defaultOutcome()
	}
	answer := target.Answer{Outcome: rule.Is, Excerpt: r.excerpt(), ReportsError: r.failed(), Signal: r.signal(rule)}
	answer.RetryAfter, answer.Message = answer.Throttle, rule.Say(r.vars, r.replies.Redact)
	if answer.Outcome == target.Applied {
		isContent := r.call.Result == nil && r.content != nil
		if isContent {
			r.vars["item"] = r.content
		}
		answer.Result, problem = r.replies.Result(r.call.Result, r.vars)
		answer.IsContent = isContent && problem == nil
	}
	if r.call.IsRead && target.IsTooLarge(problem) {
		answer.Outcome, answer.TooLarge = target.Refused, true
	}
	if problem != nil {
		answer.Problem = r.replies.Excerpt(problem.Error())
	}
	return answer
}

// aboutOutput matches the "invalid parameters" with which some releases of the
// TypeScript SDK report that a tool has run, and that its result does not fit its schema.
var aboutOutput = regexp.MustCompile(`(?i)output (validation|schema)|structured content`)

func (r *reply) defaultOutcome() target.Outcome {
	switch {
	case r.wasTurnedAway(), r.isError && r.call.IsRead:
		return target.Refused
	case r.failed():
		return target.Unknown // The server may have done half of it.
	default:
		return target.Applied
	}
}

// wasTurnedAway reports whether the reply is a JSON-RPC error that comes before the tool runs.
func (r *reply) wasTurnedAway() bool {
	e := r.rpcError
	return e != nil && (e.Code == mcpconn.CodeMethodNotFound || e.Code == mcpconn.CodeInvalidParams && !aboutOutput.MatchString(e.Message))
}

// signal is the Signal of a reply, given the outcome rule that fits it, if any.
func (r *reply) signal(rule target.OutcomeRule) target.Signal {
	signal := target.Signal{Reached: true}
	if rule.Is == target.NotSent {
		signal = target.Signal{Outage: "by an outcome rule, this reply means that calls do not get through: " + r.excerpt()}
	}
	signal.Throttle = outbound.RetryAfter(rule.Wait(r.vars), "")
	return signal
}
