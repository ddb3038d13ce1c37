package approval_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestAmendmentVoidsApprovalsAndOldForms(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	second := sys.SignIn(harness.SecondApprover)
	op := agent.Create("op-1", "refund", refund("A-1", 650))
	approver.Approve(op)
	old := second.Open(op)

	expect.Standing(t, agent.Amend("op-1", op.Digest, refund("A-1", 800)).Want(http.StatusOK).Operation(), "pending", 2, 0, 2)
	for _, action := range []string{"approve", "reject", "edit"} {
		page := old.Form(action).Submit().Want(http.StatusConflict).WantText("The agent amended the parameters.")
		expect.Change(t, page, "amount", "650", "800")
	}
	agent.Amend("op-1", op.Digest, refund("A-1", 900)).WantProblem(http.StatusConflict, "stale_digest")
	second.Approve(op)
	expect.Standing(t, agent.Get("op-1"), "pending", 2, 1, 2)
	sys.Target.ExpectUntouched()

	approver.Approve(op)
	done := agent.Await("op-1", "succeeded")
	agent.Amend("op-1", done.Digest, refund("A-1", 900)).WantProblem(http.StatusConflict, "wrong_state")
	sys.Target.Expect(1, 1)
	if body := sys.Target.Writes()[0].Body; !strings.Contains(body, `"amount":800`) {
		t.Errorf("the target got %s", body)
	}
}

func TestAmendmentGoesThroughIntakeAgain(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	resume := sys.PauseTarget()
	op := agent.Create("op-1", "refund", refund("A-1", 200))
	oldForm := sys.SignIn(harness.SecondApprover).Open(op).Form("approve")
	approver.Approve(op)

	agent.Amend("op-1", op.Digest, refund("A-1", 0)).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	agent.Amend("op-1", op.Digest, refund("A-1", 9000)).WantProblem(http.StatusForbidden, "forbidden")
	expect.Standing(t, agent.Get("op-1"), "queued", 1, 1, 1)

	raised := agent.Amend("op-1", op.Digest, refund("A-1", 650)).Want(http.StatusOK).Operation()
	expect.Standing(t, raised, "pending", 2, 0, 2)
	// Going back to the approved content brings back neither the approval nor the form.
	expect.Standing(t, agent.Amend("op-1", raised.Digest, refund("A-1", 200)).Want(http.StatusOK).Operation(), "pending", 3, 0, 1)
	oldForm.Submit().Want(http.StatusConflict)

	resume()
	agent.Create("op-2", "refund", refund("A-2", 5))
	agent.Await("op-2", "succeeded")
	sys.Target.Expect(1, 1)
}

func TestReplayOfTheOriginalReturnsTheEditedOperation(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	op := agent.Create("op-1", "refund", refund("A-1", 400))
	approver.Act(op, "edit", "params.amount", "300").Want(http.StatusSeeOther)
	expect.Change(t, approver.Open(op).WantText("An approver edited the parameters."), "amount", "400", "300")
	wantEdited := func(state string, have int) {
		t.Helper()
		reply := agent.Submit("op-1", "refund", refund("A-1", 400)).Want(http.StatusOK)
		got := reply.Operation()
		expect.Standing(t, got, state, 2, have, 1)
		if !reply.Replayed() || got.Params["amount"] != 300.0 || !strings.Contains(got.Next.Message, "edited") {
			t.Errorf("the replay gave %s", reply)
		}
	}

	wantEdited("pending", 0)
	sys.Target.ExpectUntouched()
	approver.Approve(op)
	agent.Await("op-1", "succeeded")
	wantEdited("succeeded", 1)
	sys.Target.Expect(1, 1)
	if body := sys.Target.Writes()[0].Body; !strings.Contains(body, `"amount":300`) {
		t.Errorf("the target got %s", body)
	}
}

func TestEditFieldsAreTypedAndKeepWhatWasTyped(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	op := agent.Create("op-1", "refund", refund("A-1", 200))

	for _, bad := range [][2]string{
		{"amount", "1,250"}, {"amount", "12.5"}, {"amount", "0"}, {"amount", ""}, {"amount", "9007199254740993"},
		{"note", "far longer than twenty characters"}, {"tags", "[unclosed"}, {"tags", "[1]"},
	} {
		name, typed := "params."+bad[0], bad[1]
		page := approver.Act(op, "edit", "params.method", "credit", name, typed).Want(http.StatusUnprocessableEntity)
		invalid := page.Find("[aria-invalid]")
		if invalid.Length() != 1 || invalid.AttrOr("name", "") != name || invalid.NextFiltered("#"+invalid.AttrOr("aria-describedby", "none")).Text() == "" {
			t.Errorf("%s = %q: no error beside that field alone: %s", name, typed, page.Text())
		}
		if kept := page.Form("edit").Fields; kept.Get(name) != typed || kept.Get("params.method") != "credit" {
			t.Errorf("%s = %q: the form came back with %v", name, typed, kept)
		}
	}
	expect.Standing(t, agent.Get("op-1"), "pending", 1, 0, 1)

	approver.Act(op, "edit", "params.amount", " 250 ", "params.note", "007", "params.urgent", "true",
		"params.method", "card", "params.tags", `["a"]`).Want(http.StatusSeeOther)
	approver.Act(op, "edit", "params.method", "").Want(http.StatusSeeOther)
	expect.Change(t, approver.Open(op), "method", "card", "(not set)")
	approver.Approve(op)
	agent.Await("op-1", "succeeded")
	sys.Target.Expect(1, 1)
	if body := sys.Target.Writes()[0].Body; body != `{"amount":250,"note":"007","order":"A-1","tags":["a"],"urgent":true}` {
		t.Errorf("the target got %s", body)
	}
}

func TestEditCannotReachBeyondEditableParametersOrAllow(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	op := agent.Create("op-1", "refund", refund("A-1", 200))
	if approver.Open(op).Has(`[name="params.order"]`) {
		t.Error("the page has a field for a parameter that is not editable")
	}
	approver.Act(op, "edit", "params.amount", "300", "params.order", "B-2").Want(http.StatusForbidden)
	approver.Act(op, "edit", "params.approved", "true").Want(http.StatusForbidden)
	approver.Act(op, "edit", "params.amount", "9000").Want(http.StatusForbidden)
	approver.Act(op, "edit").Want(http.StatusUnprocessableEntity).WantText("Nothing was changed")
	expect.Standing(t, agent.Get("op-1"), "pending", 1, 0, 1)

	if approver.Open(agent.Create("op-2", "close", harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Printer"})})).Offers("edit") {
		t.Error("a tool with nothing editable offers an edit")
	}
	sys.Target.Expect(0, 1)
}
