package mcptarget

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

func (c *Client) ReadObject(ctx context.Context, call target.Call) (*target.Object, target.Signal, error) {
	request, err := call.ObjectRequest()
	if err != nil {
		return nil, target.Signal{}, err
	}
	r, err := c.fetch(ctx, call, request)
	if signal := failureSignal(call.Credentials, err); target.IsTooLarge(err) {
		return nil, signal, fault.New(fault.ConditionFailed, msg.ObjectTooLarge(err.Error()))
	} else if err != nil {
		return nil, signal, call.Unreadable(describe(call.Credentials, err)).After(max(signal.Throttle, time.Second))
	}
	defer r.close()
	return r.object()
}

// object takes a tool's error as a refusal, unless its words or one of the target's rules say that it is temporary.
// The tool's own rules are left out: they may well fit the object as it should be before the write.
func (r *reply) object() (*target.Object, target.Signal, error) {
	if r.IsAbsent() {
		return target.AbsentObject(), target.Signal{Reached: true}, nil
	}
	rule, failure := r.RuleForRead()
	signal := r.signal(rule)
	switch {
	case rule.Is == target.Refused, rule.Is == target.Errored, rule.Is == "" && r.isLastingError():
		return nil, signal, fault.New(fault.ConditionFailed, msg.ObjectRefused(r.Target, r.excerpt()))
	case r.failed(), failure != nil:
		return nil, signal, r.Unreadable(r.excerpt()).After(max(signal.Throttle, time.Second))
	case r.json == nil && r.Object.NeedsJSON:
		return nil, signal, r.Unreadable("the reply is not JSON")
	}
	read := *r.Object
	// An empty file has a version too.
	read.MayBeEmpty = r.hasText && read.Check == nil && read.Version[0].Source == "response.text"
	object, err := r.AsObject(&read)
	return object, signal, err
}

// isLastingError reports whether the reply is an error that another read would get too.
func (r *reply) isLastingError() bool {
	if r.isLostAnswer() {
		return false
	}
	if r.rpcError == nil {
		return r.isError
	}
	code := r.rpcError.Code
	return r.wasTurnedAway || r.wantsInput || code == mcpconn.CodeMethodNotFound || code == mcpconn.CodeInvalidParams
}
