package clients_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

const targetsError = "The queue is full."

// startWithOneError serves the helpdesk, whose first write ends as errored.
func startWithOneError(t *testing.T) *harness.System {
	const rule = "    outcomes: [{when: response.status == 418, is: errored}]\n"
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "    lookup:\n", rule+"    lookup:\n"))
	sys.Target.OnWrite(harness.Respond(http.StatusTeapot, targetsError))
	return sys
}

// checkOwnResends loses the answer to a package's call without an ID, until an equal call would no longer be a repeat.
// call must open a ticket with that title in facilities, and check the state in which that ends.
func checkOwnResends(t *testing.T, call func(address, key, title, wantState string)) {
	sys := startWithOneError(t)
	agent := sys.Agent("helper")
	losingAnswerUntil := func(meanwhile func()) string {
		return troubled(t, sys, func(_ http.ResponseWriter, r *http.Request, pass http.Handler) {
			pass.ServeHTTP(httptest.NewRecorder(), r)
			meanwhile()
			panic(http.ErrAbortHandler)
		})
	}

	address := losingAnswerUntil(func() { agent.Await(agent.List("").Operations[0].OperationID, "errored") })
	call(address, agent.Key, "Tap", "errored")
	if stored := agent.List("").Operations; len(stored) != 1 {
		t.Errorf("after the error, the operations are %+v", stored)
	}

	address = losingAnswerUntil(func() {
		agent.Create("later", "create_ticket", helpdesk.Ticket("facilities", "Door"))
		agent.Await("later", "succeeded")
	})
	call(address, agent.Key, "Lamp", "succeeded")
	sys.Target.Expect(3, 2)
}
