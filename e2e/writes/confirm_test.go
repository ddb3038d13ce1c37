package writes_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// ignore answers a write as if it had been applied.
var ignore = harness.Respond(http.StatusOK, `{}`)

func setStatus(agent *harness.Agent, id string, ticket int, status string) string {
	return agent.Create(id, "set_status", harness.Params{"id": ticket, "status": status}).OperationID
}

func TestIgnoredFieldIsReportedToTheAgentAndTheOperators(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, desk)
	agent, ticket := sys.Agent("helper"), sys.Target.Seed(harness.Params{})
	if op := checked(t, agent, setStatus(agent, "taken", ticket, "pending")); op.Confirmed == nil || !*op.Confirmed || op.Next.Action != "done" {
		t.Errorf("an honest write is %+v", op)
	}
	sys.Target.OnWrite(ignore)

	op := checked(t, agent, setStatus(agent, "ignored", ticket, "solved"))

	if op.State != "succeeded" || op.Confirmed == nil || *op.Confirmed || op.ConfirmMessage != "The status is still pending." || op.Next.Action != "stop" {
		t.Errorf("an ignored write is %+v", op)
	}
	operator := sys.SignIn(harness.Operator)
	if listed := operator.Get("/").WantText("Applied, but not confirmed").Texts(".rows .mono"); !slices.Equal(listed, []string{"ignored"}) {
		t.Errorf("the inbox lists %v", listed)
	}
	operator.Open(op).WantText("The status is still pending.")
	if plain := created(agent, "plain"); plain.Confirmed != nil {
		t.Errorf("a tool with no check gave %+v", plain)
	}
	sys.Target.Expect(3, 2)
}

func TestConfirmationOutlastsALagAFailedReadAndACrash(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(desk, "timeout: 2s", "timeout: 500ms"))
	agent, ticket, gate := sys.Agent("helper"), sys.Target.Seed(harness.Params{}), sys.Target.Gate()
	// The bound object is read first, at the submission and before the send.
	sys.Target.OnRead(harness.Answer, harness.Answer, harness.Respond(http.StatusOK, `{"status": "open"}`), harness.Status(http.StatusBadGateway), gate.Then(harness.Drop))
	setStatus(agent, "late", ticket, "solved")
	gate.Await(1)
	if op := agent.Get("late"); op.State != "succeeded" || op.Confirmed != nil {
		t.Errorf("before the check it is %+v", op)
	}
	sys.Replica.Kill()
	gate.Release()
	sys.Replica.Restart()
	sys.Advance(7 * time.Second) // The lease of the read that was cut short.

	if op := checked(t, agent, "late"); op.Confirmed == nil || !*op.Confirmed {
		t.Errorf("it ended as %+v", op)
	}
}

func TestNextWriteOnAResourceWaitsForTheCheckOfTheLast(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, desk)
	agent, ticket := sys.Agent("helper"), sys.Target.Seed(harness.Params{})
	harness.AtOnce(6, func(i int) string { return setStatus(agent, fmt.Sprint(i), ticket, fmt.Sprint("step ", i)) })
	for i := range 6 {
		if op := checked(t, agent, fmt.Sprint(i)); op.Confirmed == nil || !*op.Confirmed {
			t.Errorf("write %d is %+v", i, op)
		}
	}
}

func TestCheckThatCannotBeMadeClaimsNothing(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(harness.Edit(desk, "20ms", "1ms"), `"/tickets/{{ params.id }}"}`+"\n      check", `"/audit"}`+"\n      check"))
	agent := sys.Agent("helper")
	sys.Target.Always(func(r harness.Request) bool { return r.Path == "/audit" }, harness.Status(http.StatusForbidden))

	op := checked(t, agent, setStatus(agent, "blind", sys.Target.Seed(harness.Params{}), "solved"))

	if op.State != "succeeded" || op.Confirmed != nil {
		t.Errorf("it ended as %+v", op)
	}
	sys.SignIn(harness.Operator).Open(op).WantText("could not be checked", "403")
}

func TestOnlyAConfirmedWriteMayBeFollowedEvenOnceArchived(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(harness.Edit(desk, "20ms", "1ms"), `"/tickets/{{ params.id }}"}`+"\n      check", `"/tickets/{{ params.status }}"}`+"\n      check"))
	agent, ticket := sys.Agent("helper"), sys.Target.Seed(harness.Params{})
	// The check reads the ticket that the status names, and this one is forbidden.
	sys.Target.Always(func(r harness.Request) bool { return r.Path == "/tickets/hidden" }, harness.Status(http.StatusForbidden))
	checked(t, agent, setStatus(agent, "confirmed", ticket, fmt.Sprint(ticket)))
	checked(t, agent, setStatus(agent, "unchecked", ticket, "hidden"))
	follow := func(stage string) {
		for earlier, want := range map[string]string{"confirmed": "succeeded", "unchecked": "cancelled"} {
			id := stage + "-after-" + earlier
			agent.Post(harness.Params{"operation_id": id, "tool": "create", "params": harness.Params{"title": id}, "after": earlier}).Want(http.StatusCreated)
			if op := checked(t, agent, id); op.State != want {
				t.Errorf("%s is %s, want %s", id, op.State, want)
			}
		}
	}

	follow("stored")
	sys.Command("archive", "--before", time.Now().AddDate(0, 0, 2).Format(time.DateOnly), "history.jsonl").Succeeds()
	follow("archived")

	if tickets := sys.Target.Tickets(); len(tickets) != 3 {
		t.Errorf("the target holds %v, want the first ticket and two more", tickets)
	}
}

func TestCheckEndsWhenItsTargetIsGone(t *testing.T) {
	t.Parallel()
	config := harness.Edit(desk, "backoff: 20ms", "backoff: 1h, deadline: 1m")
	sys := harness.Start(t, config)
	agent := sys.Agent("helper")
	sys.Target.OnWrite(ignore)
	agent.Await(setStatus(agent, "orphan", sys.Target.Seed(harness.Params{}), "solved"), "succeeded")
	sys.Reload(harness.Edit(config, "helpdesk", "renamed"))
	sys.Advance(time.Minute)

	if op := checked(t, agent, "orphan"); op.Confirmed != nil || !strings.Contains(op.Next.Message, "could not be checked") {
		t.Errorf("it ended as %+v", op)
	}
}
