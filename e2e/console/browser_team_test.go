package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestBrowserPagesOfATeamsRules(t *testing.T) {
	t.Parallel()
	d, axe := startDesk(t), axeSource(t)
	inspect := func(name, phrase string) { d.inspectInBothLanguages(axe, name, phrase) }
	config := harness.Edit(deskConfig, "      - {count: 1}\n", "      - {count: 1, grant: {up_to: 1h, uses: 20}, escalate: {after: 4h, to: [operators]}}\n")
	d.sys.Reload(harness.Edit(config, `"hr", count: 2}`, `"hr", count: 1, fresh: 5m}`) + `
people: {pilot@example.com: [approvers]}
caps: {daily_tickets: {tools: [create_ticket], by: params.queue, max: 2, per: 24h}}
`)
	ask := func(queue, title string) harness.Operation {
		return d.agent.Create(strings.ToLower(strings.Fields(title)[0]), "create_ticket", harness.Params{"queue": queue, "title": title})
	}

	d.visit(ask("it", "Laptop will not charge").Path())
	d.Click(`details:has(button[name="grant"]) > summary`)
	inspect("grant-offer", "A grant approves up to 20 later operations")
	d.Evaluate(`document.querySelector('details:has(button[name="grant"])').open = true`, nil)
	d.Follow(`button[name="grant"][value="1h0m0s"]`)
	d.agent.Await(ask("it", "Monitor flickers").OperationID, "succeeded")
	d.visit(ask("it", "Keyboard sticks").Path())
	inspect("over-cap", "The total is 2 without it, and 3 with it.")
	d.visit("/targets")
	inspect("caps", "2 sent, of 2\n1 more waits")
	d.visit("/grants")
	inspect("grants", "Used 1 of 20 times.")

	d.visit(ask("hr", "Correct my leave dates").Path())
	inspect("fresh", "Sign in again to approve")
	d.Follow(`a[href*="max_age=300"]`)
	d.Follow(`button[value="lead"]`)
	d.Follow(approveButton)
	d.agent.Await("correct", "succeeded")

	d.visit("/away")
	d.Type("#cover", "deputy@example.com")
	d.Evaluate(fmt.Sprintf(`document.querySelector("#until").value = %q`, time.Now().AddDate(0, 0, 7).Format(time.DateOnly)), nil)
	d.Follow(`form[action="/away"] button`)
	inspect("away-unknown", "Nobody has signed in here as deputy@example.com.")
	d.Click("[name=new_address]")
	d.Follow(`form[action="/away"] button`)
	inspect("away", "deputy@example.com covers for lead@example.com")

	d.Go(strings.TrimSpace(d.sys.Command("login", "pilot@example.com").Succeeds()))
	inspect("link", "This link signs you in as pilot@example.com.")
	d.Follow("main button")
	d.wantText("main", "Keyboard sticks")
	d.sys.Target.Expect(3, 5)
}
