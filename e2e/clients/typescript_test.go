package clients_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

func tsSubmits(t *testing.T, dir string) {
	sys := harness.Start(t, helpdesk.WithUndo)
	ts := tsStart(t, dir, sys.URL, sys.Key("helper"))
	if tool := ts.begin("tools", tsArgs{}).returns("").Value.Tool; tool != "create_ticket" {
		t.Errorf("the first tool is %q", tool)
	}
	first := ts.begin("call", tsTicket("", "facilities", "Lamp")).returns("succeeded").Value
	if again := ts.begin("call", tsTicket("", "facilities", "Lamp")).returns("succeeded").Value; first.Repeated || !again.Repeated || again.ID != first.ID {
		t.Errorf("%+v was followed by %+v", first, again)
	}
	sys.Target.Expect(1, 1)
	for range 2 {
		ts.begin("call", tsArgs{"intent": tsArgs{"tool": "create_ticket", "params": first.Params, "repeat_of": first.OperationID}}).returns("succeeded")
	}

	const id = "a|b:c+d@e"
	ts.begin("submit", tsTicket(id, "it", "Monitor")).returns("pending")
	ts.begin("get", tsArgs{"id": id}).returns("pending")
	if ids := ts.begin("operations", tsArgs{}).returns("").Value.IDs; !slices.Equal(ids, []string{id}) {
		t.Errorf("the pending operations are %v", ids)
	}
	ts.begin("cancel", tsArgs{"id": id}).returns("cancelled")

	forPerson := tsTicket("op-2", "it", "Desk")
	forPerson["options"] = tsArgs{"userToken": sys.UserToken(harness.Requester)}
	sys.SignIn(harness.Approver).Reject(ts.begin("submit", forPerson).returns("pending").Value.Operation, "Use the spare.")
	if rejected := ts.begin("call", forPerson).returns("rejected").Value; rejected.Error.Message != "Use the spare." {
		t.Errorf("the rejection is %+v", rejected)
	}
	if undo := ts.begin("undo", tsArgs{"id": first.OperationID}).returns("pending").Value; undo.OperationID != "back" || undo.UndoOf != first.OperationID {
		t.Errorf("the undo is %+v", undo)
	}
	sys.Target.Expect(2, 2)
}

func tsRefusals(t *testing.T, dir string) {
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "    resource:", "    once: \"ticket/{{ params.title }}\"\n    resource:"))
	proxy, mishaps := newProxy(t, sys)
	ts := tsStart(t, dir, proxy, sys.Key("helper"))
	ts.begin("call", tsTicket("op-1", "facilities", "Lamp")).returns("succeeded")
	holder := ts.begin("submit", tsTicket("op-2", "it", "Lamp")).throws("Refused", "already_taken").Holder
	if holder.State != "succeeded" || holder.Effect != "applied" || holder.OperationID != "op-1" || holder.ResultField("ticket") != "1" {
		t.Errorf("the holder is %+v", holder)
	}
	if errors := ts.begin("submit", tsTicket("op-3", "it", "")).throws("Refused", "invalid_arguments").Errors; len(errors) != 1 || errors[0].Pointer != "/title" {
		t.Errorf("the errors are %+v", errors)
	}
	ts.begin("submit", tsTicket("op-1", "it", "Desk")).throws("Refused", "idempotency_conflict")
	ts.begin("wait", tsArgs{"id": "op-9"}).throws("Refused", "not_found")
	ts.begin("get", tsArgs{"id": "op-1", "options": tsArgs{"key": "wrong"}}).throws("Refused", "unauthenticated")
	ts.begin("get", tsArgs{"id": ".."}).throws("TypeError", "")
	ts.begin("submit", tsArgs{"intent": tsArgs{"tool": "create_ticket", "operation_id": ""}}).throws("TypeError", "")

	elsewhere := harness.NewTarget(t)
	mishaps <- redirectTo(elsewhere.URL)
	ts.begin("get", tsArgs{"id": "op-1"}).throws("Refused", "307")
	mishaps <- loseAnswer
	mishaps <- answerInstead(http.StatusForbidden, "", "[]")
	if !ts.begin("submit", tsTicket("op-4", "it", "Chair")).throws("Refused", "403").AfterLostAnswer {
		t.Error("the refusal hides that an earlier try may have got through")
	}
	elsewhere.ExpectUntouched()
	sys.Target.Expect(1, 1)
}

func tsOutages(t *testing.T, dir string) {
	sys, agent := helpdesk.Start(t)
	proxy, mishaps := newProxy(t, sys)
	ts := tsStart(t, dir, proxy, agent.Key)
	ts.begin("tools", tsArgs{}).returns("")
	mishaps <- answerInstead(http.StatusTooManyRequests, "2", "")
	began := time.Now()
	ts.begin("tools", tsArgs{}).returns("")
	if time.Since(began) < 1900*time.Millisecond {
		t.Error("Retry-After was not honoured")
	}
	for _, id := range []string{"op-1", ""} {
		mishaps <- loseAnswer
		mishaps <- answerInstead(http.StatusServiceUnavailable, "soon", "")
		mishaps <- answerInstead(http.StatusOK, "", "<html>")
		ts.begin("call", tsTicket(id, "facilities", "Lamp "+id)).returns("succeeded")
	}
	sys.Target.Expect(2, 2)

	direct := tsStart(t, dir, sys.URL, agent.Key).begin("call", tsTicket("op-2", "it", "Monitor"))
	op := agent.Await("op-2", "pending")
	mishaps <- answerInstead(http.StatusTooManyRequests, "", "")
	ts.begin("wait", tsArgs{"id": "op-2"})
	sys.Replica.Kill()
	sys.Restart()
	sys.SignIn(harness.Approver).Approve(op)
	ts.returns("succeeded")
	direct.returns("succeeded")
	sys.Target.Expect(3, 3)
}

func tsGivesUp(t *testing.T, dir string) {
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "helper: {", "helper: {limits: {pending: 1}, "))
	agent := sys.Agent("helper")
	ts := tsStart(t, dir, sys.URL, agent.Key)
	ts.begin("submit", tsTicket("op-1", "it", "Monitor")).returns("pending")
	ts.begin("wait", tsArgs{"id": "op-1", "abortAfterMs": 200}).throws("TimeoutError", "")
	agent.Await("op-1", "pending")
	impatient := tsTicket("op-2", "it", "Desk")
	impatient["options"] = tsArgs{"retryForMs": 500}
	ts.begin("submit", impatient).throws("Refused", "too_many_pending")

	sys.Replica.Freeze()
	ts.begin("get", tsArgs{"id": "op-1", "options": tsArgs{"retryForMs": 0, "timeoutMs": 200}}).throws("NoAnswer", "")
	sys.Replica.Kill()
	ts.begin("submit", impatient).throws("NoAnswer", "")
	ts.begin("wait", tsArgs{"id": "op-1", "abortAfterMs": 200}).throws("TimeoutError", "")
}

func tsAmends(t *testing.T, dir string) {
	sys, agent := helpdesk.Start(t)
	proxy, mishaps := newProxy(t, sys)
	ts := tsStart(t, dir, proxy, agent.Key)
	// amend loses the first try, or only its answer, and lets something else happen before the second.
	amend := func(seen harness.Operation, title string, arrives bool, meanwhile func()) tsDriver {
		lost, resume := make(chan struct{}), make(chan struct{})
		defer close(resume)
		mishaps <- func(_ http.ResponseWriter, r *http.Request, pass http.Handler) {
			if arrives {
				pass.ServeHTTP(httptest.NewRecorder(), r)
			}
			close(lost)
			<-resume
			panic(http.ErrAbortHandler)
		}
		ts.begin("amend", tsArgs{"seen": seen, "params": helpdesk.Ticket("it", title)})
		select {
		case <-lost:
		case <-time.After(harness.Patience):
			t.Fatal("no amendment came")
		}
		meanwhile()
		return ts
	}
	first := ts.begin("submit", tsTicket("", "it", "One")).returns("pending").Value.Operation
	id := first.OperationID
	byAnother := func(title string) {
		agent.Amend(id, agent.Get(id).Digest, helpdesk.Ticket("it", title)).Want(http.StatusOK)
	}

	second := ts.begin("amend", tsArgs{"seen": first, "params": helpdesk.Ticket("it", "Two")}).returns("pending").Value.Operation
	ts.begin("amend", tsArgs{"seen": first, "params": helpdesk.Ticket("it", "Stale")}).throws("Refused", "stale_digest")
	if third := amend(second, "Three", true, func() {}).returns("pending").Value; third.Revision != 3 {
		t.Errorf("the amendment gave %+v", third)
	}
	amend(agent.Get(id), "Four", true, func() { byAnother("Five") }).throws("NoAnswer", "")
	amend(agent.Get(id), "Never", false, func() { byAnother("Six"); byAnother("Seven") }).throws("Refused", "stale_digest")
	amend(agent.Get(id), "Eight", true, func() {
		sys.SignIn(harness.Approver).Approve(first)
		agent.Await(id, "succeeded")
	}).returns("succeeded")
	ts.begin("amend", tsArgs{"seen": agent.Get(id), "params": helpdesk.Ticket("it", "Late")}).throws("Refused", "wrong_state")
	sys.Target.Expect(1, 1)
	if sys.Target.Ticket(1)["title"] != "Eight" {
		t.Errorf("the ticket is %v", sys.Target.Ticket(1))
	}
}

func tsOrdersWrites(t *testing.T, dir string) {
	sys := startWithOneError(t)
	ts := tsStart(t, dir, sys.URL, sys.Key("helper"))
	following := func(after, title string) tsArgs {
		params := helpdesk.Ticket("facilities", title)
		return tsArgs{"intent": tsArgs{"tool": "create_ticket", "params": params, "after": after}}
	}
	errored := ts.begin("call", tsTicket("op-1", "facilities", "Tap")).returns("errored").Value
	if errored.Effect != "unknown" || errored.Next.Action != "stop" || errored.Error.Code != "target_error" {
		t.Errorf("the operation is %+v", errored)
	}
	wantText(t, errored.Error.Reply, targetsError)
	cancelled := ts.begin("call", following("op-1", "Sink")).returns("cancelled").Value
	wantText(t, cancelled.Error.Message, "op-1")
	ts.begin("submit", following("op-9", "Sink")).throws("Refused", "invalid_request")
	ts.begin("submit", following("", "Sink")).throws("TypeError", "")

	first := ts.begin("call", tsTicket("", "facilities", "Lamp")).returns("succeeded").Value
	second := ts.begin("call", following(first.OperationID, "Door")).returns("succeeded").Value
	if second.After != first.OperationID {
		t.Errorf("the second write follows %q", second.After)
	}
	refusal := ts.begin("call", tsTicket("", "facilities", "Lamp")).throws("Refused", "equal_write")
	earlier := refusal.Earlier
	if earlier.OperationID != first.OperationID || earlier.State != "succeeded" || earlier.Effect != "applied" {
		t.Errorf("the refusal is %+v", refusal)
	}
	sys.Target.Expect(3, 2)
	insisting := tsArgs{"tool": "create_ticket", "params": first.Params, "repeat_of": earlier.OperationID}
	ts.begin("call", tsArgs{"intent": insisting}).returns("succeeded")
	sys.Target.Expect(4, 3)
}

func tsKnowsItsResend(t *testing.T, dir string) {
	checkOwnResends(t, func(address, key, title, want string) {
		tsStart(t, dir, address, key).begin("call", tsTicket("", "facilities", title)).returns(want)
	})
}

func tsWebhooks(t *testing.T, dir string) {
	sys, headers, body := deliverWebhook(t)
	ts := tsStart(t, dir, sys.URL, "key")
	signature, otherSecret := headers["Webhook-Signature"], strings.Repeat("A", 44)
	with := func(name, value string) tsArgs {
		changed := maps.Clone(headers)
		changed[name] = value
		return tsArgs{"headers": changed}
	}
	for thrown, changes := range map[string][]tsArgs{
		"": {
			{}, {"secret": "whsec_" + receiver.SigningKey}, {"secret": []string{otherSecret, receiver.SigningKey}},
			with("Webhook-Signature", "v1a,AAAA v1,"+otherSecret+" "+signature),
		},
		"BadWebhook": {
			{"secret": otherSecret}, {"body": body + " "}, {"skewSeconds": 600}, {"skewSeconds": -600},
			with("Webhook-Id", "other"), with("Webhook-Timestamp", "soon"), with("Webhook-Signature", ""),
			with("Webhook-Signature", "v2"+signature[2:]), with("Webhook-Signature", signature[:20]),
		},
		"TypeError": {{"secret": ""}},
	} {
		for _, change := range changes {
			args := tsArgs{"secret": receiver.SigningKey, "headers": headers, "body": body}
			maps.Copy(args, change)
			ts.begin("verify", args).throws(thrown, "")
		}
	}
	if event := ts.begin("verifyRequest", tsArgs{"secret": receiver.SigningKey, "headers": headers, "body": body}).returns("succeeded").Value; event.OperationID != "hooked" {
		t.Errorf("the event is %+v", event)
	}
}
