package conversations_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func (n *notes) awaitProcesses(t *testing.T, count int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(count, " processes of the server"), func() bool { return n.Connections() == count })
}

func TestEachConversationAndUserHasAProcessOfItsOwn(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	first, second := n.connect(t, patient), n.connect(t, patient)
	first.write("the first's page")
	second.call("last", nil).wantOnly(t, "nothing yet", "null")
	// Someone else who names the same conversation does not join it.
	other := n.connectIn(t, "2026-07-28", patient, "Mcp-Session-Id", first.ID(), "Countersign-User-Token", n.UserToken(harness.Requester))
	other.call("last", nil).wantOnly(t, "nothing yet", "null")

	n.Reload(n.config + "# The server is the same.\n")
	first.call("last", nil).wantOnly(t, "the first's page", "null")
	n.awaitProcesses(t, 3)
}

func TestASharedServerHasOneProcess(t *testing.T) {
	t.Parallel()
	n := startNotes(t, "{mcp: {", "{mcp: {shared: true, ")
	n.connect(t, patient).write("A")
	n.connect(t, patient).call("last", nil).wantOnly(t, "A", "null")
}

func TestAProcessEndsWithItsConversationOnceNoWorkIsOpen(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	busy, idle := n.connect(t, patient), n.connect(t, patient)
	busy.get(busy.write("the page"))
	click := busy.call("overwrite", harness.Params{"text": "ask click"}).want(t, "pending", false)
	idle.get(idle.call("last", nil))
	_, _ = busy.Close(), idle.Close()
	n.awaitProcesses(t, 1)

	n.SignIn(harness.Approver).Approve(click.Operation) // On another page than it was approved for, it would not be sent.
	n.awaitProcesses(t, 0)
	n.wantStored(t, "the page", "ask click")
}

func TestAConversationsCallsGoThroughTheReplicaThatHasItsProcess(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	second := n.AddReplica()
	c, approver := n.connect(t, patient), n.SignIn(harness.Approver).On(second)
	c.write("the page")
	c.replica.Store(second)
	c.call("last", nil).wantOnly(t, "the page", "null")

	held := inBackground(func() answer { return c.call("overwrite", harness.Params{"text": "ask click"}) })
	click := n.awaitPending(t)
	approver.Open(click).WantText("the page")
	approver.Approve(click)
	if a := held().want(t, "succeeded", false); a.Revision != 1 || n.Connections() != 1 {
		t.Errorf("it took %d revisions and %d processes", a.Revision, n.Connections())
	}

	n.Replica.Stop()
	c.call("last", nil).wantOnly(t, "nothing yet", "null")
}

func TestAnOperatorsUndoRunsInTheSessionOfItsWrite(t *testing.T) {
	t.Parallel()
	n := startNotes(t, "    editable:", "    undo: {tool: write, params: {text: undone}}\n    editable:")
	c := n.connect(t, patient)
	n.SignIn(harness.Operator).Act(c.write("the page").Operation, "undo", "reason", "A mistake.").Want(http.StatusSeeOther)
	undo := n.awaitPending(t)
	n.SignIn(harness.Approver).Approve(undo)
	harness.Eventually(t, "the undo", func() bool { return len(n.all()) == 2 })
	c.call("last", nil).wantOnly(t, "undone", "null")
}
