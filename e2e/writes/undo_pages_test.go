package writes_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestAnUndosApproverCanReadTheWriteAndNoOther(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, desk)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	first, other := created(agent, "first"), created(agent, "other")
	approver.Get(first.Path()).Want(http.StatusNotFound)

	link := approver.Open(agent.Undo("first", nil).Operation()).Find(".notice a").AttrOr("href", "")

	if approver.Get(link).Want(http.StatusOK).WantText("Applied at helpdesk.").Offers("undo") {
		t.Error("the approver is offered an undo")
	}
	approver.Get(other.Path()).Want(http.StatusNotFound)
	sys.SignIn(harness.Outsider).Get(link).Want(http.StatusNotFound)
}

func TestAWriteThatWasSettledAsAppliedCanBeUndone(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(desk, "    lookup: {request", "    # lookup: {request"))
	agent, operator, approver := sys.Agent("helper"), sys.SignIn(harness.Operator), sys.SignIn(harness.Approver)
	settlement := func(id string) *harness.Form {
		sys.Target.OnWrite(harness.StoreThenDrop)
		op := agent.Await(agent.Create(id, "create", harness.Params{"title": id}).OperationID, "unknown")
		return operator.Open(op).WantText("To undo it, Countersign needs result.id.").Form("settle").Set("outcome", "applied").Set("evidence", "It is there.")
	}

	form := settlement("told")
	form.Set("result", `{"ticket": 1}`).Submit().Want(http.StatusUnprocessableEntity).WantText("An undo needs result.id")
	form.Set("result", `{"id": "one"}`).Submit().Want(http.StatusUnprocessableEntity).WantText("An undo could not use this.")
	form.Set("result", `{"id": 1}`).Submit().Want(http.StatusSeeOther)
	operator.Open(agent.Get("told")).Form("undo").Set("result", `{"id": 2}`).Submit().Want(http.StatusConflict).WantText("no other is taken")
	approver.Approve(agent.Undo("told", nil).Operation())
	agent.Await(agent.Get("told").Undo, "succeeded") // Or it could meet the fault that is meant for the next write.

	settlement("untold").Submit().Want(http.StatusSeeOther)
	wantRefusal(t, agent.Undo("untold", nil), "An operator can supply that in the console.")
	form = operator.Open(agent.Get("untold")).WantText("To undo it, Countersign needs result.id.").Form("undo")
	form.Set("result", `{"id":`).Submit().Want(http.StatusUnprocessableEntity)
	form.Set("result", `{"id": 2}`).Submit().Want(http.StatusSeeOther)
	approver.Approve(agent.Get(agent.Get("untold").Undo))
	agent.Await(agent.Get("untold").Undo, "succeeded")

	for i, id := range []string{"told", "untold"} {
		if ticket := sys.Target.Ticket(i + 1); ticket["status"] != "void" {
			t.Errorf("the ticket of %s is %v", id, ticket)
		}
	}
	sys.Target.Expect(4, 2)
}

func TestTheApproverLearnsThatTheTargetRefused(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(desk, `{when: params.title != "ask", count: 0}`, "{count: 1}"))
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	approver.Reject(agent.Create("rejected", "create", harness.Params{"title": "rejected"}), "No.")
	approver.Approve(agent.Create("applied", "create", harness.Params{"title": "applied"}))
	agent.Await("applied", "succeeded")
	sys.Target.OnWrite(harness.Respond(http.StatusUnprocessableEntity, `{"error": "closed"}`))
	op := agent.Create("refused", "create", harness.Params{"title": "refused"})
	newsBefore := approver.Get("/live").Body

	approved := approver.Act(op, "approve")
	agent.Await("refused", "failed")

	inbox := approved.Follow().WantText("Approved, but did not succeed")
	if listed := inbox.Texts(".not-done .mono"); len(listed) != 1 || listed[0] != "refused" || !inbox.Has(".warn[data-flash] .badge.bad") {
		t.Errorf("the inbox lists %v: %s", listed, inbox.Text())
	}
	if news := approver.Get("/live").Body; news == newsBefore || !strings.Contains(newsBefore, `"lastNotDone":0,`) {
		t.Errorf("an open page hears %s, after %s", news, newsBefore)
	}
	if text := sys.SignIn(harness.SecondApprover).Get("/").Text(); strings.Contains(text, "did not succeed") {
		t.Errorf("someone who had no part in it is told: %s", text)
	}
}
