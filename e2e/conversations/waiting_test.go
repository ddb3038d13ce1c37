package conversations_test

import (
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func (c *client) writeWithProgress(text string) (held func() answer, progress string) {
	held = inBackground(func() answer { return c.call("write", harness.Params{"text": text}, sdk.Meta{"progressToken": 7}) })
	return held, <-c.progress
}

func TestAHeldCallOutlastsAReloadAndEndsWithAnotherReplicasApproval(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	approver := n.SignIn(harness.Approver).On(n.AddReplica())
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		held, progress := n.connectIn(t, revision, patient).writeWithProgress("ask in " + revision)
		op := n.awaitPending(t)
		if !strings.Contains(progress, n.URL+op.Path()) {
			t.Errorf("its progress says %q", progress)
		}
		n.Reload(n.config)
		// This client gets the default hold, so the first call has been held for longer than that when it returns.
		unknown := n.connectIn(t, revision, "nobody knows").call("countersign_get", harness.Params{"operation_id": op.OperationID})
		unknown.want(t, "pending", false)
		approver.Approve(op)
		held().want(t, "succeeded", false, "Wrote ask in "+revision)
	}
}

func TestACallThatItsClientCancelledHasNotBeenGivenItsOutcome(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	agent := harness.NewAgent(t, n.URL, n.key).With("Mcp-Session-Id", "chat."+patient)
	const call = `{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": {"name": "write", "arguments": {"text": "ask A"}}}`
	ended := make(chan *harness.Reply, 1)
	go func() { ended <- agent.Do(http.MethodPost, "/mcp/plain", call) }()
	op := n.awaitPending(t)
	n.Reload(n.config) // The cancellation must find a hold that began before it.
	harness.Eventually(t, "the hold to end", func() bool {
		agent.Do(http.MethodPost, "/mcp/plain", `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 5}}`)
		return len(ended) == 1
	})
	(<-ended).Want(http.StatusAccepted)

	n.SignIn(harness.Approver).Approve(op)
	n.awaitState(t, op, "succeeded")
	n.connect(t, patient).write("ask A").want(t, "succeeded", false, "Wrote ask A")
	n.wantStored(t, "ask A")
}

func TestAKeyThatIsRevokedDuringAHoldGetsNoResult(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	held, _ := n.connect(t, patient).writeWithProgress("slow") // The first progress of a send comes after a second.
	n.Command("keys", "revoke", harness.KeyID(t, n.System, "helper")).Succeeds()
	close(n.gate)
	if a := held().want(t, "", true, "unauthenticated"); strings.Contains(a.text, "Wrote") {
		t.Errorf("it got %q", a.text)
	}
}
