package httptarget

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/countersign/countersign/internal/target"
)

// fetch sends a read-only request, and repeats it once if a cached token is refused. A 2xx reply that passes
// checkRules(toolFailures) signals only that the target was reached, whichever other rules match it.
func (c *Client) fetch(
	ctx context.Context, call target.Call, request target.Request, toolFailures ...target.Outcome,
) (*reply, target.Signal, error) {
	r, err := c.exchange(ctx, call, request, noCache)
	if err == nil && r.StaleToken {
		r.close()
		r, err = c.exchange(ctx, call, request, noCache)
	}
	if err != nil {
		return nil, failureSignal(call.Credentials, err), err
	}
	if r.ok() && r.checkRules(toolFailures...) == nil {
		return r, target.Signal{Reached: true}, nil
	}
	return r, r.signal(r.FirstRule(r.Rules)), nil
}

// checkAnswered refuses a reply that is a failure, a promise to answer later, or cut off.
func (r *reply) checkAnswered() error {
	if !r.ok() || r.Status == http.StatusAccepted {
		return fmt.Errorf("the target answered %s", r.status())
	}
	return r.BodyErr
}

// checkRules detects an error reported in a 2xx reply. It fails if the target's rules give any
// outcome but applied, or if the tool's rules give one of toolFailures.
func (r *reply) checkRules(toolFailures ...target.Outcome) error {
	_, err := r.RuleForRead(toolFailures...)
	return cmp.Or(r.checkRulesCanRead(), err)
}

// checkRulesCanRead refuses a reply on which one of the target's rules fails
// only for garbled text. To pass over that rule could hide an error.
func (r *reply) checkRulesCanRead() error {
	if len(r.Garbled) == 0 {
		return nil
	}
	for _, rule := range r.TargetRules {
		matches, err := r.Test(rule.When)
		if _, otherwise := rule.When.Test(r.Vars); err != nil && otherwise == nil {
			return fmt.Errorf("an outcome rule cannot be evaluated: %w", err)
		} else if matches {
			break
		}
	}
	return nil
}
