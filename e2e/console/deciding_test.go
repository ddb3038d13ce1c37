package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/demo/idp"
)

const shopConfig = `
agents:
  assistant: {tools: ["*"]}
targets:
  helpdesk: {url: "${TARGET_URL}", timeout: 5s, quiet: 1s}
tools:
  refund:
    description: Refund an order.
    summary: "Refund {{ params.amount }} of order {{ params.order }}"
    target: helpdesk
    params:
      required: [amount, order, customer]
      properties:
        amount: {title: Amount}
        order: {type: string, title: Order}
        customer: {type: string, title: Customer}
        currency: {type: string}
    editable: [amount]
    display:
      amount: {as: money, currency: '{{ params.?currency.orValue("USD") }}', scale: 2}
    approval:
      - {when: params.customer == "Staff", from: [finance]}
      - {when: double(params.amount) > 10000.0, because: "{{ params.amount }} is over the limit."}
    retain: 1h
    request: {path: /tickets, json: {title: "{{ params.order }}"}}
  mail:
    description: Send a mail. It goes from the support address.
    target: helpdesk
    params:
      required: [to, text]
      properties: {to: {type: string}, text: {type: string}, send_at: {type: string, format: date-time}}
    request: {path: /tickets, json: {title: "{{ params.to }}"}}
  execute_sql:
    description: Runs any statement.
    summary: Execute SQL
    target: helpdesk
    params: {required: [sql], properties: {sql: {type: string}}}
    display: {sql: code}
    request: {path: /tickets, json: {title: "{{ params.sql }}"}}
  rewrite:
    description: Rewrite a ticket.
    target: helpdesk
    params: {required: [id, body], properties: {id: {type: integer}, body: {type: string}}}
    object: {request: {method: GET, path: "/tickets/{{ params.id }}"}, version: 'response.headers["etag"]'}
    show: {Owner: "{{ object.owner }}"}
    display: {body: {as: diff, from: "{{ object.body }}"}}
    request: {method: PATCH, path: "/tickets/{{ params.id }}", json: {body: "{{ params.body }}"}}
  look:
    description: Look at a ticket.
    kind: read
    target: helpdesk
    params: {required: [id], properties: {id: {type: integer}}}
    request: {method: GET, path: "/tickets/{{ params.id }}"}
`

func refundOf(order string, cents any) harness.Params {
	return harness.Params{"order": order, "amount": cents, "customer": "Dana Whitfield"}
}

var refundedMail = harness.Params{"to": "dana@example.com", "text": "We have refunded you."}

func inRun(agent *harness.Agent, run, id, tool string, params harness.Params) harness.Operation {
	return agent.Post(harness.Intent{ID: id, Tool: tool, Params: params, Run: run}).Want(http.StatusCreated).Operation()
}

func TestEveryRowSaysWhatItActsOn(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig)
	agent, approver, auditor := sys.Agent("assistant"), sys.SignIn(harness.Approver), sys.SignIn(harness.Auditor)
	agent.Create("op-1", "execute_sql", harness.Params{"sql": "drop table orders"})
	agent.Create("op-2", "execute_sql", harness.Params{"sql": "select 1"})
	agent.Create("op-3", "mail", refundedMail)
	want := []string{"Execute SQL: drop table orders", "Execute SQL: select 1", "Send a mail · to: dana@example.com"}

	approver.Get("/").WantText(want...)
	auditor.Get("/operations?q=op-").WantText(want...)
	auditor.Get("/audit").WantText(want...)
	for _, summary := range want {
		if !strings.Contains(auditor.Get("/audit.csv").Body, summary) {
			t.Errorf("the CSV lacks %q", summary)
		}
	}
}

func TestValuesAreShownAsTheirToolSaysInTheReadersFormat(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig)
	sys.Target.Seed(harness.Params{"owner": "Ann", "body": "one\ntwo\nthree\n"})
	agent, approver := sys.Agent("assistant"), sys.SignIn(harness.Approver)
	refund := agent.Create("refund", "refund", refundOf("A1", 123450))
	mail := agent.Create("mail", "mail", harness.Params{"to": "a", "text": "b", "send_at": "2027-07-04T23:00:00Z"})
	wantShown := func(op harness.Operation, selector string, want ...string) {
		t.Helper()
		if got := approver.Open(op).Texts(selector); !slices.Equal(got, want) {
			t.Errorf("%s of %s is %q, want %q", selector, op.OperationID, got, want)
		}
	}

	wantShown(refund, ".parameters dt, .parameters dd", "Amount", "$1,234.50", "Order", "A1", "Customer", "Dana Whitfield")
	wantShown(refund, ".because", "Why it needs approval: $1,234.50 is over the limit.")
	wantShown(agent.Create("small", "refund", refundOf("A2", 500)), ".notice")
	wantShown(agent.Create("sql", "execute_sql", harness.Params{"sql": "select 1"}), ".parameters pre", "select 1")
	wantShown(agent.Create("text", "rewrite", harness.Params{"id": 1, "body": "one\n2\nthree\n"}), ".lines mark", "two", "2")

	approver.Language = "de-DE"
	approver.Get("/?zone=Asia/Kolkata").Want(http.StatusFound)
	approver.Get("/?zone=Asia/Atlantis").Want(http.StatusBadRequest).WantText("is not a time zone")
	wantShown(refund, ".parameters .money", "$1.234,50")
	wantShown(refund, "h1, .because .text", "Refund $1.234,50 of order A1", "$1.234,50 is over the limit.")
	approver.Open(mail).WantText("5 Jul 2027, 04:30:00 UTC+5:30")
	printed := approver.Open(mail).Texts(".timeline .whole")[0]
	approver.Get("/operations?since=" + url.QueryEscape(printed)).Want(http.StatusOK).WantText("Send a mail")

	// What was sent stays what it was, whatever the configuration says later.
	approver.Approve(refund)
	agent.Await("refund", "succeeded")
	sys.Reconfigure(harness.Edit(shopConfig, "scale: 2", "scale: 0"))
	wantShown(refund, ".parameters .money", "$1.234,50")
}

func TestARefusalSaysWhatChanged(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig)
	agent, approver := sys.Agent("assistant"), sys.SignIn(harness.Approver)
	op := agent.Create("refund", "refund", refundOf("A1", 10700))
	single, batch := approver.Open(op).Form("approve"), reviewBatch(approver.Get("/"), "approve", op).Form("batch")
	agent.Amend("refund", op.Digest, refundOf("A1", 70000)).Want(http.StatusOK)

	single.Submit().Want(http.StatusConflict).WantText("Not approved: Amount changed from $107.00 to $700.00.")
	batch.Submit().Want(http.StatusConflict).WantText("Amount changed from $107.00 to $700.00.")
	sys.Target.ExpectUntouched()
}

func TestAPagePointsOutAnEarlierCallThatWentWrong(t *testing.T) {
	t.Parallel()
	finance := harness.Persona("finance", "finance")
	sys := harness.Start(t, shopConfig, finance)
	sys.Target.Seed(harness.Params{"title": "A private ticket"})
	agent, approver, auditor := sys.Agent("assistant"), sys.SignIn(harness.Approver), sys.SignIn(harness.Auditor)
	const flag = "An earlier"

	inRun(agent, "dana", "missing", "look", harness.Params{"id": 404})
	agent.Await("missing", "failed")
	inRun(agent, "dana", "found", "look", harness.Params{"id": 1})
	agent.Await("found", "succeeded")
	refund := inRun(agent, "dana", "refund", "refund", refundOf("A1", 12000))
	wantNoText(t, approver.Open(refund), flag, "Look at a ticket")
	wantNoText(t, approver.Get("/"), flag)
	if bar := approver.Open(refund).Find(".decision").Text(); !strings.Contains(bar, "It cannot be undone") {
		t.Errorf("beside the approval of money stands %q", bar)
	}
	approver.Reject(refund, "It was delivered.")
	mail := inRun(agent, "dana", "mail", "mail", refundedMail)
	rejected := "An earlier step of this task was rejected: Refund $120.00 of order A1"
	approver.Get("/").WantText("An earlier step went wrong")
	approver.Open(mail).WantText(rejected, "The reason: It was delivered.", "Approve anyway", "Other calls are older, or not yours to see.")
	reviewBatch(approver.Get("/"), "approve", mail).WantText(rejected, "1 row has a warning", "Approve anyway")
	if got := auditor.Open(mail).Texts("#earlier .badge"); fmt.Sprint(got) != "[Failed Succeeded Rejected]" {
		t.Errorf("the earlier calls ended as %v", got)
	}
	wantNoText(t, approver.Open(inRun(agent, "other", "unrelated", "mail", harness.Params{"to": "a", "text": "b"})), flag)

	// Without a run, the calls for one person belong together. Nobody learns what they could not open.
	forRequester := agent.For(sys.UserToken(harness.Requester))
	private := harness.Params{"order": "SECRET-7", "amount": 5, "customer": "Staff"}
	sys.SignIn(finance).Reject(forRequester.Create("private", "refund", private), "A private reason.")
	told := forRequester.Create("told", "mail", harness.Params{"to": "c", "text": "d"})
	page := approver.Open(told).WantText("was rejected: One that you may not see")
	whole := approver.Get(page.Find(`#earlier a[href^="/conversations/"]`).AttrOr("href", ""))
	wantRows(t, operations{told}, whole.WantText("It has other calls, which you may not see."))
	for _, shown := range []*harness.Page{page, whole, reviewBatch(approver.Get("/"), "approve", told)} {
		wantNoText(t, shown, "SECRET-7", "A private reason.")
	}
	sys.SignIn(harness.Outsider).Get(whole.URL).Want(http.StatusNotFound)
	forOutsider := agent.For(sys.UserToken(harness.Outsider))
	wantNoText(t, approver.Open(forOutsider.Create("theirs", "mail", harness.Params{"to": "e", "text": "f"})), flag)

	sys.Advance(61 * time.Minute)
	forRequester.AwaitThat("private", func(op harness.Operation) bool { return op.Params == nil })
	wantNoText(t, sys.SignIn(harness.Auditor).Open(told).WantText("refund (content erased)"), "SECRET-7", "A private reason.")
}

func TestABatchAddsUpWhatIsTicked(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig)
	agent, approver := sys.Agent("assistant"), sys.SignIn(harness.Approver)
	inEuros := refundOf("A3", 700)
	inEuros["currency"] = "eur"
	all := operations{
		agent.Create("a", "refund", refundOf("A1", 100010)), agent.Create("mail", "mail", refundedMail),
		agent.Create("b", "refund", refundOf("A2", 20)), agent.Create("c", "refund", inEuros),
	}
	wantTotals := func(page *harness.Page, want string) {
		t.Helper()
		if got := strings.Join(page.Texts(".totals dd"), " | "); got != want {
			t.Errorf("the totals are %s, want %s", got, want)
		}
	}

	review := reviewBatch(approver.Get("/"), "approve", all...)
	wantTotals(review, "3 | $1,000.30 | €7.00 | 1")
	wantTotals(review.FormAt("#row-"+all[0].ID+" [name=flip]").Submit(), "2 | $0.20 | €7.00 | 1")
	unreadable := agent.Create("d", "refund", refundOf("A4", "9e3"))
	wantTotals(reviewBatch(approver.Get("/"), "approve", all[0], unreadable), "2 | $1,000.10 and amounts that cannot be added up")
}

func TestSearchCoversParametersButNothingErasedOrOutOfSight(t *testing.T) {
	t.Parallel()
	named := idp.Persona{Subject: "named", Name: "Finance Desk", Email: "fd@example.com", Groups: []string{"approvers"}}
	sys := harness.Start(t, shopConfig, named)
	sys.Target.Seed(harness.Params{"owner": "O’Brien", "body": ""})
	agent, approver, auditor := sys.Agent("assistant"), sys.SignIn(named), sys.SignIn(harness.Auditor)
	refund := agent.Create("op-1", "refund", refundOf("A1", 12000))
	staff := agent.Create("op-2", "refund", harness.Params{"order": "B2", "amount": 5, "customer": "Staff"})
	rewrite := agent.Create("op-3", "rewrite", harness.Params{"id": 1, "body": "Whitfield, Dana " + strings.Repeat("long ", 300) + "beyond"})
	wantFound := func(visitor *harness.Visitor, found map[string]operations) {
		t.Helper()
		for query, want := range found {
			wantRows(t, want, visitor.Get("/operations?q="+url.QueryEscape(query)))
		}
	}

	wantFound(auditor, map[string]operations{
		"dana whitfield": {rewrite, refund}, `"Dana  Whitfield"`: {refund}, "“Dana Whitfield” 'A1'": {refund}, "12000": {refund},
		"staff": {staff}, "o'brien": {rewrite}, "rewrite": {rewrite}, "beyond": nil, "customer": nil,
	})
	wantFound(approver, map[string]operations{"staff": nil})
	approver.Approve(refund)
	agent.Await("op-1", "succeeded")
	wantFound(auditor, map[string]operations{`"dana whitfield"`: {refund}})
	auditor.Get("/audit?kind=approved&actor=finance+desk").WantText("Refund $120.00 of order A1")
	wantRows(t, nil, sys.SignIn(harness.SecondApprover).Get("/operations?q=staff"))
	if got := approver.Get("/").Texts("#approved .row-link, #approved .badge"); fmt.Sprint(got) != "[Refund $120.00 of order A1 Succeeded]" {
		t.Errorf("the approver is told %q", got)
	}

	sys.Advance(61 * time.Minute)
	agent.AwaitThat("op-1", func(op harness.Operation) bool { return op.Params == nil })
	wantFound(sys.SignIn(harness.Auditor), map[string]operations{`"dana whitfield"`: nil, "12000": nil, "op-1": {refund}})
	if n := sys.Count(`SELECT count(*) FROM operations WHERE position('dana whitfield'::bytea IN search_text) > 0`); n != 0 {
		t.Errorf("%d rows keep the erased name", n)
	}
}

func TestAQueuedWriteSaysWhoPausedWhat(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig)
	agent, approver, operator := sys.Agent("assistant"), sys.SignIn(harness.Approver), sys.SignIn(harness.Operator)
	operator.Get("/targets").FormAt(`form[action="/targets/helpdesk/pause"]`).Set("comment", "For operators.").Submit()
	op := agent.Create("refund", "refund", refundOf("A1", 500))

	page := approver.Open(op).WantText("If you approve, it waits. operator@example.com paused the target helpdesk")

	wantNoText(t, page, "For operators.", "paused the agent")
}

func TestAWarningOutlastsManyReadsAndCoversWhatWasUndone(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(shopConfig, "    retain: 1h\n", "    undo: {tool: execute_sql, params: {sql: void}}\n"))
	sys.Target.Seed(harness.Params{"title": "A ticket"})
	agent, approver := sys.Agent("assistant").For(sys.UserToken(harness.Requester)), sys.SignIn(harness.Approver)
	approver.Approve(agent.Create("undone", "refund", refundOf("A1", 100)))
	agent.Await("undone", "succeeded")
	mail := agent.Create("mail", "mail", refundedMail)
	wantNoText(t, approver.Open(mail), "An earlier step")

	undo := agent.Undo("undone", nil).Operation()
	approver.Approve(undo)
	agent.Await(undo.OperationID, "succeeded")
	approver.Open(mail).WantText("An earlier step of this task was undone: Refund $1.00 of order A1")

	approver.Reject(agent.Create("rejected", "refund", refundOf("A2", 200)), "")
	agent.Create("look", "look", harness.Params{"id": 1})
	time.Sleep(2 * time.Millisecond) // IDs are in order only from one millisecond to the next.
	sys.CopyHistory(agent.Await("look", "succeeded"), 600)
	page := approver.Open(agent.Create("later", "mail", harness.Params{"to": "a", "text": "b"})).WantText("was rejected: Refund $2.00")
	approver.Get(page.Find(`#earlier a[href^="/conversations/"]`).AttrOr("href", "")).WantText("Refund $1.00")
}

func TestAForecastKnowsOfAWriteAheadAndACapIsInMoney(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, shopConfig+"caps:\n  daily: {tools: [refund], sum: params.amount, max: 10000, per: 24h}\n")
	sys.Target.Seed(harness.Params{"owner": "Ann", "body": ""})
	agent, approver := sys.Agent("assistant"), sys.SignIn(harness.Approver)
	approver.Open(agent.Create("refund", "refund", refundOf("A1", 12000))).WantText("and $120.00 with it. The cap is $100.00")

	sys.Target.OnWrite(harness.StoreThenDrop)
	approver.Approve(agent.Create("first", "rewrite", harness.Params{"id": 1, "body": "A"}))
	agent.Await("first", "unknown")
	page := approver.Open(agent.Create("second", "rewrite", harness.Params{"id": 1, "body": "B"}))

	wantNoText(t, page.WantText("whose outcome is unknown: Rewrite a ticket · id: 1 · body: A", "If you approve, it waits."), "do this now")
}
