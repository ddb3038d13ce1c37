package signin_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/expect"
	"github.com/countersign/countersign/e2e/internal/harness"
)

const config = `
agents:
  helper: {tools: [note, staff_note], subject: helper-client}
  personal: {tools: [note], require_user: true}
tools:
  note:
    description: File a note.
    summary: "File “{{ params.title }}”"
    target: helpdesk
    params: {type: object, required: [title], properties: {title: {type: string}}}
    request: {method: POST, path: /tickets, json: {title: "{{ params.title }}"}}
  staff_note:
    description: File a note for a member of staff.
    summary: "File “{{ params.title }}”"
    target: helpdesk
    allow: '"staff" in user.groups'
    params: {type: object, required: [title], properties: {title: {type: string}}}
    request: {method: POST, path: /tickets, json: {title: "{{ params.title }}", by: "{{ user.email }}"}}
`

var noteParams = harness.Params{"title": "Printer"}

// configWith adds settings, each followed by a comma, to the oidc section.
func configWith(settings string) string {
	return config + `oidc: {` + settings + ` issuer: "${OIDC_ISSUER}", client_id: countersign, client_secret: "${OIDC_CLIENT_SECRET}"}`
}

func agentToken(sys *harness.System, changes harness.Params) string {
	claims := harness.Params{"sub": "helper-client", "aud": sys.URL}
	maps.Copy(claims, changes)
	return sys.Mint(claims)
}

func wantRefused(t *testing.T, what string, agent *harness.Agent) {
	t.Helper()
	if reply := agent.Submit("refused", "note", noteParams); reply.Status != http.StatusUnauthorized {
		t.Errorf("%s: want 401 from %s", what, reply)
	}
}

func TestAUserTokenFeedsTheRulesAndTheRequestAndIsNotStored(t *testing.T) {
	t.Parallel()
	staff := harness.Persona("staff-member", "staff", "approvers")
	sys := harness.Start(t, config, staff)
	agent, token := sys.Agent("helper"), sys.UserToken(staff)

	agent.Submit("op-1", "staff_note", noteParams).Want(http.StatusForbidden)
	agent.For(sys.UserToken(harness.Requester)).Submit("op-2", "staff_note", noteParams).Want(http.StatusForbidden)
	op := agent.For(token).Create("op-3", "staff_note", noteParams)

	if sys.SignIn(staff).Open(op).Offers("approve") {
		t.Error("the token and the sign-in were not taken for one person")
	}
	sys.SignIn(harness.Approver).Approve(op)
	agent.For("Bearer "+token).Await("op-3", "succeeded")
	sys.Target.Expect(1, 1)
	if by := sys.Target.Ticket(1)["by"]; by != staff.Email {
		t.Errorf("the ticket is by %v", by)
	}
	if signature := token[strings.LastIndex(token, ".")+1:]; sys.Stores(signature) || strings.Contains(sys.Replica.Log(), signature) {
		t.Error("the token is in the database or the log")
	}
}

func TestRequireUserRefusesAnAgentThatActsForNobody(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	agent := sys.Agent("personal")

	if reply := agent.Submit("op-1", "note", noteParams); reply.Status != http.StatusForbidden || !strings.Contains(reply.Body, "Countersign-User-Token") {
		t.Errorf("want a refusal that asks for a user from %s", reply)
	}
	wantRefused(t, "an empty token", agent.With("Countersign-User-Token", ""))
	agent.For(sys.UserToken(harness.Requester)).Create("op-1", "note", noteParams)
}

func TestAnAgentsJWTAndItsKeyAreTheSameAgent(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	op := sys.Agent("helper").Create("op-1", "note", noteParams)

	for _, audience := range []any{sys.URL, sys.URL + "/", sys.URL + "/mcp", []string{"another", sys.URL}} {
		agent := harness.NewAgent(t, sys.URL, agentToken(sys, harness.Params{"aud": audience}))
		if got := agent.Get("op-1"); got.ID != op.ID {
			t.Errorf("audience %v: got %+v", audience, got)
		}
	}
}

func TestInvalidTokensAreRefused(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	agent, elsewhere := sys.Agent("helper"), harness.New(t, config)
	check := func(valid harness.Params, present func(token string) *harness.Agent) {
		present(sys.Mint(valid)).Do(http.MethodGet, "/v1/tools", nil).Want(http.StatusOK)
		for name, changes := range map[string]harness.Params{
			"expired":           {"exp": time.Now().Add(-time.Minute).Unix()},
			"no expiry":         {"exp": nil},
			"not yet valid":     {"nbf": time.Now().Add(time.Hour).Unix()},
			"another issuer":    {"iss": elsewhere.IdP.Issuer()},
			"no audience":       {"aud": nil},
			"a longer audience": {"aud": valid["aud"].(string) + "0"},
			"an empty subject":  {"sub": ""},
		} {
			claims := maps.Clone(valid)
			maps.Copy(claims, changes)
			wantRefused(t, name, present(sys.Mint(claims)))
		}
		payload := strings.Split(sys.Mint(valid), ".")[1]
		wantRefused(t, "unsigned", present(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))+"."+payload+"."))
		valid["iss"] = sys.IdP.Issuer()
		wantRefused(t, "another signer", present(elsewhere.Mint(valid)))
	}

	check(harness.Params{"sub": "requester", "aud": harness.UserAudience}, agent.For)
	check(harness.Params{"sub": "helper-client", "aud": sys.URL}, func(token string) *harness.Agent { return harness.NewAgent(t, sys.URL, token) })

	expect.NothingStored(t, sys, agent)
}

// A replica remembers a key that it has seen, and leaves its check to the submission's own read.
func TestARememberedKeyGetsNothingOnceItIsRevoked(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	rpc := func(method string, params harness.Params) harness.Params {
		return harness.Params{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
	}
	call := func(tool string, arguments any) harness.Params {
		return rpc("tools/call", harness.Params{"name": tool, "arguments": arguments})
	}
	sys.Agent("helper").Create("op-1", "note", noteParams)
	for _, request := range []struct {
		path string
		body any
	}{
		{"/v1/operations", harness.Intent{ID: "op-1", Tool: "note", Params: noteParams}},
		{"/v1/operations", harness.Intent{ID: "op-2", Tool: "note", Params: noteParams}},
		{"/v1/operations", harness.Params{"no": "intent"}},
		{"/mcp/plain", call("note", noteParams)},
		{"/mcp/plain", call("no_such_tool", noteParams)},
		{"/mcp/plain", call("countersign_get", harness.Params{"operation_id": "op-1"})},
		{"/mcp/plain", rpc("tools/list", harness.Params{})},
		{"/mcp/plain", []any{rpc("tools/list", harness.Params{}), call("note", noteParams)}},
	} {
		agent := sys.Agent("helper").With("Accept", "application/json, text/event-stream")
		agent.Get("op-1")
		sys.Command("keys", "revoke", agent.Key).Succeeds()
		agent.Do(http.MethodPost, request.path, request.body).WantProblem(http.StatusUnauthorized, "unauthenticated")
	}
	if stored := sys.CountOperations(); stored != 1 {
		t.Errorf("%d operations are stored", stored)
	}
}

func TestARevocationHoldsAtOnceOnBothReplicas(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, config)
	revoked, kept := sys.Agent("helper"), sys.Agent("helper")
	replicas := []*harness.Replica{sys.Replica, sys.AddReplica()}
	revoked.Create("op-1", "note", noteParams)
	revoked.On(replicas[1]).Get("op-1")

	sys.Command("keys", "revoke", revoked.Key).Succeeds()

	for _, replica := range replicas {
		wantRefused(t, replica.URL, revoked.On(replica))
		kept.On(replica).Get("op-1")
	}
}
