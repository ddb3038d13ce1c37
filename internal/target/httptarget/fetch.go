package httptarget

import (
	"context"
	"fmt"
	"net/http"

	"github.com/countersign/countersign/internal/target"
)

// This file fetches and checks the replies to lookups and object reads.

// fetch sends a read-only request, and repeats it once if a cached token is refused. A 2xx reply that passes
// checkRules(toolFailures) signals only that the target was reached, whichever other rules match it.
func fetch(ctx context.Context, call boundCall, request target.Request, toolFailures ...target.Outcome) (*reply, target.Signal, error) {
	r, err := exchange(ctx, call, request, noCache)
	if err == nil && r.StaleToken {
		r.close()
		r, err = exchange(ctx, call, request, noCache)
	}
	if err != nil {
		return nil, call.client.failureSignal(err), err
	}
	if r.ok() && r.checkRules(toolFailures...) == nil {
		return r, target.Signal{Reached: true}, nil
	}
	return r, r.signal(target.FirstRule(call.Rules, r.vars, r.garbled)), nil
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
	if err := r.checkRulesCanRead(); err != nil {
		return err
	}
	is := r.call.RuleForRead(r.vars, r.garbled, toolFailures...).Is
	if is == "" || is == target.Applied {
		return nil
	}
	return fmt.Errorf("by an outcome rule, the reply means %q", is)
}

// checkRulesCanRead refuses a reply on which one of the target's rules fails
// only for garbled text. To pass over that rule could hide an error.
func (r *reply) checkRulesCanRead() error {
	if len(r.garbled) == 0 {
		return nil
	}
	for _, rule := range r.call.TargetRules {
		matches, err := r.test(rule.When)
		if _, otherwise := rule.When.Test(r.vars); err != nil && otherwise == nil {
			return fmt.Errorf("an outcome rule cannot be evaluated: %w", err)
		} else if matches {
			break
		}
	}
	return nil
}
