package recipes_test

import (
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/recipe"
	"github.com/countersign/countersign/e2e/internal/vendors"
)

func TestGitHubsRecipeUndoesAnIssueAndAClose(t *testing.T) {
	t.Parallel()
	hub, sys := vendors.StartGitHub(t, 0)
	agent := sys.Agent("helper")
	submitApproved(sys, agent, "open", "create_issue", harness.Params{"title": "Printer"})
	recipe.WantConfirmed(t, agent, "open", true)
	submitApproved(sys, agent, "close", "close_issue", harness.Params{"number": 1})
	recipe.WantConfirmed(t, agent, "close", true)

	hub.OnWrite(func(x *harness.Exchange) { hub.Patch(x); harness.Drop(x) })
	recipe.Undo(t, sys, agent, "close")
	if hub.Newest()["state"] != "open" {
		t.Errorf("the issue is %v, want it open", hub.Newest())
	}
	recipe.Undo(t, sys, agent, "open")
	if hub.Newest()["state"] != "closed" || hub.Newest()["state_reason"] != "not_planned" {
		t.Errorf("the issue is %v, want it closed as not planned", hub.Newest())
	}
	hub.WantCounts(t, 4, 1)

	wantDrill(t, sys.Command("drill", "create_issue", "--yes", "--undo", "--params", drillParams), true)
	hub.WantCounts(t, 6, 2)
}

func TestSlacksRecipeUndoesOnlyItsOwnMessage(t *testing.T) {
	t.Parallel()
	slack, sys := vendors.StartSlack(t)
	agent := sys.Agent("helper")
	submitApproved(sys, agent, "post", "post_message", harness.Params{"channel": vendors.SlackChannel, "text": "Deployed."})
	recipe.WantConfirmed(t, agent, "post", true)

	slack.OnWrite(func(x *harness.Exchange) { slack.Delete(x); harness.Drop(x) })
	recipe.Undo(t, sys, agent, "post")
	wantDrill(t, sys.Command("drill", "post_message", "--yes", "--undo", "--params", `{"channel": "`+vendors.SlackChannel+`", "text": "Drill"}`), true)
	for _, ts := range []string{vendors.SlackPersonsMessage, "2.000000"} {
		wantPhrases(t, agent.Submit("theirs", "delete_message", harness.Params{"channel": vendors.SlackChannel, "ts": ts}).Body, "No message with that timestamp")
	}
	if len(slack.Messages()) != 0 || len(slack.Writes()) != 4 {
		t.Errorf("%v are left after %d writes, want none after 4", slack.Messages(), len(slack.Writes()))
	}
}

func TestJiraRecipeUndoesOnlyItsOwnIssue(t *testing.T) {
	t.Parallel()
	j := vendors.StartJira(t)
	j.FileIssue("ours")
	recipe.WantConfirmed(t, j.Helper, "ours", true)
	j.FileIssue("unlabelled", harness.StoreThen(func(x *harness.Exchange) {
		j.Locked(func() { j.Issues[1]["labels"] = []string{} })
		harness.Answer(x)
	}))
	recipe.WantConfirmed(t, j.Helper, "unlabelled", false)
	wantPhrases(t, j.Helper.Submit("theirs", "delete_jira_issue", harness.Params{"key": "OPS-2"}).Body, "not created through Countersign")

	j.OnWrite(harness.StoreThenDrop)
	if undone := recipe.Undo(t, j.System, j.Helper, "ours"); undone.ResultField("deleted") != "OPS-1" {
		t.Errorf("the result is %v", undone.Result)
	}
	j.WantCounts(&j.Issues, 4, 1) // One is the lookup, which is a POST.

	j.OnWrite(harness.StoreThen(func(x *harness.Exchange) { j.Index(); harness.Answer(x) }))
	wantDrill(t, j.System.Command("drill", "create_jira_issue", "--yes", "--undo", "--params", `{"project": "HELP", "summary": "Drill"}`), true)
	j.WantCounts(&j.Issues, 6, 1)
}

func TestZendeskRecipeUndoesWhatCanBeTakenBack(t *testing.T) {
	t.Parallel()
	z := vendors.StartZendesk(t)
	want := func(ticket int, status, priority string) {
		t.Helper()
		z.Locked(func() {
			if stored := z.StoredTickets[ticket-1]; stored["status"] != status || stored["priority"] != priority {
				t.Errorf("the ticket is %v, want it %s and %s", stored, status, priority)
			}
		})
	}
	update := func(id string, params harness.Params) {
		params["id"], params["comment"] = 1, id
		z.SubmitApproved(id, "update_zendesk_ticket", params)
		recipe.WantConfirmed(t, z.Helper, id, true)
	}
	z.Open("open")
	recipe.WantConfirmed(t, z.Helper, "open", true)
	recipe.Undo(t, z.System, z.Helper, "open")
	want(2, "solved", "normal")
	wantDrill(t, z.System.Command("drill", "create_zendesk_ticket", "--yes", "--undo", "--params", `{"subject": "Drill", "body": "Drill"}`), true)
	want(3, "solved", "normal")

	update("raise", harness.Params{"priority": "urgent"})
	update("hold", harness.Params{"status": "hold"})
	recipe.Undo(t, z.System, z.Helper, "raise")
	want(1, "hold", "normal")
	recipe.Undo(t, z.System, z.Helper, "hold")
	want(1, "open", "normal")

	update("note", harness.Params{})
	recipe.WantNoUndo(t, z.Helper, "note")
	update("reply", harness.Params{"public": true, "status": "pending"})
	recipe.WantNoUndo(t, z.Helper, "reply")

	z.Solve("triggered", harness.StoreThen(func(x *harness.Exchange) {
		z.Locked(func() { z.Apply(vendors.ZendeskChange{Status: "open"}) })
		harness.Answer(x)
	}))
	recipe.WantConfirmed(t, z.Helper, "triggered", false)
}

func TestStripeRecipeReadsARefundBackAndCannotUndoIt(t *testing.T) {
	t.Parallel()
	s := vendors.StartStripe(t)
	s.Refund("paid")
	recipe.WantConfirmed(t, s.Helper, "paid", true)
	recipe.WantNoUndo(t, s.Helper, "paid")

	s.OnWrite(harness.StoreThen(func(x *harness.Exchange) {
		s.Locked(func() { s.Refunds[0]["status"] = "failed" })
		harness.Answer(x)
	}))
	s.Helper.Create("bounced", "refund_charge", vendors.RefundParams("ch_1", 900, "usd"))
	recipe.WantConfirmed(t, s.Helper, "bounced", false)
	s.WantCounts(&s.Refunds, 2, 2)

	wantDrill(t, s.System.Command("drill", "refund_charge", "--yes", "--params", `{"charge": "ch_1", "amount": 1, "currency": "usd"}`), true)
	s.WantCounts(&s.Refunds, 4, 3)
}
