package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/lifecycle"
)

// runRuleTests runs the configuration's `tests`, and reports each that fails as an error at its line.
func runRuleTests(cat *catalog.Catalog) {
	for i, test := range cat.Tests {
		key := fmt.Sprintf("tests[%d]", i)
		if err := runRuleTest(cat, key, test); err != nil && test.Name != "" {
			cat.Errorf(key, "%q: %s", test.Name, invisible.Reveal(err.Error()))
		} else if err != nil {
			cat.Errorf(key, "%s", invisible.Reveal(err.Error()))
		}
	}
}

func runRuleTest(cat *catalog.Catalog, key string, test config.RuleTest) error {
	caller, err := callerOfTest(cat, test)
	if err != nil {
		return err
	}
	params, paramsErr := jsondata.Encode(test.Params)
	object, objectErr := jsondata.Encode(test.Object)
	if err := errors.Join(paramsErr, objectErr); err != nil {
		return err
	}
	intent := lifecycle.Intent{OperationID: "test", Run: "test", Tool: test.Tool, Params: params}
	r, err := ops.RehearseOffline(cat, caller, intent, object, test.Used, test.Trail)
	if err != nil {
		return err
	}
	if r.Object != nil && !cat.Has(key+".object") {
		return fmt.Errorf("%s is bound to an object, so the test must give `object`", test.Tool)
	}
	return compareRehearsal(cat, r, test.Expect)
}

func callerOfTest(cat *catalog.Catalog, test config.RuleTest) (identity.Caller, error) {
	flags := callFlags{Agent: test.Agent}
	switch user := test.User.(type) {
	case nil:
	case string:
		flags.User = user
		if strings.HasPrefix(user, "@") {
			return identity.Caller{}, fmt.Errorf("user: %q is not a mail address", user)
		}
	case map[string]any:
		claims, _ := jsondata.Encode(user) // The configuration holds only what JSON can.
		flags.User = string(claims)
	default:
		return identity.Caller{}, errors.New("user: give a mail address, or a token's claims")
	}
	return flags.caller(cat, test.Tool, "`agent`")
}

func compareRehearsal(cat *catalog.Catalog, r ops.Rehearsal, expect config.Expectation) error {
	from := sortedSet(expect.From, identity.Normalize)
	wanted := "to be refused as " + expect.Refused
	if expect.Approvals != nil {
		wanted = "to need " + approvalWords(*expect.Approvals, from)
	}
	hasApprovers := expect.From == nil || slices.Equal(from, sortedSet(r.Tier.From, withoutCondition))
	switch {
	case r.Refusal != nil && string(fault.From(r.Refusal).Code) == expect.Refused:
		return nil
	case r.Refusal != nil:
		return fmt.Errorf("expected %s, but it is refused as %s: %w", wanted, fault.From(r.Refusal).Code, r.Refusal)
	case expect.Approvals != nil && r.Need == *expect.Approvals && hasApprovers:
		return nil
	}
	because := "no tier matches"
	if r.Tier.Key != "" {
		because = "the tier at " + cat.Place(r.Tier.Key) + " matches"
	}
	for _, name := range r.Charges.Exceeded() {
		because += ", and it exceeds the cap " + name
	}
	if r.Egress.IsHeld() {
		because += ", and it could send private data out"
	}
	return fmt.Errorf("expected %s, but it needs %s: %s", wanted, approvalWords(r.Need, r.Tier.From), because)
}

// sortedSet converts each entry, and returns the distinct results in order.
func sortedSet(entries []string, convert func(string) string) (set []string) {
	for _, entry := range entries {
		set = append(set, convert(entry))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// withoutCondition gives an approver's entry as a test names it.
func withoutCondition(entry string) string {
	plain, _ := identity.SplitCondition(entry)
	return plain
}

func approvalWords(count int, from []string) string {
	if count == 0 {
		return "no approval"
	}
	if len(from) == 0 {
		return human.Count(count, "approval")
	}
	return human.Count(count, "approval") + " from " + strings.Join(from, " or ")
}
