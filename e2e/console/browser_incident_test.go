package console_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestBrowserPagesOfAnIncident(t *testing.T) {
	t.Parallel()
	d, axe := startDesk(t), axeSource(t)
	d.sys.Reload(followUpConfig + `targets: {helpdesk: {url: "${TARGET_URL}", timeout: 200ms, quiet: 0s}}`)
	void := func(id string, ticket int) harness.Operation {
		return d.agent.Create(id, "void", harness.Params{"id": ticket})
	}
	waiting, cancelled, taken := void("waiting", 1), void("cancelled", 2), void("taken", 3)
	d.sys.Replica.Stop()
	d.sys.Command("serve", "--restored").AwaitReady(d.sys.URL)
	d.withdraw(cancelled)

	d.visit(void("replay", 4).Path())
	d.inspectInBothLanguages(axe, "replay", "This may have been done already.")
	d.visit(waiting.Path())
	d.wantText("main", "this may have been among it")
	d.wantText("main", "It may have been sent at any time from")

	d.visit("/")
	d.tick(waiting, cancelled, taken)
	d.Follow("button[value=settle]")
	d.inspectInBothLanguages(axe, "settle-after-restore", "What follows is not the same for all.")
	d.Click("[name=outcome][value=not_applied]")
	d.Type("#evidence", "I looked.")
	d.leaveAndComeBack(func() {
		d.colleague().Act(taken, "settle", "outcome", "applied", "evidence", "It is there.").Want(http.StatusSeeOther)
	})
	d.wantTicked("after a colleague settled one", waiting, cancelled)
	d.Follow(confirmButton)
	d.agent.Await("waiting", "pending")
	d.agent.Await("cancelled", "cancelled")
	d.agent.Await("taken", "succeeded")

	d.Follow(`a[href="/incident"]`)
	d.inspectInBothLanguages(axe, "incident", "A replica was started with --restored.")
	d.unfoldAndType("#evidence", "All replicas were stopped.")
	d.colleague().Get("/incident").Form("close").Set("leave_unknown", "9").Submit().Want(http.StatusSeeOther)
	d.loadAgainOnBack()
	d.Follow(`form[action="/incident/nothing-lost"] button`)
	d.wantText("[role=alert]", "That incident has been closed")
	d.Reload()
	d.Back()
	d.wantText("main", "No incident is open.")
	d.sys.Target.ExpectUntouched()
}
