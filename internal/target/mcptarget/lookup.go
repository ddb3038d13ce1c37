package mcptarget

// A miss can lead to a second send of the write. So a lookup is inconclusive unless the server answered
// without an error, `match` gave false for every item, and nothing in the reply says that there is more.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/httptarget"
)

// Lookup searches for call's write, in one reply.
func (c *Client) Lookup(ctx context.Context, call target.Call, _ bool) target.Finding {
	request, err := call.Lookup.Request.Render(call.Vars)
	if err != nil {
		return target.Finding{Match: target.Inconclusive, Problem: describe(call.Credentials, err)}
	}
	r, err := c.fetch(ctx, call, request)
	if err != nil {
		return target.Finding{
			Match: target.Inconclusive, IsUnanswered: !target.IsTooLarge(err),
			Problem: describe(call.Credentials, err), Signal: failureSignal(call.Credentials, err),
		}
	}
	defer r.close()
	found := target.Finding{Match: target.Miss, Pages: 1, Signal: target.Signal{Reached: true}}
	err = r.search(request, &found)
	found.Problem = describe(call.Credentials, err)
	if found.Hits > 0 {
		found.Match = target.Hit
	} else if err != nil {
		found.Match, found.Excerpt = target.Inconclusive, r.excerpt()
	}
	return found
}

// search counts the items and hits. Its error says why a miss would prove nothing.
func (r *reply) search(request target.Request, found *target.Finding) error {
	if r.showsAbsence(request) {
		return r.CheckLookup()
	}
	if rule, err := r.checkAnswered(); err != nil {
		found.Signal = r.signal(rule)
		found.IsUnanswered = rule.Is == target.Retry || rule.Is == target.NotSent || rule.Is == "" && r.isLostAnswer()
		return err
	}
	items, err := r.items()
	if err != nil {
		return err
	}
	incomplete := httptarget.CheckOnlyPage(r.json, r.Lookup.Items, request.Call.Arguments, len(items))
	return cmp.Or(r.match(items, found), r.CheckLookup(), incomplete)
}

// showsAbsence reports whether the lookup is the same call as reads the bound object, and found none yet.
func (r *reply) showsAbsence(request target.Request) bool {
	if !r.failed() || r.Object == nil || !r.IsAbsent() {
		return false
	}
	read, err := r.Object.Request.Render(r.Vars)
	return err == nil && read.Equal(request)
}

// checkAnswered refuses an error, also one that only an outcome rule shows. It returns the rule that fits it.
func (r *reply) checkAnswered() (target.OutcomeRule, error) {
	rule, err := r.RuleForRead(target.LookupFailures...)
	switch {
	case r.failed():
		return rule, errors.New("the server answered with an error")
	case err == nil && r.json == nil && !r.hasText:
		return rule, errors.New("the reply has neither text nor structured content")
	}
	return rule, err
}

func (r *reply) items() ([]any, error) {
	source, uses := r.Lookup.Items, r.Lookup.Match.Uses
	_, isObject := r.json.(map[string]any)
	_, isList := r.json.([]any)
	// An optional field is simply absent from "busy", which would pass for a miss.
	isFieldOfItem := func(use string) bool { return strings.HasPrefix(use, "item.") }
	usesJSON := slices.Contains(uses, "response.json") || source == nil && slices.ContainsFunc(uses, isFieldOfItem) ||
		source != nil && slices.Contains(source.Uses, "response.json")
	switch {
	case usesJSON && !isObject && !isList:
		return nil, errors.New("the reply is neither a JSON object nor a list")
	case source == nil:
		return []any{r.Vars["item"]}, nil
	}
	return r.EvalItems()
}

// match reads on after a hit, to notice a second.
func (r *reply) match(items []any, found *target.Finding) (problem error) {
	found.Items = len(items)
	for _, item := range items {
		matches, err := r.Matches(item)
		problem = cmp.Or(problem, err)
		if matches {
			problem = cmp.Or(found.AddHit(r.Reply), problem)
		}
	}
	if why := r.Garbled["response"]; why != "" && problem == nil && r.Lookup.Items != nil {
		problem = errors.New(why) // `items` may have left ours out for that.
	}
	return problem
}
