package agents_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// repeatConfig has tools that need an approval for a title that begins with "ask".
const repeatConfig = `
agents:
  helper: {tools: [open, ping, find, refund, credit]}
  other: {tools: [open, refund]}
tools:
  open: &open
    description: Open a ticket.
    target: helpdesk
    params: {type: object, required: [title], properties: {title: {type: string}, size: {type: number}, order: {type: string}}}
    editable: [title, order]
    approval: [{when: 'params.title.startsWith("ask")', count: 1}, {count: 0}]
    request: {method: POST, path: /tickets, json: {title: "{{ params.title }}"}}
    result: {ticket: "{{ item.id }}"}
  ping: {<<: *open, repeat_window: 0s}
  find: {description: List tickets., kind: read, target: helpdesk, params: {type: object}, request: {path: /tickets}}
  refund: {<<: *open, once: "refund/{{ params.order }}", retain: 1h}
  credit: {<<: *open, once: {key: "refund/{{ params.order }}", for: 1h}}
`

// repeatAnswer is an operation, with what is said of repeats.
type repeatAnswer struct {
	harness.Operation
	Repeated bool
	RepeatOf string `json:"repeat_of"`
}

func withTitle(title string) harness.Params { return harness.Params{"title": title} }

// callWithoutID submits with further fields as name, value pairs, and waits for nothing.
func callWithoutID(agent *harness.Agent, tool string, params any, fields ...string) *harness.Reply {
	body := harness.Params{"tool": tool, "params": params}
	for i := 0; i < len(fields); i += 2 {
		body[fields[i]] = fields[i+1]
	}
	return agent.Post(body)
}

func wantNew(t *testing.T, reply *harness.Reply) (answer repeatAnswer) {
	t.Helper()
	reply.Want(http.StatusCreated).Decode(&answer)
	if answer.Repeated || answer.OperationID == "" {
		t.Fatalf("want a new operation with an ID, got %s", reply)
	}
	return answer
}

func wantRepeat(t *testing.T, reply *harness.Reply, of repeatAnswer) (answer repeatAnswer) {
	t.Helper()
	reply.Want(http.StatusOK).Decode(&answer)
	if !answer.Repeated || answer.ID != of.ID {
		t.Fatalf("want a repeat of %s, got %s", of.OperationID, reply)
	}
	return answer
}

func TestEqualCallWithoutAnIDSendsNothingUntilTheAgentInsists(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent := sys.Agent("helper")
	first := wantNew(t, callWithoutID(agent, "open", harness.Params{"title": "Printer", "size": 1.5}, "run", "before-the-crash"))
	agent.Await(first.OperationID, "succeeded")
	events := len(sys.Events(first.Operation))
	sys.Replica.Kill()
	sys.Restart()

	again := wantRepeat(t, agent.Post(`{"params": {"size": 1.50, "title": "Print\u0065r"}, "tool": "open", "run": "after", "reason": "Again."}`), first)
	for _, phrase := range []string{"first made at 20", "nothing new was sent", `repeat_of set to "` + first.OperationID} {
		if !strings.Contains(again.Next.Message, phrase) || again.ResultField("ticket") != "1" {
			t.Errorf("want the result, and %q in %q", phrase, again.Next.Message)
		}
	}
	sys.Target.Expect(1, 1)
	if len(sys.Events(first.Operation)) != events {
		t.Error("the repeat logged an event")
	}

	params := harness.Params{"title": "Printer", "size": 1.5}
	second := wantNew(t, callWithoutID(agent, "open", params, "repeat_of", first.OperationID))
	agent.Await(second.OperationID, "succeeded")
	wantRepeat(t, callWithoutID(agent, "open", params, "repeat_of", first.OperationID), second)
	if rerun := wantRepeat(t, callWithoutID(agent, "open", params), second); !strings.Contains(rerun.Next.Message, "two have been asked for already") {
		t.Errorf("a model that starts again is not told of both: %q", rerun.Next.Message)
	}
	for _, wrong := range []*harness.Reply{
		callWithoutID(agent, "open", params, "repeat_of", "made-up"),
		callWithoutID(agent, "open", withTitle("Scanner"), "repeat_of", first.OperationID),
		callWithoutID(sys.Agent("other"), "open", params, "repeat_of", first.OperationID),
	} {
		wrong.WantProblem(http.StatusBadRequest, "invalid_request")
	}
	sys.Target.Expect(2, 2)

	operator := sys.SignIn(harness.Operator)
	operator.Open(first.Operation).WantText("The agent repeated this call once")
	page := operator.Open(second.Operation).WantText("insisted on a second one", "repeated this call 2 times", "insists on another")
	link, _ := page.Find(".notice.warn a").Attr("href")
	if !operator.Get(link).Has(`a[href="` + first.Path() + `"]`) {
		t.Errorf("%s does not lead to the first operation", link)
	}
}

func TestWhatCountsAsARepeat(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	edited := repeatAnswer{Operation: agent.Create("own-id", "open", withTitle("ask for one"))}
	approver.Act(edited.Operation, "edit", "params.title", "ask for two").Want(http.StatusSeeOther)
	wantRepeat(t, callWithoutID(agent, "open", withTitle("ask for one")), edited)
	approver.Reject(edited.Operation, "No.")
	wantRepeat(t, callWithoutID(agent, "open", withTitle("ask for two")), edited)

	// Another agent, person or tool is another intent.
	forApprover := agent.For(sys.UserToken(harness.Approver))
	ofApprover := wantNew(t, callWithoutID(forApprover, "open", withTitle("ask for two")))
	wantNew(t, callWithoutID(agent.For(sys.UserToken(harness.Requester)), "open", withTitle("ask for two")))
	wantNew(t, callWithoutID(sys.Agent("other"), "open", withTitle("ask for two")))
	wantRepeat(t, callWithoutID(forApprover, "open", withTitle("ask for two")), ofApprover)
	wantRepeat(t, callWithoutID(agent, "open", withTitle("ask for two")), edited)

	// With no window, only an open write is repeated. One that ended with no effect never is.
	ping := wantNew(t, callWithoutID(agent, "ping", withTitle("ask for two")))
	wantRepeat(t, callWithoutID(agent, "ping", withTitle("ask for two")), ping)
	approver.Approve(ping.Operation)
	agent.Await(ping.OperationID, "succeeded")
	wantNew(t, callWithoutID(agent, "ping", withTitle("ask for two")))
	agent.Cancel(wantNew(t, callWithoutID(agent, "open", withTitle("ask again"))).OperationID).Want(http.StatusOK)
	wantNew(t, callWithoutID(agent, "open", withTitle("ask again")))

	wantNew(t, callWithoutID(agent, "find", harness.Params{}))
	wantNew(t, callWithoutID(agent, "find", harness.Params{}))
	sys.Target.Expect(1, 1)
}

func TestRepeatOfALostAnswerWaitsAndInsistingNeedsAPerson(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent := sys.Agent("helper")
	sys.Target.OnWrite(harness.StoreThenDrop)
	lost := wantNew(t, callWithoutID(agent, "ping", withTitle("Printer")))
	agent.Await(lost.OperationID, "unknown")
	wantRepeat(t, callWithoutID(agent, "ping", withTitle("Printer")), lost)
	sys.SignIn(harness.Operator).Act(lost.Operation, "settle", "outcome", "abandon", "evidence", "No way to tell.").Want(http.StatusSeeOther)
	wantRepeat(t, callWithoutID(agent, "ping", withTitle("Printer")), lost)

	if second := wantNew(t, callWithoutID(agent, "ping", withTitle("Printer"), "repeat_of", lost.OperationID)); second.State != "pending" {
		t.Errorf("the twin of an unknown outcome is %s", second.State)
	}
	sys.Target.Expect(1, 1)
}

func TestConcurrentEqualCallsOnTwoReplicasMakeOneOperation(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	agent := sys.Agent("helper")
	agents := []*harness.Agent{agent, agent.On(sys.AddReplica())}
	race := func(title string, fields ...string) (created repeatAnswer) {
		replies := harness.AtOnce(16, func(i int) *harness.Reply { return callWithoutID(agents[i%2], "open", withTitle(title), fields...) })
		for _, reply := range replies {
			if reply.Status == http.StatusCreated && created.ID == "" {
				created = wantNew(t, reply)
				defer func() { agent.Await(created.OperationID, "succeeded") }()
			} else {
				defer func() { wantRepeat(t, reply, created) }()
			}
		}
		return created
	}
	for _, title := range []string{"a", "b", "c", "d"} {
		race(title, "repeat_of", race(title).OperationID)
	}
	sys.Target.Expect(8, 8)
}
