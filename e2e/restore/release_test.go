package restore_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// teamConfig adds a tool under a grant, one under a cap, and one with a business key. All can prove absence.
var teamConfig = config + `
  granted: {<<: *tool, request: *post, lookup: &proof {<<: *lookup, conclusive: true}, approval: {grant: {up_to: 1h}}}
  capped: {<<: *tool, request: *post, lookup: *proof}
  once: {<<: *tool, request: *post, lookup: *proof, once: the-only-one}
caps:
  one_a_day: {tools: [capped], max: 1, per: 24h, then: refuse}
`

// batch ticks these operations in the inbox, and opens the review page.
func (r *rig) batch(visitor *harness.Visitor, action string, ids ...string) *harness.Page {
	inbox := visitor.Get("/")
	form := inbox.FormAt(`button[name=action][value=` + action + `]`)
	for _, id := range ids {
		form.Fields.Add("item", inbox.Find(`input[name=item][value^="`+r.agent.Get(id).ID+`"]`).AttrOr("value", id+" is not in the inbox"))
	}
	return form.Submit().Want(http.StatusOK)
}

func TestNothingThatRestsOnTheForgottenTimeIsSentUntilItIsReleased(t *testing.T) {
	t.Parallel()
	r := newRig(t, teamConfig).start()
	leaked := r.agent
	leakedID := harness.KeyID(t, r.System, "helper")
	r.agent = r.Agent("helper")
	r.approver.Act(r.submit("granted.first"), "approve", "grant", "1h").Want(http.StatusSeeOther)
	r.want("granted.first", "succeeded", 1)
	resume := r.PauseTarget()
	r.submit("granted.queued")
	r.submit("lookup.cancelled")
	r.approver.Approve(r.submit("lookup.gated-cancelled"))
	restore := r.dump()

	r.approver.Get("/grants").Form("revoke").Submit().Want(http.StatusSeeOther)
	r.Command("keys", "revoke", leakedID).Succeeds()
	r.agent.Cancel("lookup.cancelled").Want(http.StatusOK)
	r.agent.Cancel("lookup.gated-cancelled").Want(http.StatusOK)
	resume()
	withoutID := harness.Intent{Tool: "lookup", Params: harness.Params{"title": "without an ID"}}
	for _, op := range []harness.Operation{r.agent.Post(withoutID).Operation(), r.submit("capped.first"), r.submit("once.first")} {
		r.agent.Await(op.OperationID, "succeeded")
	}
	writes := len(r.Target.Writes())
	restore()
	resume()

	leaked.Create("lookup.leaked", "lookup", harness.Params{"title": "lookup.leaked"})
	r.agent.Await(r.agent.Post(withoutID).Operation().OperationID, "pending")
	for _, id := range []string{"granted.later", "capped.second", "once.second", "lookup.wanted", "keyed.wanted"} {
		r.submit(id)
	}
	for _, id := range []string{
		"granted.queued", "granted.later", "lookup.cancelled", "lookup.gated-cancelled", "lookup.leaked", "capped.second", "once.second", "lookup.wanted",
	} {
		r.want(id, "pending", 0)
	}
	if sent := len(r.Target.Writes()) - writes; sent > 0 {
		t.Fatalf("%d writes were sent with nobody asked", sent)
	}
	if r.operator.Open(r.agent.Get("lookup.gated-cancelled")).Offers("approve") {
		t.Error("an operator is offered what needs an approver")
	}

	review := r.batch(r.operator, "approve", "lookup.wanted", "keyed.wanted").WantText("So earlier approvals do not count.")
	review.Form("batch").Submit().Want(http.StatusSeeOther)
	r.want("lookup.wanted", "succeeded", 1)
	r.want("keyed.wanted", "succeeded", 1)
	r.operator.Get("/incident").Form("close").Submit().Want(http.StatusSeeOther)
	r.want(r.submit("lookup.after").OperationID, "succeeded", 1)
	r.want(r.submit("granted.after").OperationID, "pending", 0)
	r.want("lookup.cancelled", "pending", 0)
}

func TestNothingLostGivesWritesTheirApprovalsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, config).start()
	resume := r.PauseTarget()
	ids := []string{"keyed.queued", "keyed.gated", "bare.queued", "bare.gated"}
	for _, id := range ids {
		if op := r.submit(id); op.State == "pending" {
			r.approver.Approve(op)
		}
	}
	r.agent.Post(harness.Params{"operation_id": "keyed.next", "tool": "keyed", "params": harness.Params{"title": "keyed.next"}, "after": "bare.queued"})
	r.dump()()
	resume()
	r.awaitOperator("bare.queued")
	r.want("keyed.gated", "pending", 0)
	r.want(r.submit("receipt.new").OperationID, "pending", 0)

	r.operator.Get("/incident").Form("nothing-lost").Set("evidence", "All replicas were stopped.").Submit().Want(http.StatusSeeOther)

	for _, id := range append(ids, "receipt.new", "keyed.next") {
		r.want(id, "succeeded", 1)
	}
}

func TestSettlePagesSayWhatBecomesOfEachWriteAndASecondRestoreCountsThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, config).start()
	r.submit("bare.gated-waiting")
	r.submit("bare.gated-cancelled")
	r.dump()()
	r.agent.Cancel("bare.gated-cancelled").Want(http.StatusOK)
	r.approver.Reject(r.want(r.submit("bare.rejected").OperationID, "pending", 0), "No.")
	ids := []string{"bare.gated-waiting", "bare.gated-cancelled", "bare.rejected"}
	for _, id := range ids {
		r.awaitOperator(id)
	}
	r.operator.Get("/incident").Form("close").Set("leave_unknown", "3").Submit().Want(http.StatusSeeOther)
	r.dump()()
	r.operator.Get("/").WantText("The outcomes of 3 writes are unknown.")

	harness.Eventually(t, "the quiet time to end", func() bool {
		return !r.operator.Open(r.awaitOperator("bare.rejected")).Has(`input[value=not_applied][disabled]`)
	})
	if page := r.operator.Open(r.agent.Get("bare.rejected")); !page.Has(`input[value=resend][disabled]`) {
		t.Error("a rejected write can be sent again")
	}
	r.batch(r.operator, "settle", "bare.gated-waiting").WantText("no part of it is there. It goes back to its approvers, and is sent if they approve.")
	review := r.batch(r.operator, "settle", ids...).WantText("not the same for all", "It ends as “Cancelled”", "It ends as “Rejected”")
	review.Form("batch").Set("outcome", "not_applied").Set("evidence", "I looked.").Submit().Want(http.StatusSeeOther)

	for i, state := range []string{"pending", "cancelled", "rejected"} {
		r.want(ids[i], state, 0)
	}
}

func TestChangesOfConfigurationSinceTheBackupNeitherStopTheStartNorHideAReplay(t *testing.T) {
	t.Parallel()
	r := newRig(t, teamConfig).start()
	r.want(r.submit("capped.first").OperationID, "succeeded", 1)
	restore := r.dump()
	r.want(r.submit("lookup.whole").OperationID, "succeeded", 1)
	withoutCap, _, _ := strings.Cut(harness.Edit(teamConfig, "\n  lookup: {<<", "\n  renamed: {<<"), "caps:")
	r.Reload(withoutCap)
	r.Reload(withoutCap + "caps: {by_title: {tools: [capped], by: params.title, max: 1, per: 24h}}")

	restore()

	r.agent.Create("lookup.whole", "renamed", harness.Params{"title": "lookup.whole"})
	r.want("lookup.whole", "succeeded", 1)
}

func TestIncidentThatAnEarlierReleaseOpenedIsOpenedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, config).start()
	r.PauseTarget()
	r.submit("keyed.queued")
	r.Replica.Stop()
	r.Tamper(`UPDATE lineage SET incident = 1, cause = 'tables', forgotten_from = alive_at, opened_at = now(), noticed_at = now()`)

	r.Replica.Restart()

	r.want("keyed.queued", "pending", 0)
}

func TestPrivateServersFolderThatIsPutBackIsNoticed(t *testing.T) {
	t.Parallel()
	r := newRig(t, config+"data_dir: data\n").start()
	data, backup := filepath.Join(r.Dir, "data"), filepath.Join(r.Dir, "backup")
	r.Replica.Stop()
	harness.RunProgram(t, "cp", "-a", data, backup)
	r.Replica.Restart()
	r.want(r.submit("bare.whole").OperationID, "succeeded", 1)
	r.Replica.Stop()
	if err := os.RemoveAll(data); err != nil {
		t.Fatal(err)
	}
	harness.RunProgram(t, "cp", "-a", backup, data)

	r.Command("keys", "list").Succeeds() // Whichever command first starts the server, serve still learns of it.
	r.Replica.Restart()

	r.want(r.submit("bare.whole").OperationID, "pending", 1)
	r.operator.Get("/incident").WantText("folder is a copy")
}
