package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
)

// The errors of a reply, and of a result, over the target's max_response.
var (
	ErrReplyTooLarge  = errors.New("the reply is larger than the target's max_response")
	ErrResultTooLarge = errors.New("the tool's result is larger than the target's max_response")
)

// IsTooLarge reports whether err is about a limit on a reply or a result.
func IsTooLarge(err error) bool {
	return errors.Is(err, ErrReplyTooLarge) || errors.Is(err, ErrResultTooLarge) ||
		errors.As(err, new(jsondata.LimitError))
}

// Reply is a call together with its target's reply, as expressions see them.
// Its Vars and Garbled are its own, and each kind puts `response` and `item` there.
type Reply struct{ Call }

// NewReply returns the reply to call, as yet without `response` and `item`.
func NewReply(call Call) Reply {
	garbled := expr.Garbled{}
	maps.Copy(garbled, call.Garbled)
	call.Vars, call.Garbled = maps.Clone(call.Vars), garbled
	return Reply{call}
}

// Test evaluates a condition, which fails if it uses garbled text.
func (r Reply) Test(condition *expr.Expr) (bool, error) {
	return condition.Test(r.Garbled.Guard(r.Vars, condition))
}

// RenderResult renders a result template. Without one, the result is the variable `item`.
func (r Reply) RenderResult(tree any) (jsontext.Value, error) {
	data, err := r.Vars["item"], error(nil)
	if tree != nil {
		data, _, err = expr.RenderTree(tree, r.Vars)
	}
	if err != nil {
		return nil, fmt.Errorf("the tool's result cannot be made from the reply: %w", err)
	}
	encoded := r.Encode(data)
	if len(encoded) > r.MaxResponse {
		return nil, ErrResultTooLarge
	}
	return encoded, nil
}

// MatchingRule returns the first of rules that fits the reply. If none does, its Is is empty.
func (r Reply) MatchingRule(rules []OutcomeRule) (OutcomeRule, error) {
	for _, rule := range rules {
		if matches, err := r.Test(rule.When); err != nil {
			return OutcomeRule{Is: Unknown}, fmt.Errorf("an outcome rule cannot be evaluated: %w", err)
		} else if matches {
			return rule, nil
		}
	}
	return OutcomeRule{}, nil
}

// FirstRule is MatchingRule for a reply that the rules were not written for, such as a lookup's.
// It skips a rule that cannot be evaluated.
func (r Reply) FirstRule(rules []OutcomeRule) OutcomeRule {
	for _, rule := range rules {
		if matches, _ := r.Test(rule.When); matches {
			return rule
		}
	}
	return OutcomeRule{}
}

// LookupFailures are the outcomes with which one of a tool's own rules makes its lookup count as failed.
var LookupFailures = []Outcome{Retry, Refused, Errored, NotSent}

// RuleForRead returns the rule that fits a reply to a lookup or an object read, and an error if that rule means
// failure. The tool's own rules are written for its write, so one counts only if it gives one of toolFailures.
func (r Reply) RuleForRead(toolFailures ...Outcome) (OutcomeRule, error) {
	rule := r.FirstRule(r.Rules)
	if !slices.Contains(toolFailures, rule.Is) {
		rule = r.FirstRule(r.TargetRules)
	}
	if rule.Is == "" || rule.Is == Applied {
		return rule, nil
	}
	return rule, fmt.Errorf("by an outcome rule, the reply means %q", rule.Is)
}

// MessageOf renders a rule's message. It is empty if the rule has none, or if its template fails.
func (r Reply) MessageOf(rule OutcomeRule) string {
	if rule.Message == nil {
		return ""
	}
	message, _ := rule.Message.Text(r.Vars)
	return human.Shorten(r.Redact(message), MaxMessage)
}

// WaitOf evaluates a rule's `retry_after`. It is 0 if the rule has none or that fails, and the backoff applies then.
// date is the reply's Date header, if it has one.
func (r Reply) WaitOf(rule OutcomeRule, date string) time.Duration {
	if rule.RetryAfter == nil {
		return 0
	}
	value, _ := rule.RetryAfter.Native(r.Vars)
	return RetryAfter(value, date)
}

// IsAbsent reports whether the reply shows that the bound object does not exist yet.
// A condition that cannot be evaluated does not show that.
func (r Reply) IsAbsent() bool {
	if r.Object.Absent == nil {
		return false
	}
	isAbsent, _ := r.Test(r.Object.Absent)
	return isAbsent
}

// ErrCheckFailed is the cause of a refusal when an ObjectRead's Check cannot be evaluated.
var ErrCheckFailed = errors.New("the check cannot be evaluated")

// AsObject returns `item` as the object that read asked for. The error is a refusal.
func (r Reply) AsObject(read *ObjectRead) (*Object, error) {
	item := r.Vars["item"]
	if read.Check != nil {
		holds, err := r.Test(read.Check)
		if err != nil {
			why := msg.Verbatim(r.Describe(err))
			return nil, &fault.Error{Code: fault.ConditionFailed, Message: why, Cause: ErrCheckFailed}
		}
		return &Object{JSON: r.Encode(item), Version: r.Encode(holds)}, nil
	}
	r.Vars["object"], r.Garbled["object"] = item, r.Garbled["item"]
	version, err := read.EvalVersion(r.Vars, r.Garbled)
	if err != nil {
		return nil, fault.New(fault.ConditionFailed, msg.ObjectHasNoVersion(r.Describe(err)))
	}
	decoded, err := jsondata.Decode(version)
	object := &Object{JSON: r.Encode(item), Version: r.Encode(decoded), Garbled: r.Garbled["object"]}
	unredacted, _ := jsondata.Encode(item) // It is JSON data already.
	if !bytes.Equal(unredacted, object.JSON) || !bytes.Equal(version, object.Version) {
		object.Unredacted = &Object{JSON: unredacted, Version: version}
	}
	return object, err
}

const (
	// A reply's JSON may have minValues values, or one for every bytesPerValue of max_response if that is more.
	minValues, bytesPerValue = 100_000, 8
	// Decoded JSON can take fifty times the memory of its text. So replies over smallReply share a
	// semaphore, which lets decodingLimit bytes of them be decoded at once.
	smallReply, decodingLimit = 16 << 10, 1 << 20
)

var decoding = semaphore.NewWeighted(decodingLimit)

// ReserveDecoding waits until there is memory to decode a reply of that size. The caller must release it before
// it does any I/O. The wait is therefore short, and cannot be cancelled: an answer that has arrived is never dropped.
func ReserveDecoding(size int) (release func()) {
	if size <= smallReply {
		return func() {}
	}
	weight := int64(min(size, decodingLimit))
	_ = decoding.Acquire(context.Background(), weight) // Only its context could make it fail.
	return func() { decoding.Release(weight) }
}

// MaxValues is how many values a reply's JSON may have.
func (t *Tool) MaxValues() int { return max(minValues, t.MaxResponse/bytesPerValue) }
