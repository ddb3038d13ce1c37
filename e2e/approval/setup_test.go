package approval_test

import (
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// refundConfig has one tool with tiers and editable parameters, and two that are bound to a ticket.
const refundConfig = `
agents:
  helper: {tools: [refund, close, annotate]}
tools:
  refund:
    description: Refund an order.
    target: helpdesk
    params:
      type: object
      required: [order, amount]
      properties:
        order: {type: string}
        amount: {type: integer, minimum: 1}
        note: {type: string, maxLength: 20}
        urgent: {type: boolean}
        method: {type: string, enum: [card, credit]}
        tags: {type: array, items: {type: string}}
    editable: [amount, note, urgent, method, tags]
    allow: params.amount <= 5000
    approval:
      - {when: params.order == "own", count: 1, allow_self: true}
      - {when: params.order == "brief", count: 1, expires: 10m}
      - {when: params.order == "named", count: 1, from: ["email:named@example.com", "email:claimed@example.com"]}
      - {when: params.amount >= 1000, count: 2, from: [finance]}
      - {when: params.amount >= 500, count: 2}
      - {when: params.amount >= 100, count: 1}
      - {count: 0}
    request:
      method: POST
      path: /tickets
      json:
        order: "{{ params.order }}"
        amount: "{{ params.amount }}"
        note: "{{ params.?note }}"
        urgent: "{{ params.?urgent }}"
        method: "{{ params.?method }}"
        tags: "{{ params.?tags }}"
    result: {receipt: "receipt-{{ item.id }}"}
  close:
    description: Close a ticket.
    target: helpdesk
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    resource: "tickets/{{ params.id }}"
    allow: params.id < 100
    object:
      request: {method: GET, path: "/tickets/{{ params.id }}"}
      version: response.headers["etag"]
    show: {Subject: "“{{ object.title }}”"}
    require:
      - {check: object.status == "open", message: The ticket is not open.}
    request:
      method: PATCH
      path: "/tickets/{{ params.id }}"
      headers: {If-Match: "{{ version }}"}
      json: {status: closed}
  annotate:
    description: Put a note on a ticket.
    target: helpdesk
    params: {type: object, required: [id, note], properties: {id: {type: integer}, note: {type: string}}}
    resource: "tickets/{{ params.id }}"
    serialize: true
    object:
      request: {method: GET, path: "/tickets/{{ params.id }}"}
      version: [object.status, object.title]
    approval:
      - {when: params.note == "reviewed", count: 1}
      - {count: 0}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {note: "{{ params.note }}"}}
`

func startRefunds(t *testing.T) (*harness.System, *harness.Agent, *harness.Visitor) {
	t.Helper()
	sys := harness.Start(t, refundConfig)
	return sys, sys.Agent("helper"), sys.SignIn(harness.Approver)
}

func refund(order string, amount int) harness.Params {
	return harness.Params{"order": order, "amount": amount}
}
