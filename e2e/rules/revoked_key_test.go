package rules_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestWhatRestsOnARevokedKeyAloneNeedsAPerson(t *testing.T) {
	t.Parallel()
	sys, leaked := start(t, policy)
	approver, id := sys.SignIn(harness.Approver), harness.KeyID(t, sys, "helper")
	successor, resume := sys.Agent("helper"), sys.PauseTarget()
	grant(approver, refund(leaked, "approved", 100), "1h").Want(http.StatusSeeOther)
	refund(leaked, "granted", 100)
	refund(leaked, "unapproved", 10)
	refund(successor, "of-another-key", 10)

	sys.Command("keys", "revoke", id).Succeeds()
	resume()

	successor.Await("approved", "succeeded")
	successor.Await("of-another-key", "succeeded")
	wantState(t, successor.Get("granted"), "pending")
	held := wantState(t, successor.Get("unapproved"), "pending")
	wantState(t, successor.Amend("unapproved", held.Digest, refundOf("unapproved", 5)).Operation(), "pending")
	sys.Target.Expect(2, 2)
	approver.Approve(successor.Get("unapproved"))
	successor.Await("unapproved", "succeeded")
}

func TestEarlierRevisionOfAnUnknownWriteHasTwinsToo(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy)
	resume := sys.PauseTarget()
	first := agent.Create("first", "refund", refundOf("A1", 40))
	agent.Amend("first", first.Digest, refundOf("A1", 10)).Want(http.StatusOK)
	sys.Target.Always(harness.IsWrite, harness.StoreThenDrop)
	resume()
	agent.Await("first", "unknown")

	wantState(t, agent.Create("again", "refund", refundOf("A1", 40)), "pending")
	sys.Target.Expect(1, 1)
}
