package approval_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func readOf(ticket int) func(harness.Request) bool {
	return func(r harness.Request) bool { return harness.IsRead(r) && r.Path == fmt.Sprint("/tickets/", ticket) }
}

func TestUnreadableObjectDoesNotMakeTheSweepRereadTheOthers(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	const first, last = 1, 5
	for ticket := first; ticket <= last; ticket++ {
		agent.Create(fmt.Sprint("op-", ticket), "close", harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Printer"})})
	}
	// A sweep goes in the order of submission, so a read of the last ticket ends it.
	sys.Target.Always(readOf(first), harness.Status(http.StatusInternalServerError))
	sys.Target.Always(readOf(last), harness.Status(http.StatusInternalServerError))
	sys.Reconfigure(harness.Edit(refundConfig, "Close a ticket.", "Close one ticket."))
	sys.Target.Await(2, readOf(last))
	sys.Restart() // The next sweep begins at once.
	sys.Target.Await(3, readOf(last))

	for ticket := first + 1; ticket < last; ticket++ {
		if reads := len(sys.Target.Matching(readOf(ticket))); reads != 2 {
			t.Errorf("ticket %d was read %d times, want once at submission and once for the new configuration", ticket, reads)
		}
	}
	approver.Approve(agent.Get("op-2"))
	agent.Await("op-2", "succeeded")
	expect.Standing(t, agent.Get("op-1"), "pending", 1, 0, 1)
	sys.Target.Expect(1, last)
}

func TestUnreadablyDeepObjectStopsOnlyItsOwnOperation(t *testing.T) {
	t.Parallel()
	sys, agent, approver := startRefunds(t)
	deep, plain := sys.Target.Seed(harness.Params{"title": "Deep"}), sys.Target.Seed(harness.Params{"title": "Plain"})
	resume := sys.PauseTarget()
	approver.Approve(agent.Create("deep-queued", "close", harness.Params{"id": deep}))
	approver.Approve(agent.Create("plain", "close", harness.Params{"id": plain}))
	agent.Create("deep-pending", "annotate", harness.Params{"id": deep, "note": "reviewed"})

	body := `{"title": "Deep", "status": "open", "more": ` + strings.Repeat("[", 9998) + strings.Repeat("]", 9998) + "}"
	sys.Target.Always(readOf(deep), harness.Respond(http.StatusOK, body, "ETag", `"deeper"`))
	wantDenied := func(id string) {
		t.Helper()
		if op := agent.Await(id, "denied"); !strings.Contains(op.Error.Message, "100 levels") {
			t.Errorf("%s does not say why it was denied: %+v", id, op.Error)
		}
	}
	resume()
	wantDenied("deep-queued") // by the read before its send
	agent.Await("plain", "succeeded")

	sys.Reconfigure(harness.Edit(refundConfig, "Close a ticket.", "Close one ticket."))
	wantDenied("deep-pending") // by the sweep at start
	agent.Submit("deep-new", "close", harness.Params{"id": deep}).WantProblem(http.StatusUnprocessableEntity, "condition_failed")
	agent.Create("later", "annotate", harness.Params{"id": plain, "note": "Done."})
	agent.Await("later", "succeeded")
	sys.Target.Expect(2, 2)
	if sys.Target.Ticket(deep)["status"] != "open" {
		t.Errorf("the deep ticket was changed: %v", sys.Target.Ticket(deep))
	}
}
