package rules_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// remembering allows one refund of each order, and 100 a day.
var remembering = harness.Edit(policy, "    editable: [amount]\n", "    once: \"refund {{ params.order }}\"\n") +
	dailyCap("100", "by: agent.name, then: refuse") + "targets: {helpdesk: {url: \"${TARGET_URL}\"}}\n"

func startRemembering(t *testing.T) (*harness.System, *harness.Agent) {
	sys, agent := start(t, remembering)
	for _, id := range []string{"a", "b"} {
		agent.Await(refund(agent, id, 45).OperationID, "succeeded")
	}
	return sys, agent
}

func wantRemembered(sys *harness.System, agent *harness.Agent, tool string) {
	agent.Submit("again", tool, refundOf("a", 1)).WantProblem(http.StatusConflict, "already_taken")
	agent.Submit("more", tool, refundOf("c", 45)).WantProblem(http.StatusForbidden, "cap_exceeded")
	sys.Target.Expect(2, 2)
}

func TestKeysTotalsAndPausesFollowARename(t *testing.T) {
	t.Parallel()
	sys, agent := startRemembering(t)
	sys.PauseTarget()
	renamed := strings.NewReplacer(
		"helpdesk", "desk", "daily_refunds", "per_day", "max: 100", "max: 101", "[refund]", "[pay_back]", "  refund:", "  pay_back:",
		"{{ params.order }}", "{{params.order}}",
	)

	sys.Reload(strings.NewReplacer("helpdesk", "desk", "daily_refunds", "per_day", "max: 100", "max: 101").Replace(remembering))
	wantRemembered(sys, agent, "refund")
	sys.Reconfigure(renamed.Replace(remembering))
	wantRemembered(sys, agent, "pay_back")

	sys.SignIn(harness.Operator).Get("/targets").WantText("per_day", "90")
	if sys.Count(`SELECT count(*) FROM pauses WHERE scope = 'target:desk' AND ended_at = 'infinity'`) != 1 {
		t.Error("the renamed target is no longer paused")
	}
}

func TestChangeThatMayBeARenameIsRefusedWithItsRemedy(t *testing.T) {
	t.Parallel()
	sys, agent := startRemembering(t)
	for remedy, changed := range map[string]string{
		"Put that wording back":                   harness.Edit(remembering, `"refund {{`, `"refund-{{`),
		"its name and its address in separate":    strings.NewReplacer("helpdesk", "desk", "${TARGET_URL}", "${TARGET_URL}/v2").Replace(remembering),
		"add a cap with another name beside it":   harness.Edit(remembering, "by: agent.name", `by: '"agent " + agent.name'`),
		"remove the old one in a separate change": harness.Edit(remembering, "  helper:", "  assistant:"),
	} {
		sys.Configure(changed)
		sys.Replica.Signal(syscall.SIGHUP)
		harness.Eventually(t, "the refusal: "+remedy, func() bool { return strings.Contains(sys.Replica.Log(), remedy) })
		wantRemembered(sys, agent, "refund")
	}

	sys.Replica.Stop()
	if said := sys.Command("serve").Fails(); !strings.Contains(said, "would make Countersign forget what was done") {
		t.Errorf("serve said %q", said)
	}
}

func TestRemovedAgentsKeysDoNotComeBackWithItsName(t *testing.T) {
	t.Parallel()
	sys, _ := start(t, policy)
	other := sys.Agent("other")

	sys.Reload(harness.Edit(policy, "  other: {tools: [refund]}\n", ""))
	sys.Reload(policy)

	other.Submit("a", "refund", refundOf("a", 1)).WantProblem(http.StatusUnauthorized, "unauthenticated")
	sys.Target.ExpectUntouched()
}

func TestUnknownWriteHasTwinsUnderItsToolsNewName(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	sys.Target.OnWrite(harness.StoreThenDrop)
	agent.Await(refund(agent, "a", 10).OperationID, "unknown")

	sys.Reload(strings.NewReplacer("[refund]", "[pay_back]", "  refund:", "  pay_back:").Replace(policy))

	wantState(t, agent.Submit("a", "pay_back", refundOf("a", 10)).Operation(), "unknown")
	wantState(t, agent.Create("again", "pay_back", refundOf("a", 10)), "pending")
	sys.Target.Expect(1, 1)
}

func TestOlderReplicaThatRereadsItsFileRemovesNoAgent(t *testing.T) {
	t.Parallel()
	sys, _ := start(t, policy)
	sys.Configure(harness.Edit(policy, "  other:", "  added: {tools: [refund]}\n  other:"))
	added := sys.Agent("added").On(sys.AddReplica())

	sys.Reload(policy)

	added.Await(refund(added, "a", 1).OperationID, "succeeded")
}
