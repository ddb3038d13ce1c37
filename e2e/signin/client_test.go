package signin_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestPersonsTokenFromAnAgentsClientIsThatAgentActingForThem(t *testing.T) {
	t.Parallel()
	withClient := harness.Edit(configWith("agent_audiences: [api-1234], user_audiences: [assistant],"), "require_user: true", "require_user: true, client_id: desktop")
	sys := harness.Start(t, withClient)
	bearing := func(changes harness.Params) *harness.Agent {
		claims := harness.Params{"sub": "approver", "aud": sys.URL + "/mcp/plain", "groups": []string{"approvers"}}
		maps.Copy(claims, changes)
		return harness.NewAgent(t, sys.URL, sys.Mint(claims))
	}

	approver := sys.SignIn(harness.Approver)
	for name, claims := range map[string]harness.Params{
		"rfc-9068": {"client_id": "desktop"}, "okta": {"cid": "desktop"}, "entra-1": {"appid": "desktop"},
		"entra-2": {"azp": "desktop", "aud": "api-1234"}, "dex": {"azp": "desktop", "aud": []string{"api-1234", "desktop"}, "at_hash": "h"},
	} {
		page := approver.Open(bearing(claims).Create(name, "note", harness.Params{"title": name})).WantText("personal", "asked in your name")
		if page.Offers("approve") {
			t.Errorf("%s: the person may approve their own request", name)
		}
	}
	for name, claims := range map[string]harness.Params{
		"another client":    {"client_id": "other"},
		"no client":         {},
		"another audience":  {"client_id": "desktop", "aud": "desktop"},
		"an ID token":       {"azp": "desktop", "aud": "api-1234", "nonce": "n"},
		"Keycloak's":        {"azp": "desktop", "aud": "api-1234", "typ": "ID"},
		"the client itself": {"client_id": "desktop", "sub": "desktop"},
	} {
		wantRefused(t, name, bearing(claims))
	}
	wantRefused(t, "another person's user token", bearing(harness.Params{"client_id": "desktop"}).For(sys.UserToken(harness.Requester)))

	for name, claims := range map[string]harness.Params{"entra": {"aud": "api-1234"}, "dex": {"aud": "api-1234", "at_hash": "h"}} {
		harness.NewAgent(t, sys.URL, agentToken(sys, claims)).Submit(name, "note", noteParams).Want(http.StatusCreated)
	}
	sys.Target.ExpectUntouched()
}

func TestCallForAPersonReachesOnlyWhatWasAskedForThem(t *testing.T) {
	t.Parallel()
	withClient := harness.Edit(config, "subject: helper-client", "client_id: desktop")
	sys := harness.Start(t, harness.Edit(withClient, "  note:\n", "  note:\n    once: \"{{ params.title }}\"\n"))
	program := sys.Agent("helper")
	for kind, as := range map[string]func(subject string) *harness.Agent{
		"own": func(subject string) *harness.Agent {
			return harness.NewAgent(t, sys.URL, sys.Mint(harness.Params{"sub": subject, "aud": sys.URL, "client_id": "desktop"}))
		},
		"forwarded": func(subject string) *harness.Agent { return program.For(sys.UserToken(harness.Persona(subject))) },
	} {
		alice, bob := as("alice-"+kind), as("bob-"+kind)
		hers, nobodys, his, run := kind+"-hers", kind+"-nobodys", kind+"-his", "/v1/runs/"+kind
		alice.Post(harness.Intent{ID: hers, Tool: "note", Params: harness.Params{"title": hers}, Run: kind}).Want(http.StatusCreated)
		program.Create(nobodys, "note", harness.Params{"title": nobodys})

		wantOutOfReach(t, bob, program.Get(hers))
		wantOutOfReach(t, bob, program.Get(nobodys))
		bob.Do(http.MethodGet, run, nil).Want(http.StatusNotFound)
		bob.Do(http.MethodPost, run+"/cancel", nil).Want(http.StatusNotFound)

		bob.Post(harness.Intent{ID: his, Tool: "note", Params: harness.Params{"title": his}, Run: kind}).Want(http.StatusCreated)
		if listed := bob.List("").Operations; len(listed) != 1 || listed[0].OperationID != his {
			t.Errorf("%s: the list has %+v", kind, listed)
		}
		if shared := bob.Do(http.MethodPost, run+"/cancel", nil).Want(http.StatusOK); strings.Contains(shared.Body, hers) {
			t.Errorf("%s: the run names her operation: %s", kind, shared)
		}
		if states := []string{alice.Get(hers).State, program.Get(nobodys).State, bob.Get(his).State}; !slices.Equal(states, []string{"pending", "pending", "cancelled"}) {
			t.Errorf("%s: the states are %v", kind, states)
		}
		alice.Do(http.MethodPost, run+"/cancel", nil).Want(http.StatusOK)
		alice.Await(hers, "cancelled")
	}
	sys.Target.ExpectUntouched()
}

// wantOutOfReach tries every route and MCP tool that names an operation.
func wantOutOfReach(t *testing.T, caller *harness.Agent, op harness.Operation) {
	t.Helper()
	id := op.OperationID
	caller.Fetch(id).Want(http.StatusNotFound)
	caller.Cancel(id).Want(http.StatusNotFound)
	caller.Amend(id, op.Digest, noteParams).Want(http.StatusNotFound)
	caller.Undo(id, nil).Want(http.StatusNotFound)
	caller.Post(harness.Params{"tool": "note", "params": noteParams, "after": id}).Want(http.StatusBadRequest)
	caller.Post(harness.Params{"tool": "note", "params": harness.Params{"title": id}, "repeat_of": id}).Want(http.StatusBadRequest)
	if taken := caller.Submit("again", "note", harness.Params{"title": id}).Want(http.StatusConflict); strings.Contains(taken.Body, id) {
		t.Errorf("the refusal names the holder: %s", taken)
	}
	for _, path := range []string{"/mcp", "/mcp/plain"} {
		for _, tool := range []string{"countersign_get", "countersign_cancel"} {
			call := harness.Params{"name": tool, "arguments": harness.Params{"operation_id": id}}
			reply := caller.With("Content-Type", "application/json").
				Do(http.MethodPost, path, harness.Params{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
			if !strings.Contains(reply.Body, "not_found") {
				t.Errorf("%s on %s gave %s", tool, path, reply)
			}
		}
	}
}
