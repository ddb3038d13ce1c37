//go:build recipes

package recipes_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

const trackerTicket = `{"Queue": "General", "Subject": "Printer 政策"}`

func serveTracker(t *testing.T, edits ...string) (*tracker, *harness.Target, *harness.System) {
	t.Helper()
	rt := startTracker(t)
	rt.call(http.MethodPost, "/ticket", trackerTicket, nil)
	front := recipe.Front(t, rt.url)
	return rt, front, recipe.Serve(t, "request-tracker", map[string]string{"RT_URL": front.URL, "RT_TOKEN": rt.token}, edits...)
}

func TestRealRequestTrackerGetsEachWriteOnceThoughEveryAnswerIsLost(t *testing.T) {
	t.Parallel()
	rt, front, sys := serveTracker(t)
	agent := sys.Agent("helper")
	front.Always(harness.IsWrite, harness.StoreThenDrop)

	submitApproved(sys, agent, "create", "create_rt_ticket",
		harness.Params{"queue": "General", "subject": "Printer 政策", "body": "It jams.", "requestor": "ada@example.com"})
	if created := agent.Await("create", "succeeded"); rt.statuses() != "new new" || created.ResultField("id") != "2" {
		t.Fatalf("result %v and tickets %q, want ticket 2 beside its older twin", created.Result, rt.statuses())
	}

	for id, public := range map[string]bool{"Comment": false, "Correspond": true} {
		text := id + " on 政策,\nin \"two\" lines."
		submitApproved(sys, agent, id, "comment_on_rt_ticket", harness.Params{"id": 2, "body": text, "public": public})
		transaction := agent.Await(id, "succeeded").ResultField("transaction")
		stored := rt.list("/transaction/"+transaction+"/attachments?", "Content")
		if kinds := rt.list("/ticket/2/history?", "Type"); !slices.Equal(stored, []string{text}) || count(kinds, id) != 1 {
			t.Errorf("%s: the history is %v and the text %q, want the approved text once", id, kinds, stored)
		}
		if mailed := strings.Contains(rt.mail(), id+" on "); mailed != public {
			t.Errorf("%s: mailed is %t:\n%s", id, mailed, rt.mail())
		}
	}
	if strings.Contains(rt.mail(), "countersign") {
		t.Errorf("a marker was mailed:\n%s", rt.mail())
	}

	submitApproved(sys, agent, "resolve", "set_rt_ticket_status", harness.Params{"id": 2, "status": "resolved"})
	agent.Await("resolve", "succeeded")
	if rt.statuses() != "new resolved" || len(front.Writes()) != 4 {
		t.Errorf("tickets %q after %d writes, want the second resolved after 4", rt.statuses(), len(front.Writes()))
	}
}

func TestRealRequestTrackerRefusalsAndRacesChangeNothing(t *testing.T) {
	t.Parallel()
	rt, front, sys := serveTracker(t, "rejected]}", "rejected, deleted, unheard_of]}", "timeout: 30s", "timeout: 5s", "quiet: 5m", "quiet: 1s")
	agent := sys.Agent("helper")

	front.OnWrite(harness.Drop)
	submitApproved(sys, agent, "dropped", "create_rt_ticket", harness.Params{"queue": "General", "subject": "Printer 政策", "body": "It jams."})
	harness.Eventually(t, "a miss to go to an operator", func() bool {
		events := sys.Events(agent.Get("dropped"))
		return slices.Contains(events, "lookup_miss") && slices.Contains(events, "needs_operator")
	})

	submitApproved(sys, agent, "queue", "create_rt_ticket", harness.Params{"queue": "Absent", "subject": "Printer", "body": "It jams."})
	agent.Await("queue", "failed")
	for status, reason := range map[string]string{"deleted": "Permission Denied", "unheard_of": "isn't a valid status"} {
		submitApproved(sys, agent, status, "set_rt_ticket_status", harness.Params{"id": 1, "status": status})
		wantPhrases(t, agent.Await(status, "failed").Error.Message, reason)
	}

	front.OnWrite(func(x *harness.Exchange) {
		rt.call(http.MethodPut, "/ticket/1", `{"Priority": 9}`, nil)
		harness.Answer(x)
	})
	submitApproved(sys, agent, "overtaken", "set_rt_ticket_status", harness.Params{"id": 1, "status": "resolved"})
	agent.AwaitRevision("overtaken", 2)
	if rt.statuses() != "new" || len(front.Writes()) != 5 {
		t.Errorf("tickets %q after %d writes, want the one new ticket after 5", rt.statuses(), len(front.Writes()))
	}

	rt.call(http.MethodPost, "/ticket", trackerTicket, nil)
	rt.call(http.MethodPut, "/ticket/2", `{"MergeInto": 1}`, nil)
	wantPhrases(t, agent.Submit("merged", "comment_on_rt_ticket", harness.Params{"id": 2, "body": "Mended."}).Body, "merged into ticket 1")
}

func TestRealRequestTrackerIsReadBackAndUndone(t *testing.T) {
	t.Parallel()
	rt, _, sys := serveTracker(t)
	agent := sys.Agent("helper")
	apply := func(id, tool string, params harness.Params, confirmed bool) {
		submitApproved(sys, agent, id, tool, params)
		recipe.WantConfirmed(t, agent, id, confirmed)
	}
	apply("create", "create_rt_ticket", harness.Params{"queue": "General", "subject": "政策  two", "body": "It jams.", "requestor": "ada@example.com"}, true)
	apply("comment", "comment_on_rt_ticket", harness.Params{"id": 2, "body": " 政策\r\nMended.\n"}, true)
	apply("cut", "comment_on_rt_ticket", harness.Params{"id": 2, "body": strings.Repeat("long ", 2000)}, false)
	apply("stall", "set_rt_ticket_status", harness.Params{"id": 1, "status": "stalled"}, true)

	recipe.WantNoUndo(t, agent, "comment")
	recipe.Undo(t, sys, agent, "stall")
	recipe.Undo(t, sys, agent, "create")
	if rt.statuses() != "new rejected" {
		t.Errorf("the tickets are %q, want the first new again and the second rejected", rt.statuses())
	}

	for _, drill := range [][]string{
		{"create_rt_ticket", "--undo", "--params", `{"queue": "General", "subject": "Drill", "body": "Drill"}`},
		{"comment_on_rt_ticket", "--params", `{"id": 1, "body": "Drill"}`},
		{"set_rt_ticket_status", "--undo", "--params", `{"id": 1, "status": "open"}`},
	} {
		wantDrill(t, sys.Command(append([]string{"drill", "--yes"}, drill...)...), true, "The contract holds.")
	}
	if rt.statuses() != "new rejected rejected" {
		t.Errorf("the drills left the tickets %q", rt.statuses())
	}
}
