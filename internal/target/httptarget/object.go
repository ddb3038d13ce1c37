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
func (c *Client) ReadObject(ctx context.Context, call target.Call) (*target.Object, target.Signal, error) {
	request, err := call.ObjectRequest()
	if err != nil {
		return nil, target.Signal{}, err
	}
	object, signal, first, err := c.readOnce(ctx, call, request)
	if first == nil || !first.maybeCached {
		return object, signal, err
	}
	if err := awaitNextDate(ctx); err != nil {
		return nil, signal, call.Unreadable(err.Error())
	}
	object, later, second, err := c.readOnce(ctx, call, request)
	if second != nil {
		if err := second.checkNewerThan(*first); err != nil {
			return nil, signal.Then(later), call.Unreadable(err.Error())
		}
	}
	return object, signal.Then(later), err
}

// readOnce gives a freshness only if the reply shows the object, or that it is gone.
func (c *Client) readOnce(
	ctx context.Context, call target.Call, request target.Request,
) (*target.Object, target.Signal, *freshness, error) {
	r, signal, err := c.fetch(ctx, call, request)
	if err != nil {
		return nil, signal, nil, call.Unreadable(err.Error())
	}
	defer r.close()
	if err := r.checkAboutObject(signal); err != nil {
		wait := max(r.retryAfter(target.OutcomeRule{}), signal.Throttle, time.Second)
		return nil, signal, nil, call.Unreadable(err.Error()).After(wait)
	}
	object, err := r.object()
	return object, signal, new(r.freshness()), err
}

func (r *reply) isGone() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// checkAboutObject refuses a reply that says nothing about the object as it is now.
func (r *reply) checkAboutObject(signal target.Signal) error {
	switch {
	case signal.Outage != "", r.Status == http.StatusPartialContent:
		return errors.New("the target answered " + r.status())
	case r.IsAbsent(), r.isGone(), r.ok() && target.IsTooLarge(r.BodyErr):
		return r.checkNotCached()
	default:
		// The tool's own rules are left out: they may well fit the object as it should be before the write.
		return cmp.Or(r.checkAnswered(), r.checkRules(), r.checkNotCached())
	}
}

func (r *reply) object() (*target.Object, error) {
	switch {
	case r.IsAbsent():
		return target.AbsentObject(), nil
	case r.isGone():
		return nil, fault.New(fault.ObjectNotFound, msg.ObjectNotFound(r.Target, r.status()))
	case r.BodyErr != nil:
		return nil, fault.New(fault.ConditionFailed, msg.ObjectTooLarge(r.BodyErr.Error()))
	}
	object, err := r.AsObject(r.Object)
	if !r.isJSON && (err != nil || r.Object.NeedsJSON) { // A maintenance page says nothing about the object.
		return nil, r.Unreadable("the reply is not JSON")
	}
	return object, err
}
