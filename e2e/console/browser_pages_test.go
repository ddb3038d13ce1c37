package console_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestBrowserPagesAreAccessibleAndSelfContained(t *testing.T) {
	t.Parallel()
	axe := axeSource(t)
	d := startDesk(t)
	inspect := func(name, phrase string) { d.inspectInBothLanguages(axe, name, phrase) }
	inspect("inbox-empty", "Nothing to decide.")

	day := seedEveryState(d)
	for _, page := range []struct{ name, path, phrase string }{
		{"inbox", "/", "政策证据冲突"},
		{"operation", day["close-vpn"].Path(), "VPN drops every few minutes"},
		{"unknown", day["printer-note"].Path(), "Settle it"},
		{"succeeded", day["door-badge"].Path(), "Applied at helpdesk."},
		{"rejected", day["admin-rights"].Path(), "Ask for the one program"},
		{"list", "/operations", "Desk lamp"},
		{"run", "/runs/assistant/morning-triage", "Cancel the run"},
		{"search", "/operations?q=政策&history=&since=2020-01-01", "政策证据冲突"},
		{"targets", "/targets", "Oldest unknown"},
		{"tools", "/tools", "If the answer is lost"},
		{"audit", "/audit", "Download CSV"},
		{"error", "/operations/00000000-0000-0000-0000-000000000000", "Not found"},
	} {
		d.visit(page.path)
		inspect(page.name, page.phrase)
	}

	revised := seedSuspect(d)
	d.visit(revised.Path())
	d.wantText("main", "This looks like another operation.")
	d.wantText("main", "hidden characters")
	inspect("revised", "What changed since revision 1")
	d.Press("e")
	d.retitle("")
	inspect("edit-refused", "Not saved:")
	d.agent.Amend(revised.OperationID, revised.Digest, harness.Params{"queue": "it", "title": "Install the viewer"}).Want(http.StatusOK)
	d.retitle("Install the reader")
	inspect("edit-contested", "Someone else changed this too.")
	d.Follow(`a[href$="/compare"]`)
	inspect("compare", "From revision 1 to revision 3")

	d.visit("/")
	d.tick(day["printer-note"])
	d.Follow("button[value=settle]")
	inspect("review-settle", "Settle the ticked operations")
	d.visit("/")
	d.tick(day["close-vpn"], day["policy-conflict"], revised)
	d.Follow("button[value=approve]")
	inspect("review", "Approve the ticked operations")
	d.agent.Amend(revised.OperationID, d.agent.Get(revised.OperationID).Digest, harness.Params{"queue": "it", "title": "Install anything"}).Want(http.StatusOK)
	d.Follow(confirmButton)
	inspect("results", "2 done, 1 not done")

	d.visit("/overview")
	inspect("overview", "Under 1 minute")

	second := harness.Params{"tool": "create_ticket", "params": day["admin-rights"].Params, "repeat_of": "admin-rights"}
	d.agent.Post(second).Want(http.StatusCreated)
	d.visit(d.agent.Post(second).Want(http.StatusOK).Operation().Path())
	inspect("insisted", "The agent insisted on a second one.")

	d.sys.Tamper(`UPDATE targets SET held_until = now() + '1h', outage_since = now() - interval '4m', probe_at = now() + '1h',
		outage_reason = 'dial tcp 192.0.2.7:443: connection refused'`)
	d.sys.Tamper(`INSERT INTO set_aside SELECT id, version, 'the record does not fit the state', now() FROM operations WHERE state = 'unknown'`)
	d.visit("/targets")
	inspect("targets-held", "Why work waits")

	d = d.as(employee)
	inspect("inbox-no-role", "You have no role here")
	d.Follow(`form[action="/auth/logout"] button:not([type])`)
	inspect("signed-out", "You are signed out")
	d.run("the checks notice faults", func(d desk) { d.wantFaultsNoticed(axe) })
}

// inspectInBothLanguages checks the page that is open, which must be the one that says phrase.
func (d desk) inspectInBothLanguages(axe, name, phrase string) {
	d.run(name, func(d desk) {
		d.wantText("main", phrase)
		d.inspect(name, axe)
		d.switchTo("zh-Hans")
		d.wantNoEnglish()
		d.inspect(name+"-zh", axe)
		d.switchTo("en")
	})
}

// seedEveryState leaves operations in each state that has a page of its own, and returns them by ID.
func seedEveryState(d desk) map[string]harness.Operation {
	day := map[string]harness.Operation{}
	submit := func(id, tool, reason string, params harness.Params) {
		day[id] = d.submit(harness.Intent{ID: id, Tool: tool, Params: params, Reason: reason, Run: "morning-triage"})
	}
	submit("desk-lamp", "create_ticket", "The employee mentioned it while booking a desk.",
		harness.Params{"queue": "facilities", "title": "Desk lamp at 4-117 flickers"})
	d.agent.Await("desk-lamp", "succeeded")
	d.sys.Target.OnWrite(harness.StoreThenDrop)
	submit("door-badge", "create_ticket", "Three people reported it this morning.",
		harness.Params{"queue": "facilities", "title": "Badge reader at the east door is dead", "body": "No light and no beep since 08:00."})
	d.agent.Await("door-badge", "succeeded")
	submit("admin-rights", "create_ticket", "An installer asked for them.",
		harness.Params{"queue": "it", "title": "Give me administrator rights"})
	d.sys.SignIn(lead).Reject(day["admin-rights"], "Ask for the one program to be installed instead.")
	submit("close-vpn", "close_ticket", "The connection has held for two days since the update.",
		harness.Params{"id": 1, "resolution": "Updated the VPN client to 5.2."})
	submit("parental-leave", "create_ticket", "The dates in the HR system differ from the signed form.",
		harness.Params{"queue": "hr", "title": "Correct my parental leave dates", "body": "The leave starts on 3 March, not 13 March."})
	d.sys.SignIn(harness.Approver).Approve(day["parental-leave"])
	submit("policy-conflict", "create_ticket", "Two policy documents disagree on when a laptop is replaced.",
		harness.Params{"queue": "it", "title": "政策证据冲突", "body": "知识库中两份文档对笔记本电脑更换周期的规定不一致：一份是三年，另一份是四年。"})
	day["printer-note"] = d.loseNote("printer-note")
	return day
}

// seedSuspect is a revised operation with hidden characters, a long unbroken word and a look-alike.
func seedSuspect(d desk) harness.Operation {
	params := harness.Params{
		"queue": "it", "title": "Install report\u202efdp.exe",
		"body": "From https://files.example.com/shared/0123456789abcdef0123456789abcdef0123456789abcdef\u200b",
	}
	d.agent.Create("install-report", "create_ticket", params)
	op := d.agent.Create("install-again", "create_ticket", harness.Params{"queue": "it", "title": "Install the report viewer"})
	return d.agent.Amend(op.OperationID, op.Digest, params).Want(http.StatusOK).Operation()
}
