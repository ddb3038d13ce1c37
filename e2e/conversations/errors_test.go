package conversations_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

func TestAnErrorReachesTheAgentAsItWouldDirectlyAndAPersonSeesItTheNextTime(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	c, operator := n.connect(t, patient), n.SignIn(harness.Operator)
	first := c.write("fail").want(t, "errored", true).wantOnly(t, "No such notebook.", `{"code":"ENOENT"}`)
	c.get(first).want(t, "errored", true, "No such notebook.")
	n.connect(t, "gemini-cli-mcp-client").write("fail in Gemini CLI").want(t, "", true).wantOnly(t, "No such notebook.", `{"code":"ENOENT"}`)
	shown := n.Agent("helper").Get(first.OperationID)
	if shown.Effect != "unknown" || !shown.Final || shown.NeedsOperator || shown.Result != nil || shown.Error.Code != "target_error" {
		t.Errorf("the API shows %+v", shown)
	}
	operator.Get("/").WantText("No outcome is in doubt.")

	held := inBackground(func() answer { return c.write("fail") })
	again, approver := n.awaitPending(t), n.SignIn(harness.Approver)
	operator.Open(again).WantText("an equal write got an error", "No such notebook.")
	approver.Open(again).WantText("No such notebook.")
	approver.Approve(again)
	held().want(t, "errored", true)

	operator.Open(first.Operation).WantText("notes answered with an error.")
	operator.Act(first.Operation, "settle", "outcome", "not_applied", "evidence", "It is not in the list.").Want(http.StatusSeeOther)
	c.get(first).want(t, "failed", false, "nothing happened")
	if n.callCount() != 3 {
		t.Errorf("the server got %d calls", n.callCount())
	}
	n.Command("audit", "verify").Succeeds()
}

func TestAnErrorNeedsAPersonOnlyForItsOwnAgentsNextTry(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, usualAgent+"\n  other: {tools: [write]}")
	helper, other, params := n.Agent("helper"), n.Agent("other"), harness.Params{"text": "fail"}
	helper.Await(helper.Create("first", "write", params).OperationID, "errored")
	other.Await(other.Create("first", "write", params).OperationID, "errored")
	if again := helper.Create("again", "write", params); again.State != "pending" {
		t.Errorf("its next try is %s", again.State)
	}
}

func TestALookupOrABusinessKeyComesBeforeErrored(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	c := n.connect(t, patient)
	c.call("write_and_look", harness.Params{"text": "stored, then fail"}).want(t, "succeeded", false)
	c.call("write_and_look", harness.Params{"text": "fail"}).want(t, "errored", true).wantOnly(t, "No such notebook.", `{"code":"ENOENT"}`)
	keyed := c.call("write_once", harness.Params{"text": "fail"}).want(t, "unknown", true, "No such notebook.", "may have done part")
	c.call("countersign_get", harness.Params{"operation_id": keyed.OperationID}).want(t, "unknown", true, "No such notebook.")
	if next := c.write("next").want(t, "succeeded", false); next.After != "" {
		t.Errorf("a write made in view of the error follows %s", next.After)
	}
}

func TestOnlyALookupThatIsAnsweredLetsAnErrorEndAWrite(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{"Error: socket hang up": "succeeded", "No such note.": "errored"} {
		n := startNotes(t)
		var lookups atomic.Int64
		n.Handle("last", func(mcptest.Call) (*sdk.CallToolResult, error) {
			if lookups.Add(1) == 1 {
				return mcptest.Error(words), nil
			}
			return mcptest.Text("stored, then fail"), nil
		})
		n.connect(t, patient).call("write_and_look", harness.Params{"text": "stored, then fail"})
		harness.Eventually(t, "the write to be "+want, func() bool { return n.CountOperations(want) == 1 })
		n.wantStored(t, "stored, then fail")
	}
}

func TestRetentionErasesAServersError(t *testing.T) {
	t.Parallel()
	n := startNotes(t, "    editable:", "    retain: 1s\n    editable:")
	c := n.connect(t, patient)
	errored := c.write("fail").want(t, "errored", true)
	harness.Eventually(t, "the error to be erased", func() bool { return !n.Stores("No such notebook") })
	c.get(errored).want(t, "errored", true, "erased")
}

func TestStructuredContentThatIsAListSuitsEveryRevision(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	n.connect(t, patient).write("A")
	n.connectIn(t, "2026-07-28", patient).call("list", nil).wantOnly(t, "", `["A"]`)
	n.connectIn(t, "2025-06-18", patient).call("list", nil).wantOnly(t, "", `{"result":["A"]}`)
}
