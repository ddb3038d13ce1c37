package mcptarget

// A miss can lead to a second send of the write. So a lookup is inconclusive unless the server answered
// without an error, `match` gave false for every item, and nothing in the reply says that there is more.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/httptarget"
)

// Lookup searches for call's write, in one reply.
func (c *Client) Lookup(ctx context.Context, call target.Call, _ bool) target.Finding {
	request, err := call.Lookup.Request.Render(call.Vars)
	if err != nil {
		return target.Finding{Match: target.Inconclusive, Problem: c.describe(err)}
	}
	r, err := c.fetch(ctx, call, request)
	if err != nil {
		return target.Finding{Match: target.Inconclusive, IsUnanswered: !target.IsTooLarge(err), Problem: c.describe(err), Signal: c.failureSignal(err)}
	}
	defer r.close()
	found := target.Finding{Match: target.Miss, Pages: 1, Signal: target.Signal{Reached: true}}
	if err = r.search(request, &found); err != nil {
		found.Problem = c.describe(err)
	}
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
		return r.call.CheckLookup()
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
	return cmp.Or(r.match(items, found), r.call.CheckLookup(), httptarget.CheckOnlyPage(r.json, r.call.Lookup.Items, request.Call.Arguments, len(items)))
}

// showsAbsence reports whether the lookup is the very call that reads the bound object, and found that there is none yet.
func (r *reply) showsAbsence(request target.Request) bool {
	if !r.failed() || r.call.Object == nil || !r.call.Object.IsAbsent(r.vars, r.garbled) {
		return false
	}
	read, err := r.call.Object.Request.Render(r.call.Vars)
	return err == nil && read.Equal(request)
}

// checkAnswered refuses an error, also one that only an outcome rule shows. It returns the rule that fits it.
func (r *reply) checkAnswered() (target.OutcomeRule, error) {
	rule := r.call.RuleForRead(r.vars, r.garbled, target.Retry, target.Refused, target.Errored, target.NotSent)
	switch {
	case r.failed():
		return rule, errors.New("the server answered with an error")
	case rule.Is != "" && rule.Is != target.Applied:
		return rule, errorByRule(rule)
	case r.json == nil && !r.hasText:
		return rule, errors.New("the reply has neither text nor structured content")
	}
	return rule, nil
}

func (r *reply) items() ([]any, error) {
	source := r.call.Lookup.Items
	_, isObject := r.json.(map[string]any)
	_, isList := r.json.([]any)
	// An optional field is simply absent from "busy", which would pass for a miss.
	usesJSON := slices.Contains(r.call.Lookup.Match.Uses, "response.json") || source != nil && slices.Contains(source.Uses, "response.json") ||
		source == nil && slices.ContainsFunc(r.call.Lookup.Match.Uses, func(use string) bool { return strings.HasPrefix(use, "item.") })
	switch {
	case usesJSON && !isObject && !isList:
		return nil, errors.New("the reply is neither a JSON object nor a list")
	case source == nil:
		return []any{r.vars["item"]}, nil
	}
	data, _, err := source.Eval(r.vars)
	items, isList := data.([]any)
	if err == nil && !isList {
		err = fmt.Errorf("`%s` is not a list", source.Source)
	}
	return items, err
}

// match reads on after a hit, to notice a second.
func (r *reply) match(items []any, found *target.Finding) (problem error) {
	var excerpts []string
	lookup := r.call.Lookup
	for _, item := range items {
		r.vars["item"] = item
		matches, err := r.test(lookup.Match)
		if err != nil && lookup.ByMarker {
			matches, _ = lookup.Match.Test(r.vars) // Garbling can hide a marker, but cannot make one.
		}
		if !matches {
			if err != nil && problem == nil {
				problem = fmt.Errorf("an item cannot be judged: %w", err)
			}
			continue
		}
		if found.Hits++; found.Hits == 1 {
			found.Result, err = r.replies.Result(lookup.Result, r.vars)
			problem = cmp.Or(err, problem)
		} else {
			found.ExtraResults = r.replies.WithExtraResult(found.ExtraResults, lookup.Result, r.vars)
		}
		if len(excerpts) < target.MaxExcerpts {
			excerpts = append(excerpts, r.replies.Excerpt(string(r.replies.Encode(item))))
		}
	}
	found.Items, found.Excerpt = len(items), strings.Join(excerpts, "\n")
	if why := r.garbled["response"]; why != "" && problem == nil && lookup.Items != nil {
		problem = errors.New(why) // `items` may have left ours out for that.
	}
	return problem
}
