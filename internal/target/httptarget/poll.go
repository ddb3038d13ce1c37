package httptarget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// maxJobBytes bounds what an operation's record keeps of the reply that accepted it.
const maxJobBytes = 16 << 10

// job returns the variable `accepted`, if a poll can be made from it. sentTo is the write's URL.
func (r *reply) job(sentTo string) (jsontext.Value, error) {
	response, _ := r.Vars["response"].(map[string]any)
	headers, _ := response["headers"].(map[string]any)
	headers = maps.Clone(headers)
	delete(headers, "set-cookie")
	base, _ := url.Parse(sentTo) // It has just been sent to.
	for _, name := range []string{"location", "operation-location"} {
		if address, err := base.Parse(r.Header.Get(name)); err == nil && headers[name] != nil {
			headers[name] = address.String()
		}
	}
	accepted := map[string]any{
		"status": response["status"], "headers": headers, "json": response["json"], "text": response["text"],
	}
	job := r.Encode(accepted)
	for _, bulky := range []string{"text", "json"} {
		if len(job) > maxJobBytes {
			delete(accepted, bulky)
			job = r.Encode(accepted)
		}
	}
	if len(job) > maxJobBytes {
		return nil, fmt.Errorf("the job cannot be followed: the reply's headers are over %d bytes", maxJobBytes)
	}
	unredacted, _ := jsondata.Encode(accepted) // It was JSON.
	meant, err := r.client.pollRequest(withJob(r.Call, unredacted))
	if err != nil {
		return nil, fmt.Errorf("the job cannot be followed: %w", err)
	}
	if request, _ := r.client.pollRequest(withJob(r.Call, job)); !request.Equal(meant) {
		return nil, errors.New("the job cannot be followed: its address holds a value from the target's headers, which is never stored; write poll.request without it")
	}
	return job, nil
}

// withJob returns the call with the variable `accepted`.
func withJob(call target.Call, job jsontext.Value) target.Call {
	call.Vars = maps.Clone(call.Vars)
	call.Vars["accepted"], _ = jsondata.Decode(job) // We wrote it.
	return call
}

func (c *Client) pollRequest(call target.Call) (target.Request, error) {
	if call.Poll.Request != nil {
		return call.Poll.Request.Render(call.Vars)
	}
	headers := field(call.Vars["accepted"], "headers")
	location, _ := cmp.Or(field(headers, "operation-location"), field(headers, "location")).(string)
	switch address, err := url.Parse(location); {
	case location == "":
		return target.Request{}, errors.New("the reply has no Location, and the tool has no poll.request")
	case err != nil || !c.http.Owns(address):
		return target.Request{}, errors.New("its Location is not under the target's url")
	}
	return target.Request{Method: http.MethodGet, URL: location}, nil
}

func (c *Client) Poll(ctx context.Context, call target.Call, job jsontext.Value) target.Answer {
	call = withJob(call, job)
	request, err := c.pollRequest(call)
	if err != nil {
		return target.Answer{Outcome: target.Unknown, Problem: call.Describe(err)}
	}
	r, signal, err := c.fetch(ctx, call, request)
	if err != nil {
		return target.Answer{Outcome: target.Unknown, Problem: call.Describe(err), Signal: signal}
	}
	defer r.close()
	rule, err := r.jobStatus(signal)
	answer := target.Answer{
		Outcome: rule.Is, Status: r.Status, Excerpt: r.excerpt(), Message: r.MessageOf(rule),
		RetryAfter: r.retryAfter(rule), Signal: signal, Accepted: rule.Is == target.Unknown && err == nil,
	}
	if rule.Is == target.Applied {
		answer.Result, err = r.RenderResult(call.Poll.Result)
	}
	answer.Problem = call.Describe(err)
	return answer
}

// aboutThePoll are the statuses below 500 that say nothing of the job. No rule may take one for its end.
var aboutThePoll = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests,
}

// jobStatus returns the poll's rule that fits, or else Unknown. It fails if the reply says nothing about the job.
func (r *reply) jobStatus(signal target.Signal) (target.OutcomeRule, error) {
	unknown := target.OutcomeRule{Is: target.Unknown}
	unanswered := fmt.Errorf("the target answered %s", r.status())
	if r.Status >= http.StatusInternalServerError || slices.Contains(aboutThePoll, r.Status) || signal.Outage != "" {
		return unknown, unanswered
	}
	switch rule, err := r.MatchingRule(r.Poll.Rules); {
	case err != nil && r.Status == http.StatusAccepted: // It means "not yet", whatever its body.
		return unknown, nil
	case rule.Is != "" && (err == nil || r.ok()):
		return rule, err
	case !r.ok():
		return unknown, unanswered
	default:
		return unknown, cmp.Or(r.BodyErr, r.checkRules())
	}
}
