package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const ruleTests = `
tests:
  - {tool: refund, agent: helper, params: {order: a, amount: 49.99}, expect: {approvals: 0}}
  - {name: the limit, tool: refund, agent: helper, params: {order: a, amount: 50}, expect: {approvals: 1, from: [approvers]}}
  - {tool: refund, agent: helper, params: {order: a, amount: 10}, used: {daily_refunds: 490.01}, expect: {approvals: 1}}
  - {tool: refund, agent: other, user: alice@example.com, params: {order: a, amount: -1}, expect: {refused: invalid_arguments}}
  - {tool: close, params: {id: 1}, object: {status: open, owner: a@example.com}, expect: {approvals: 1, from: ["email:a@example.com"]}}
  - {tool: close, agent: other, params: {id: 1}, expect: {refused: unknown_tool}}
`

func wantSaid(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func TestRuleTestsCatchALoosenedRuleWithNoDatabaseOrTarget(t *testing.T) {
	t.Parallel()
	config := policy + dailyCap("500", "") + ruleTests
	sys := harness.New(t, config)
	sys.Env["DATABASE_URL"] = "postgres://" + harness.FreeAddr(t) + "/none"
	wantSaid(t, sys.Command("check").Succeeds(), "6 rule tests passed.")

	for _, c := range [][3]string{
		{"< 50.0", "< 50000.0", `tests[1]: "the limit": expected to need 1 approval from approvers, but it needs no approval: the tier at line 14 matches`},
		{"max: 500", "max: 500000", "tests[2]: expected to need 1 approval, but it needs no approval"},
		{"other: {tools: [refund]}", `other: {tools: ["*"]}`, "close is bound to an object, so the test must give `object`"},
		{"count: 1, grant", "count: 1, from: [interns], grant", "but it needs 1 approval from interns"},
		{"refused: unknown_tool", "refused: unknown_tol", `did you mean "unknown_tool"?`},
		{"{approvals: 0}", "{}", "needs exactly one of"},
	} {
		sys.Configure(harness.Edit(config, c[0], c[1]))
		wantSaid(t, sys.Command("check").Fails(), c[2])
	}
	if requests := len(sys.Target.Reads()) + len(sys.Target.Writes()); requests > 0 {
		t.Errorf("the target got %d requests", requests)
	}
}

func TestReplayCountsWhatAChangeWouldDoAndChangesNothing(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	for i := range 4 {
		agent.Await(refund(agent, fmt.Sprint("small-", i), 49).OperationID, "succeeded")
	}
	refund(agent, "medium", 500)
	refund(agent, "large", 5000)
	refund(sys.Agent("other"), "others", 500)
	agent.Create("closing", "close", harness.Params{"id": sys.Target.Seed(harness.Params{"owner": "a@example.com"})})
	events, reads := sys.CountEvents(), len(sys.Target.Reads())
	wantSaid(t, sys.Command("check", "--replay", "7d").Succeeds(), "close 1 0 0 0 0 0", "refund 7 0 0 0 0 0")

	changed := harness.Edit(harness.Edit(policy, "< 1000.0", "< 1000000.0"), "other: {tools: [refund]}", "other: {tools: []}")
	sys.Configure(harness.Edit(changed, `"{{ object.?teams }}"`, "legal") + dailyCap("100", ""))

	wantSaid(t, sys.Command("check", "--replay", "7d").Succeeds(), "close 0 0 0 1 0 0", "refund 3 2 1 0 1 0",
		"Refund 5000 of large (large) needed 2 approvals from approvers; would need 1 approval from approvers "+sys.URL+"/operations/",
		"(small-2) needed no approval; would need 1 approval", "(others) unknown_tool:")
	wantSaid(t, sys.Command("check", "--replay", "1ms").Succeeds(), "No operation was submitted in the last 1ms.")
	wantSaid(t, sys.Command("check", "--replay", "7").Fails(), "not a duration")
	if sys.CountEvents() != events || len(sys.Target.Reads()) != reads {
		t.Error("the replay left events, or asked the target")
	}
	sys.Target.Expect(4, 5)
}
