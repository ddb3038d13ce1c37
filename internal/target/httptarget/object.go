package httptarget

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// ReadObject reads the bound object. If the reply may come from a cache, it reads it once more.
func (c *Client) ReadObject(ctx context.Context, targetCall target.Call) (*target.Object, target.Signal, error) {
	call := boundCall{targetCall, c}
	request, err := call.Object.Request.Render(call.Vars)
	if err != nil {
		return nil, target.Signal{}, fault.New(fault.InvalidArguments, msg.RequestFailed(err.Error()))
	}
	first := readOnce(ctx, call, request)
	if !first.freshness.maybeCached {
		return first.object, first.signal, first.err
	}
	if err := awaitNextDate(ctx); err != nil {
		return nil, first.signal, call.client.replies.Unreadable(err.Error())
	}
	second := readOnce(ctx, call, request)
	signal := first.signal.Then(second.signal)
	if err := second.freshness.checkNewerThan(first.freshness); err != nil && second.isAnswer {
		return nil, signal, call.client.replies.Unreadable(err.Error())
	}
	return second.object, signal, second.err
}

// objectResponse is the result of one request for the object.
type objectResponse struct {
	object *target.Object
	signal target.Signal
	err    error
	// isAnswer and freshness are set if the reply shows the object, or that it is gone.
	isAnswer  bool
	freshness freshness
}

func readOnce(ctx context.Context, call boundCall, request target.Request) objectResponse {
	r, signal, err := fetch(ctx, call, request)
	if err != nil {
		return objectResponse{signal: signal, err: call.client.replies.Unreadable(err.Error())}
	}
	defer r.close()
	if err := r.checkAboutObject(signal); err != nil {
		wait := max(r.retryAfter(target.OutcomeRule{}), signal.Throttle, time.Second)
		return objectResponse{signal: signal, err: call.client.replies.Unreadable(err.Error()).After(wait)}
	}
	object, err := r.object()
	return objectResponse{object: object, signal: signal, err: err, isAnswer: true, freshness: r.freshness()}
}

func (r *reply) isAbsent() bool { return r.call.Object.IsAbsent(r.vars, r.garbled) }

func (r *reply) isGone() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// checkAboutObject refuses a reply that says nothing about the object as it is now.
func (r *reply) checkAboutObject(signal target.Signal) error {
	switch {
	case signal.Outage != "", r.Status == http.StatusPartialContent:
		return errors.New("the target answered " + r.status())
	case r.isAbsent(), r.isGone(), r.ok() && target.IsTooLarge(r.BodyErr):
		return r.checkNotCached()
	default:
		// The tool's own rules are left out: they may well fit the object as it should be before the write.
		return cmp.Or(r.checkAnswered(), r.checkRules(), r.checkNotCached())
	}
}

func (r *reply) object() (*target.Object, error) {
	switch {
	case r.isAbsent():
		return target.AbsentObject(), nil
	case r.isGone():
		return nil, fault.New(fault.ObjectNotFound, msg.ObjectNotFound(r.call.client.replies.Target, r.status()))
	case r.BodyErr != nil:
		return nil, fault.New(fault.ConditionFailed, msg.ObjectTooLarge(r.BodyErr.Error()))
	}
	object, err := r.call.client.replies.Object(r.call.Object, r.vars, r.garbled)
	if !r.isJSON && (err != nil || r.call.Object.NeedsJSON) { // A maintenance page says nothing about the object.
		return nil, r.call.client.replies.Unreadable("the reply is not JSON")
	}
	return object, err
}
