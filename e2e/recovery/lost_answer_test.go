package recovery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestUnclearAnswerIsUnknownUntilALookupFindsTheTicket(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]harness.Fault{
		"dropped connection": harness.StoreThenDrop,
		"status 500":         harness.StoreThen(harness.Status(http.StatusInternalServerError)),
		"status 504":         harness.StoreThen(harness.Status(http.StatusGatewayTimeout)),
		"status 202":         harness.StoreThen(harness.Status(http.StatusAccepted)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys, agent := helpdesk.Start(t)
			approver := sys.SignIn(harness.Approver)
			sys.Target.Seed(harness.Params{"title": "Printer", "ref": "another"})
			lookups := sys.Target.Gate()
			sys.Target.Always(harness.IsLookup, lookups.Then(harness.Answer))
			sys.Target.OnWrite(fault)

			approver.Approve(agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer")))
			op := agent.Await("op-1", "unknown")
			if op.Final || op.Effect != "unknown" || op.Next.Action != "wait" {
				t.Errorf("the unknown operation is %+v", op)
			}
			if !sys.SignIn(harness.Operator).Get("/").Has(`a[href$="` + op.Path() + `"]`) {
				t.Error("the unknown operation is not in the operator's inbox")
			}
			agent.Submit("op-1", "create_ticket", helpdesk.Ticket("it", "Printer")).Want(http.StatusOK)

			lookups.Release()
			op = agent.Await("op-1", "succeeded")
			if op.Effect != "applied" || op.ResultField("ticket") != "2" || op.Attempts.Used != 1 {
				t.Errorf("the recovered operation is %+v", op)
			}
			sys.Target.Expect(1, 2)
		})
	}
}

func TestCrashAfterTheTargetCommittedLeavesOneTicket(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, helpdesk.Config+`targets: {helpdesk: {url: "${TARGET_URL}", timeout: 3s}}`)
	agent := sys.Agent("helper")
	answer := sys.Target.Gate()
	sys.Target.OnWrite(harness.StoreThen(answer.Then(harness.Drop)))
	sys.SignIn(harness.Approver).Approve(agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer")))

	answer.Await(1)
	sys.Replica.Kill()
	answer.Release()
	sys.Restart()
	sys.Advance(8 * time.Second) // The lease is the timeout and five seconds.

	if op := agent.Await("op-1", "succeeded"); op.ResultField("ticket") != "1" || op.Attempts.Used != 1 {
		t.Errorf("the recovered operation is %+v", op)
	}
	sys.Target.Expect(1, 1)
}
