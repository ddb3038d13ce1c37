package agents_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestMCPRefusalsAreToolErrorsWithACodeAndAreLogged(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	agent.Create("taken", "create_ticket", helpdesk.Ticket("it", "Lamp"))
	logged := func(code string) int {
		return sys.Count(`SELECT count(*) FROM events WHERE kind = 'refused' AND note LIKE '%' || $1 || '%'`, code)
	}
	for _, revision := range mcpRevisions[:2] {
		client := mcpConnect(t, sys, revision, mcpCredentials{key: agent.Key})
		for _, c := range []struct {
			code, tool string
			arguments  any
		}{
			{"unknown_tool", "close_ticket", harness.Params{"operation_id": "op-1", "params": harness.Params{"id": 1}}},
			{"unknown_tool", "no_such_tool", mcpTicket("op-1", "it", "Lamp")},
			{"forbidden", "create_ticket", mcpTicket("op-1", "legal", "Lamp")},
			{"invalid_arguments", "create_ticket", mcpTicket("op-1", "it", "")},
			{"idempotency_conflict", "create_ticket", mcpTicket("taken", "it", "Desk")},
			{"invalid_request", "create_ticket", mcpTicket("", "it", "Lamp")},
			{"invalid_request", "create_ticket", mcpTicket("op-1", "it", "NUL \x00")},
			{"invalid_request", "create_ticket", helpdesk.Ticket("it", "Not under params")},
			{"invalid_request", "create_ticket", nil},
		} {
			before := logged(c.code)
			if answer := client.call(c.tool, c.arguments); !answer.isError || answer.Code != c.code {
				t.Errorf("%s %v gave %s, want the error %s", c.tool, c.arguments, answer.text, c.code)
			}
			if n := logged(c.code) - before; n != 1 {
				t.Errorf("%s %v left %d events, want 1", c.tool, c.arguments, n)
			}
		}
		for _, arguments := range []harness.Params{{"operation_id": "taken"}, {"operation_id": "op-1", "digest": "d"}} {
			if answer := client.call("countersign_gte", arguments); answer.Code != "unknown_tool" {
				t.Errorf("a mistyped tool with %v gave %s", arguments, answer.text)
			}
		}
	}
	if n := len(agent.List("").Operations); n != 1 {
		t.Errorf("%d operations are stored, want 1", n)
	}
	sys.Target.ExpectUntouched()
}

func TestMCPEndingWithoutSuccessIsAnErrorOnlyForTheCallItself(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	sys.SignIn(harness.Approver).Reject(agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Lamp")), "Not now")
	client := mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key: agent.Key})

	if answer := client.call("create_ticket", mcpTicket("op-1", "it", "Lamp")); !answer.isError || answer.Error.Message != "Not now" {
		t.Errorf("the rejected call gave %s (an error: %t)", answer.text, answer.isError)
	}
	client.call("countersign_get", mcpID("op-1")).want(t, "rejected")
	sys.Target.ExpectUntouched()
}

func TestMCPResendFindsItsOperationAfterTheToolIsTakenAway(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	agent.Create("op-1", "create_ticket", helpdesk.Ticket("facilities", "Lamp"))
	agent.Await("op-1", "succeeded")
	sys.Configure(harness.Edit(helpdesk.Config, "[create_ticket, get_ticket]", "[get_ticket]"))
	sys.Replica.Restart()

	mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key: agent.Key}).
		call("create_ticket", mcpTicket("op-1", "facilities", "Lamp")).want(t, "succeeded")
	sys.Target.Expect(1, 1)
}

func TestMCPDisconnectEndsOnlyTheWait(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	for _, revision := range mcpRevisions[:2] {
		gate := sys.Target.Gate()
		sys.Target.OnWrite(gate.Then(harness.Answer))
		client, ticket := mcpConnect(t, sys, revision, mcpCredentials{key: agent.Key}), mcpTicket(revision, "facilities", revision)
		ctx, hangUp := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			var err error
			for err == nil { // On a loaded machine, one wait may be over before the send.
				_, err = client.CallTool(ctx, &sdk.CallToolParams{Name: "create_ticket", Arguments: ticket})
			}
			ended <- err
		}()
		gate.Await(1)
		hangUp()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Fatalf("the call ended with %v", err)
		}
		gate.Release()

		if agent.Await(revision, "succeeded").CancelRequested {
			t.Error("the disconnect asked for a cancel")
		}
		mcpConnect(t, sys, revision, mcpCredentials{key: agent.Key}).call("create_ticket", ticket).want(t, "succeeded")
	}
	sys.Target.Expect(2, 2)
}

func TestMCPWithholdsAnotherPersonsContent(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	as := func(key, userToken string) mcpClient {
		return mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key, userToken})
	}
	owner, ticket := as(agent.Key, sys.UserToken(harness.Requester)), mcpTicket("op-1", "facilities", "Private matter")
	owner.call("create_ticket", ticket)
	agent.Await("op-1", "succeeded")
	if answer := owner.call("countersign_get", mcpID("op-1")); answer.Params["title"] != "Private matter" || answer.ResultField("ticket") != "1" {
		t.Errorf("its own person got %s", answer.text)
	}

	outsider, nobody := as(agent.Key, sys.UserToken(harness.Outsider)), as(agent.Key, "")
	for _, tool := range []string{"countersign_get", "countersign_cancel"} {
		if answer := nobody.call(tool, mcpID("op-1")); !answer.Withheld || answer.Result != nil || strings.Contains(answer.text, "Private") {
			t.Errorf("%s gave the agent alone %s", tool, answer.text)
		}
		if answer := outsider.call(tool, mcpID("op-1")); answer.Code != "not_found" {
			t.Errorf("%s gave someone else %s", tool, answer.text)
		}
	}
	for _, client := range []mcpClient{outsider, nobody} {
		if answer := client.call("create_ticket", ticket); answer.Code != "idempotency_conflict" {
			t.Errorf("someone else's resend gave %s", answer.text)
		}
	}
	if answer := as(sys.Key("other"), "").call("countersign_get", mcpID("op-1")); !answer.isError || answer.Code != "not_found" {
		t.Errorf("another agent got %s", answer.text)
	}
	sys.Target.Expect(1, 1)
}

func TestMCPUnauthenticatedCallerIsLedToTheIssuer(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "other: {", "other: {subject: other-client, "))
	address := sys.URL + "/.well-known/oauth-protected-resource/mcp"
	for _, key := range []string{"", "not-a-key", sys.Mint(harness.Params{"sub": "other-client", "aud": "another-service"})} {
		reply := harness.NewAgent(t, sys.URL, key).Do(http.MethodPost, "/mcp", `{}`).WantProblem(http.StatusUnauthorized, "unauthenticated")
		if challenge := reply.Header.Get("WWW-Authenticate"); challenge != `Bearer resource_metadata="`+address+`"` {
			t.Errorf("the challenge is %q", challenge)
		}
	}

	var metadata struct {
		Resource string
		Issuers  []string `json:"authorization_servers"`
	}
	harness.Get(t, address).Want(http.StatusOK).Decode(&metadata)
	if metadata.Resource != sys.URL+"/mcp" || !slices.Equal(metadata.Issuers, []string{sys.IdP.Issuer()}) {
		t.Errorf("the metadata is %+v", metadata)
	}
	// An OAuth client asks for a token whose audience is that resource.
	token := sys.Mint(harness.Params{"sub": "other-client", "aud": metadata.Resource})
	if mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key: token}).tools()["create_ticket"] == nil {
		t.Error("the token's agent does not see its tool")
	}
}

func TestMCPAnswerForAnUnlistedToolHasAResultType(t *testing.T) {
	t.Parallel()
	_, agent := helpdesk.Start(t)
	var answer struct{ Result struct{ ResultType string } }
	agent.With("Accept", "application/json, text/event-stream").With("Mcp-Protocol-Version", mcpRevisions[0]).
		With("Mcp-Method", "tools/call").With("Mcp-Name", "close_ticket").
		Do(http.MethodPost, "/mcp", harness.Params{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": harness.Params{
			"name": "close_ticket", "arguments": mcpID("op-1"),
			"_meta": harness.Params{sdk.MetaKeyProtocolVersion: mcpRevisions[0], sdk.MetaKeyClientCapabilities: harness.Params{}},
		}}).Want(http.StatusOK).Decode(&answer)
	if answer.Result.ResultType != "complete" {
		t.Errorf("resultType is %q", answer.Result.ResultType)
	}
}
