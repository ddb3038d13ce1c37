package httptarget

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// Send puts the request on the wire at most once.
func (c *Client) Send(ctx context.Context, targetCall target.Call, d target.Delivery) target.Answer {
	call, extra := boundCall{targetCall, c}, map[string]string{}
	if call.KeyName != "" {
		extra[call.KeyName] = d.IdempotencyKey
	}
	if d.Traceparent != "" {
		extra["Traceparent"] = d.Traceparent
	}
	r, err := exchange(ctx, call, d.Request, extra)
	switch {
	case errors.Is(err, outbound.ErrNotSent):
		return target.Answer{Outcome: target.NotSent, Problem: call.client.replies.Excerpt(err.Error()), Signal: call.client.failureSignal(err)}
	case err != nil:
		return target.Answer{Outcome: target.Unknown, Problem: call.client.replies.Excerpt(err.Error())}
	}
	defer r.close()
	return r.answer(d.URL)
}

// StatusAccepts reports whether a status shows that the target took a request:
// it succeeded, points to what was made, or conflicts with something that exists.
func StatusAccepts(status int) bool {
	return status/100 == 2 || status >= http.StatusMovedPermanently && status <= http.StatusSeeOther || status == http.StatusConflict
}

func (r *reply) accepted() bool {
	return StatusAccepts(r.Status) || r.Header.Get("Location") != "" || r.Header.Get("Operation-Location") != ""
}

func (r *reply) answer(sentTo string) target.Answer {
	rule, problem := r.classify()
	answer := target.Answer{
		Outcome: rule.Is, Status: r.Status, Excerpt: r.excerpt(), Message: rule.Say(r.vars, r.call.client.Redact),
		RetryAfter: r.retryAfter(rule), Signal: r.signal(rule), StaleToken: r.StaleToken,
	}
	if answer.Outcome == target.Unknown && r.ok() && r.call.Poll != nil && problem == nil {
		answer.Job, problem = r.job(sentTo)
	}
	if answer.Outcome == target.Applied && r.BodyErr == nil {
		if r.call.IsRead && r.call.Result == nil && !r.isJSON {
			r.vars["item"] = string(r.Body)
		}
		answer.Result, problem = r.call.client.replies.Result(r.call.Result, r.vars)
	}
	problem = errors.Join(r.BodyErr, problem)
	switch {
	case r.call.IsRead && r.ok() && target.IsTooLarge(problem):
		answer.Outcome, answer.TooLarge = target.Refused, true
	case r.call.IsRead && answer.Outcome == target.Applied && r.BodyErr != nil:
		answer.Outcome = target.Unknown // A read is only as good as its data.
	case r.call.IsRead && answer.Outcome == target.Errored:
		answer.Outcome = target.Refused // No part of a read has an effect.
	case answer.Outcome == target.Errored:
		answer.ReportsError = true
	}
	answer.Accepted = answer.Outcome == target.Unknown && r.accepted()
	if problem != nil {
		answer.Problem = r.call.client.replies.Excerpt(strings.ReplaceAll(problem.Error(), "\n", "; "))
	}
	return answer
}

// classify returns the first rule that fits: the tool's, then the target's, then a default.
func (r *reply) classify() (target.OutcomeRule, error) {
	rule, err := target.MatchingRule(r.call.Rules, r.vars, r.garbled)
	if rule.Is == "" {
		rule.Is = r.defaultOutcome()
	}
	return rule, err
}

// defaultOutcome counts as refused only the statuses that are given before any work is done.
func (r *reply) defaultOutcome() target.Outcome {
	switch r.Status {
	case http.StatusAccepted:
		return target.Unknown
	case http.StatusTooManyRequests:
		return target.Retry
	case http.StatusPreconditionFailed:
		if r.call.Object != nil {
			return target.Stale
		}
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return target.Refused
	}
	if r.ok() {
		return target.Applied
	}
	return target.Unknown
}
