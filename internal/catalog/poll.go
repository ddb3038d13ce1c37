package catalog

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/target"
)

func (c *compiler) compilePoll(key string, t *Tool, scope expr.Scope) {
	source := t.Settings.Poll
	if source == nil {
		return
	}
	if t.IsRead() {
		c.Errorf(key, "a read is simply tried again, so it is not polled")
	} else if t.Target.kind.action != "request" {
		c.Errorf(key, "is for an HTTP target; one that has `%s` answers only when it is done", t.Target.kind.setting)
		return
	}
	scope = scope.With("accepted")
	poll := &target.Poll{Poll: *source, Rules: c.outcomes(key+".outcomes", source.Outcomes, scope), Result: t.Result}
	if source.Request != nil {
		poll.Request = c.readAction(key, config.Action{Request: source.Request}, t.Target, scope)
	}
	if source.Result != nil {
		poll.Result = c.Tree(key+".result", source.Result, scope.With("response", "item"))
	}
	canSucceed := false
	for i, rule := range poll.Rules {
		at := index(key+".outcomes", i)
		switch rule.Is {
		case target.Retry, target.Stale, target.NotSent:
			c.Errorf(at+".is", "must be applied, refused, or unknown for a job that is still under way")
		case target.Applied, target.Refused:
			canSucceed = canSucceed || rule.Is == target.Applied
			if source.Outcomes[i].When == "" {
				c.Errorf(at+".when", "is required, or any reply would end the job")
			}
		}
	}
	if !canSucceed {
		c.Errorf(key+".outcomes", "needs a rule with `is: applied`, or no job would ever be done")
	}
	t.Poll = poll
}

// PollJob asks once about the job that the call's write became. The tool must have `poll`.
func (c *Call) PollJob(ctx context.Context, job jsontext.Value) target.Answer {
	poller, _ := c.Target.Client.(target.Poller) // Only such a target's tools can have `poll`.
	return poller.Poll(ctx, c.ForClient(), job)
}
