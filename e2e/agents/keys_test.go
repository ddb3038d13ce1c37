package agents_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestKeyIsPrintedOnceAndNeverStored(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, helpdesk.Config)
	key := sys.Key("helper")
	if len(key) < 26 || strings.ContainsAny(key, " \n") {
		t.Fatalf("standard output is not one key alone: %q", key)
	}
	sys.Serve()
	harness.NewAgent(t, sys.URL, key).Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))

	secret, listed := key[len(key)-16:], sys.Command("keys", "list").Succeeds()
	if !sys.Stores("Printer") {
		t.Fatal("the search of the database misses what is there")
	}
	if sys.Stores(secret) || strings.Contains(listed+sys.Replica.Log(), secret) {
		t.Error("the key is in the database, the list or the log")
	}
}

func TestRevokedKeyStopsWorkingAndItsSuccessorSeesTheSameOperations(t *testing.T) {
	t.Parallel()
	sys, old := helpdesk.Start(t)
	op := old.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	id := harness.KeyID(t, sys, "helper")
	successor := sys.Agent("helper")

	sys.Command("keys", "revoke", id).Succeeds()

	old.Submit("op-2", "create_ticket", helpdesk.Ticket("it", "Scanner")).WantProblem(http.StatusUnauthorized, "unauthenticated")
	old.Fetch("op-1").WantProblem(http.StatusUnauthorized, "unauthenticated")
	for _, event := range sys.AuditLog() {
		if strings.Contains(event.Note, "op-2") {
			t.Errorf("the revoked key wrote to the log: %+v", event)
		}
	}
	if got := successor.Get("op-1"); got.ID != op.ID {
		t.Errorf("the new key sees %+v", got)
	}
}

func TestKeyCommandsNameWhatDoesNotExist(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, helpdesk.Config)
	for _, command := range []string{"create", "revoke"} {
		run := sys.Command("keys", command, "nobody")
		if message := run.Fails(); !strings.Contains(message, "nobody") || run.Stdout() != "" {
			t.Errorf("keys %s printed %q, and the error %q", command, run.Stdout(), message)
		}
	}
}

func TestCallsWithoutAValidKeyAreUnauthenticated(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	removed := sys.Key("other")
	sys.Reconfigure(harness.Edit(helpdesk.Config, "  other: {tools: [create_ticket]}\n", ""))

	for name, key := range map[string]string{"none": "", "cut short": agent.Key[:len(agent.Key)-1], "of a removed agent": removed} {
		t.Run(name, func(t *testing.T) {
			caller := harness.NewAgent(t, sys.URL, key)
			caller.Submit("op-1", "create_ticket", helpdesk.Ticket("facilities", "Printer")).WantProblem(http.StatusUnauthorized, "unauthenticated")
			caller.Do(http.MethodGet, "/v1/tools", nil).WantProblem(http.StatusUnauthorized, "unauthenticated")
		})
	}
	expect.NothingStored(t, sys, agent)
}
