package console_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/shop"
)

const payeesConfig = `
agents: {assistant: {tools: ["*"]}}
targets:
  shop: {postgres: "${SHOP_DATABASE_URL}"}
  helpdesk: {url: "${TARGET_URL}"}
tools:
  block:
    description: Block every payee.
    target: shop
    params: {type: object, properties: {note: {type: string}}}
    object: {sql: {statement: "SELECT iban, number FROM payees ORDER BY iban"}, version: response.rows}
    sql: {statement: UPDATE payees SET iban = '', max_rows: 9}
  pay:
    description: Pay.
    target: helpdesk
    params: {type: object, properties: {amount: {type: integer}}}
    approval: [{when: params.amount < 50, count: 0}]
    request: {path: /tickets, json: {amount: "{{ params.amount }}"}}
    undo: {tool: pay, params: {amount: "{{ result.amount }}"}}
`

func TestBrowserPagesOfChangedRowsFatesAndSettlingForAnUndo(t *testing.T) {
	t.Parallel()
	sys, axe := harness.New(t, payeesConfig, lead), axeSource(t)
	db := shop.Add(t, sys, `CREATE TABLE payees (number int PRIMARY KEY, iban text); INSERT INTO payees VALUES (1, 'DE01'), (2, 'DE02'), (3, 'DE03')`)
	sys.Serve()
	d := desk{t: t, chromium: browser.Start(t), sys: sys, agent: sys.Agent("assistant")}.as(harness.Approver)

	block := d.agent.Create("block", "block", harness.Params{"note": "abc"})
	db.Exec(`DELETE FROM payees WHERE number = 2; UPDATE payees SET iban = 'DE99' WHERE number = 3`)
	d.agent.Amend("block", block.Digest, harness.Params{"note": "abc "}).Want(http.StatusOK)
	d.visit(block.Path())
	d.wantText(".row-changes tr:has(.badge.bad)", "DE02")
	d.wantText(".row-changes tr:has(.badge.warn) del", "DE03")
	d.wantText(".row-changes tr:has(.badge.warn) ins", "DE99")
	d.inspectInBothLanguages(axe, "changed-rows", "abc␣")

	pay := d.agent.Create("pay", "pay", harness.Params{"amount": 60})
	d.visit(pay.Path())
	d.unfoldAndType("#reject-comment", "No.")
	sys.Target.OnWrite(harness.StoreThenDrop)
	d.agent.Amend("pay", pay.Digest, harness.Params{"amount": 49}).Want(http.StatusOK)
	d.agent.Await("pay", "unknown")
	d.Follow(`form[action$="/reject"] button`)
	d.inspectInBothLanguages(axe, "fate", "It may or may not have been applied.")

	d = d.as(lead)
	d.visit(pay.Path())
	d.inspectInBothLanguages(axe, "settle-for-undo", "Countersign needs result.amount")
	sys.Target.Expect(1, 1)
}
