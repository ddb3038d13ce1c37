package conversations_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestABAIsSentWhenItsApproverSaysSoAndARerunWritesNothing(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	c, approver := n.connect(t, patient), n.SignIn(harness.Approver)
	n.approved(t, approver, func() answer { return c.write("ask A") }).wantOnly(t, "Wrote ask A", `{"wrote":"ask A"}`)
	b := n.approved(t, approver, func() answer { return c.write("ask B") })

	held := inBackground(func() answer { return c.write("ask A") })
	second := n.awaitPending(t)
	page := approver.Open(second).WantText("The same write was sent before.", "The first time: Write “ask A” Succeeded", "Since then: Write “ask B” Succeeded")
	if bar := page.Find(".decision").Text(); !strings.Contains(bar, "It was done once already, and would be done twice.") {
		t.Errorf("beside its button stands %q", bar)
	}
	if label := page.Find("button.approve").Text(); label != "Send a second time" {
		t.Errorf("its button reads %q", label)
	}
	digest, _ := page.Find("[name=digest]").Attr("value")
	item := strings.Join([]string{second.ID, digest, "0", time.Now().UTC().Format(time.RFC3339Nano)}, "_")
	csrf, _ := page.Find("[name=csrf]").Attr("value")
	approver.Post("/operations/batch", url.Values{"csrf": {csrf}, "action": {"approve"}, "item": {item}}).Follow().WantText("only on its own page")
	approver.Approve(second)
	a := held().wantOnly(t, "Wrote ask A", `{"wrote":"ask A"}`)

	rerun := n.connect(t, patient)
	rerun.write("ask A").wantNotSent(t, a, "Wrote ask A")
	rerun.write("ask B").wantNotSent(t, b, "Wrote ask B")
	rerun.write("ask A").wantNotSent(t, a, "at least two")
	n.wantStored(t, "ask A", "ask B", "ask A")
}

func TestWithNoPersonToAskTheModelIsAskedAndInsistingIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	c := n.connect(t, patient)
	first := c.write("A")
	c.write("B")
	c.write("A").wantNotSent(t, first, "Wrote A")
	second := c.insist("A", first).wantOnly(t, "Wrote A", `{"wrote":"A"}`)
	c.insist("A", first).wantNotSent(t, second)
	c.insist("A", second).want(t, "succeeded", false)
	n.wantStored(t, "A", "B", "A", "A")
}

func TestAnOutcomeThatWasNeverGivenIsFetchedByCallingAgain(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	crashed, approver := n.connect(t, patient), n.SignIn(harness.Approver)
	a := crashed.write("ask A").want(t, "pending", false)
	crashed.write("ask A").want(t, "pending", false, "nothing new was sent")
	approver.Act(a.Operation, "edit", "params.text", "ask for less").Want(http.StatusSeeOther)
	approver.Approve(a.Operation)
	n.awaitState(t, a.Operation, "succeeded")

	rerun := n.connect(t, patient)
	polled := rerun.write("ask A").want(t, "succeeded", false, "Wrote ask for less")
	for _, phrase := range []string{`"wrote":"ask for less"`, "nothing new was sent", "An approver edited"} {
		if !strings.Contains(polled.structured, phrase) {
			t.Errorf("a client that shows only %s misses %q", polled.structured, phrase)
		}
	}
	rerun.write("ask A").wantNotSent(t, a)
	n.wantStored(t, "ask for less")
}

func TestBThenAInANewConversationIsNoPollOfAnOlderA(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	a := n.connect(t, patient).write("ask A")
	n.SignIn(harness.Approver).Approve(a.Operation)
	n.awaitState(t, a.Operation, "succeeded")

	c := n.connect(t, patient)
	c.write("B")
	c.write("ask A").wantNotSent(t, a, "Wrote ask A")
}

func TestOfTwoLiveConversationsThatWantTheSameOnlyOneIsToldItWasDone(t *testing.T) {
	t.Parallel()
	n := startNotes(t)
	one, other, approver := n.connect(t, patient), n.connect(t, patient), n.SignIn(harness.Approver)
	maker := inBackground(func() answer { return one.write("ask A") })
	pending := n.awaitPending(t)
	poller := inBackground(func() answer { return other.write("ask A") })
	harness.Eventually(t, "the second call", func() bool { return strings.Contains(approver.Open(pending).Body, "repeated this call") })
	approver.Approve(pending)

	first := maker().wantOnly(t, "Wrote ask A", `{"wrote":"ask A"}`)
	poller().wantNotSent(t, first, "Wrote ask A")
	n.approved(t, approver, func() answer { return other.insist("ask A", first) })
	n.wantStored(t, "ask A", "ask A")
}

func TestABAWithoutWaitingIsAskedInEveryKindOfConversation(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	stateless := n.connectIn(t, "2026-07-28", patient)
	for name, write := range map[string]func(string) answer{
		"a session": n.connect(t, patient).write,
		"none":      stateless.write,
		"_meta": func(text string) answer {
			return stateless.call("write", harness.Params{"text": text}, sdk.Meta{"countersign/conversation": "chat-1"})
		},
	} {
		a := write("ask A in " + name)
		if b := write("ask B in " + name); (b.After == a.OperationID) != (name != "none") {
			t.Errorf("%s: B follows %q", name, b.After)
		}
		write("ask A in "+name).wantNotSent(t, a, "pending", "countersign_get")
	}
}

func TestAGrantCoversNothingThatWasRefusedOrNeverFetched(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient, "    editable:", "    repeat_window: 0s\n    editable:")
	agent, approver, operator := n.Agent("helper"), n.SignIn(harness.Approver), n.SignIn(harness.Operator)
	submit := func(id, text string) harness.Operation {
		return agent.Create(id, "write", harness.Params{"text": text})
	}
	approver.Reject(submit("rejected", "ask rejected"), "No.")
	operator.Act(submit("cancelled", "ask cancelled"), "cancel").Want(http.StatusSeeOther)
	unfetched := submit("unfetched", "ask unfetched")
	approver.Act(unfetched, "approve", "grant", "1h").Want(http.StatusSeeOther)
	n.awaitState(t, unfetched, "succeeded")

	for _, what := range []string{"rejected", "cancelled", "unfetched"} {
		if again := submit(what+"-again", "ask "+what); again.State != "pending" {
			t.Errorf("the equal of the %s write is %s", what, again.State)
		}
	}
	for _, id := range []string{"fetched", "fetched-again"} {
		submit(id, "ask fetched")
		agent.Await(id, "succeeded")
	}
	n.wantStored(t, "ask unfetched", "ask fetched", "ask fetched")
}

func TestAPersonsCancelStandsLikeARejection(t *testing.T) {
	t.Parallel()
	n := startNotes(t, usualAgent, impatient)
	c := n.connect(t, patient)
	byAgent := c.write("ask A")
	c.call("countersign_cancel", harness.Params{"operation_id": byAgent.OperationID}).want(t, "cancelled", false)
	byPerson := c.write("ask A").want(t, "pending", false)
	n.SignIn(harness.Operator).Act(byPerson.Operation, "cancel").Want(http.StatusSeeOther)
	c.write("ask A").want(t, "cancelled", true)
	c.write("ask A").wantNotSent(t, byPerson, "a person has since told you")
}

const ticketsConfig = `
agents: {helper: {tools: ["*"]}}
tools:
  open: &open
    description: Open a ticket.
    target: helpdesk
    params: {type: object, properties: {title: {type: string}, id: {type: integer}}}
    approval: [{when: 'params.title.startsWith("ask")', count: 1}, {count: 0}]
    request: {method: POST, path: /tickets, json: {title: "{{ params.title }}"}}
    undo: {tool: by_resource, params: {id: "{{ result.id }}", title: void}}
  by_resource:
    <<: *open
    resource: "tickets/{{ params.id }}"
    request: &patch {method: PATCH, path: "/tickets/{{ params.id }}", json: {title: "{{ params.title }}"}}
  by_object:
    <<: *open
    object: {request: {path: "/tickets/{{ params.id }}"}, version: 'response.headers["etag"]'}
    request: *patch
`

func TestTheAPIAnswersARepeatOnlyWithAWriteThatStillStands(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, ticketsConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	call := func(tool, title string, id int, repeatOf string) *harness.Reply {
		return agent.Post(harness.Params{"tool": tool, "params": harness.Params{"title": title, "id": id}, "repeat_of": repeatOf})
	}
	send := func(tool, title string, id int, repeatOf string) harness.Operation {
		return agent.Await(call(tool, title, id, repeatOf).Want(http.StatusCreated).Operation().OperationID, "succeeded")
	}
	wantRefused := func(reply *harness.Reply, earlier harness.Operation, why string) {
		t.Helper()
		if body := reply.WantProblem(http.StatusConflict, "equal_write").Body; !strings.Contains(body, why) || !strings.Contains(body, `repeat_of set to \"`+earlier.OperationID) {
			t.Errorf("want %q and how to insist in %s", why, body)
		}
	}

	created := send("open", "Printer", 0, "")
	undo := agent.Undo(created.OperationID, nil).Want(http.StatusCreated).Operation()
	wantRefused(call("open", "Printer", 0, ""), created, "An undo")
	approver.Approve(undo)
	agent.Await(undo.OperationID, "succeeded")
	send("open", "Printer", 0, "")

	stands := send("open", "Scanner", 0, "")
	duplicate := send("open", "Scanner", 0, stands.OperationID)
	undo = agent.Undo(duplicate.OperationID, nil).Want(http.StatusCreated).Operation()
	approver.Approve(undo)
	agent.Await(undo.OperationID, "succeeded")
	if repeat := call("open", "Scanner", 0, "").Want(http.StatusOK).Operation(); repeat.ID != stands.ID {
		t.Errorf("with its duplicate undone, the call is answered with %s", repeat.OperationID)
	}

	mail := call("open", "ask to mail", 0, "").Operation()
	refund := call("open", "ask to refund", 0, "").Operation()
	wantRefused(agent.Post(harness.Params{"tool": "open", "params": harness.Params{"title": "ask to mail", "id": 0}, "after": refund.OperationID}), mail, "does not come after")

	for id, tool := range map[int]string{1: "by_resource", 2: "by_object"} {
		a := send(tool, "A", id, "")
		call(tool, "A", id, "").Want(http.StatusOK)
		send(tool, "B", id, "")
		wantRefused(call(tool, "A", id, ""), a, "A later write")
		send(tool, "A", id, a.OperationID)
		if sys.Target.Ticket(id)["title"] != "A" {
			t.Errorf("%s left %v", tool, sys.Target.Ticket(id))
		}
	}

	ann := call("open", "ask Ann", 0, "").Want(http.StatusCreated).Operation()
	agent.Amend(ann.OperationID, ann.Digest, harness.Params{"title": "ask Bob", "id": 0}).Want(http.StatusOK)
	wantRefused(call("open", "ask Ann", 0, ""), ann, "amended")

	sys.Reload(ticketsConfig + `targets: {helpdesk: {url: "${TARGET_URL}", headers: {X-Account: other}}}`)
	send("open", "Printer", 0, "")
}
