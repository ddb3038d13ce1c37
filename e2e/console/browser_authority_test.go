package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const (
	signOutButton      = `form[action="/auth/logout"] button:not([type])`
	saveCoverButton    = `form[action="/away"] button`
	confirmCoverButton = `form[action$="/confirm"] button`
	revokeButton       = `form[action$="/revoke"] button`
)

func TestBrowserTellsTheTruthOfSignInsCoversAndGrants(t *testing.T) {
	t.Parallel()
	d, axe := startDesk(t), axeSource(t)
	d.sys.Reload(harness.Edit(deskConfig, "      - {count: 1}\n", "      - {count: 1, grant: {up_to: 1h, uses: 20}}\n"))
	d.flow("sign-in", func(d desk) { testSignInHistory(d, axe) })
	d.flow("away", func(d desk) { testAwayHistory(d, axe) })
	d.flow("grants", testGrantsHistory)
}

func (d desk) signInAgain() {
	d.t.Helper()
	d.visit("/auth/login")
	d.Follow(`button[value="lead"]`)
}

func testSignInHistory(d desk, axe string) {
	older := d
	older.Tab = d.Sibling()
	older.visit("/")
	d.Follow(signOutButton)
	d.wantText("h1", "You are signed out")
	d.Follow("main a.primary")
	d.Follow(`button[value="lead"]`)
	d.Back()
	d.Back()
	d.wantAt("/auth/signed-out")
	d.inspectInBothLanguages(axe, "signed-in", "You are signed in as lead@example.com.")

	// Back to the provider's page, and its button again: that sign-in has been finished already.
	d.signInAgain()
	d.Back()
	d.Follow(`button[value="lead"]`)
	if title := d.Text("h1"); title != "You are signed in" && title != "Inbox" {
		d.t.Errorf("the page says %q", title)
	}

	older.Follow(signOutButton)
	older.wantText("h1", "You are signed out")
	older.Back()
	older.WaitFor(`document.querySelector('button[value="lead"]')`) // Back shows nothing of the console.
	d.visit("/")
	d.Follow(`button[value="lead"]`)
}

func (d desk) saveCover(address string, days int) {
	d.t.Helper()
	until := time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)
	d.Evaluate(fmt.Sprintf(`document.querySelector("#cover").value = %q; document.querySelector("#until").value = %q`, address, until), nil)
	d.Follow(saveCoverButton)
	if d.Count("[name=new_address]") > 0 {
		d.Click("[name=new_address]")
		d.Follow(saveCoverButton)
	}
}

func testAwayHistory(d desk, axe string) {
	d.visit("/away")
	d.saveCover("deputy@example.com", 7)
	d.Reload()
	d.inspectInBothLanguages(axe, "away-at-risk", "It stops early")

	// The giver extends it while an operator reads the page.
	operator := d.as(harness.Operator)
	operator.visit("/away")
	operator.inspectInBothLanguages(axe, "away-to-confirm", "Confirm it only if lead@example.com may still approve.")
	d.saveCover("deputy@example.com", 60)
	operator.Follow(confirmCoverButton)
	operator.wantText("[role=alert]", "The cover has changed")
	operator.Follow(confirmCoverButton)
	operator.Reload()
	operator.wantText("main", "Confirmed by operator@example.com.")

	// The operator revokes it while the giver reads the page. Her Save must not bring it back unawares.
	operator.Click(".revoke > summary")
	operator.Follow(revokeButton)
	d.saveCover("deputy@example.com", 61)
	d.wantText("[role=alert]", "The cover has changed")
	d.Reload()
	d.wantText("main", "No cover is in force.")
	d.Back()
	d.WaitText("Revoked by operator@example.com")
	operator.Back()
	operator.WaitText("No cover is in force.")
}

func testGrantsHistory(d desk) {
	first := d.ask("first")
	d.visit(first.Path())
	d.Click(`details:has(button[name="grant"]) > summary`)
	d.Follow(`button[name="grant"][value="1h0m0s"]`)
	d.agent.Await("first", "succeeded")
	d.Back()
	d.Reload()
	resume := d.sys.PauseTarget()
	d.ask("granted")
	d.visit("/grants")
	if grants := d.Count("main article"); grants != 1 {
		d.t.Errorf("there are %d grants", grants)
	}

	d.sys.SignIn(harness.Operator).Get("/grants").Form("revoke").Submit().Want(http.StatusSeeOther)
	d.Click(".revoke > summary")
	d.Follow(revokeButton)
	d.Reload()
	d.wantText("main", "Revoked by operator@example.com")
	d.Back()
	d.WaitText("No grant is in force.")
	resume()
	d.agent.Await("granted", "pending")
	d.wantTickets("granted", 0)
}
