package agents_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestMCPNormalizesParametersBeforeAnyCheck(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, generatedSchemaConfig)
	agent := sys.Agent("helper")
	client := mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key: agent.Key})
	arguments := harness.Params{"operation_id": "op-1", "reason": nil, "run": nil, "params": harness.Params{"count": nil, "note": nil, "tags": `["a"]`}}
	meant := harness.Params{"note": nil, "tags": []any{"a"}}

	for range 2 {
		if answer := client.call("order", arguments); answer.isError || !reflect.DeepEqual(answer.Params, meant) {
			t.Fatalf("got %s", answer.text)
		}
	}
	agent.Submit("op-1", "order", meant).Want(http.StatusOK)
	agent.Await("op-1", "succeeded")
	if answer := client.call("order", harness.Params{"operation_id": "op-2", "params": harness.Params{"count": "6"}}); answer.Code != "invalid_arguments" {
		t.Errorf("a number over the maximum, as a string, gave %s", answer.text)
	}
	sys.Target.Expect(1, 1)
	if sent := sys.Target.Writes()[0].Body; sent != `{"note":null,"tags":["a"]}` {
		t.Errorf("the target got %s", sent)
	}
}

func TestMCPListsDefinitionsAtTheRoot(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, generatedSchemaConfig)
	listed, _ := json.Marshal(mcpConnect(t, sys, mcpRevisions[0], mcpCredentials{key: sys.Key("helper")}).tools()["order"].InputSchema)
	if text := string(listed); !strings.HasPrefix(text, `{"$defs":{"Count":`) || !strings.Contains(text, `"$ref":"#/$defs/Count"`) {
		t.Errorf("the schema is %s", text)
	}
}

const mcpListTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`

func TestMCPServesClientsThatTakeNoEventStream(t *testing.T) {
	t.Parallel()
	_, agent := helpdesk.Start(t)
	agent.Do(http.MethodPost, "/mcp", mcpListTools).Want(http.StatusOK)
	for _, accept := range []string{"", "application/json", "application/json; charset=utf-8", "*/*"} {
		reply := agent.With("Accept", accept).Do(http.MethodPost, "/mcp", mcpListTools).Want(http.StatusOK)
		if !json.Valid([]byte(reply.Body)) || !strings.Contains(reply.Body, "create_ticket") {
			t.Errorf("Accept %q: %s", accept, reply)
		}
	}
	agent.With("Accept", "text/html").Do(http.MethodPost, "/mcp", mcpListTools).Want(http.StatusBadRequest)
}

func TestMCPBatchIsLimited(t *testing.T) {
	t.Parallel()
	_, agent := helpdesk.Start(t)
	var batch []harness.Params
	for id := range 21 {
		batch = append(batch, harness.Params{"jsonrpc": "2.0", "id": id, "method": "tools/list"})
	}
	agent.Do(http.MethodPost, "/mcp", batch[:20]).Want(http.StatusOK)
	agent.Do(http.MethodPost, "/mcp", batch).Want(http.StatusRequestEntityTooLarge)
}

func TestMCPBatchMayMixCallsWithOtherMessages(t *testing.T) {
	t.Parallel()
	_, agent := helpdesk.Start(t)
	get := harness.Params{"name": "countersign_get", "arguments": harness.Params{"operation_id": "none"}}
	batch := []harness.Params{
		{"jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": get},
		{"jsonrpc": "2.0", "method": "notifications/initialized"},
		{"jsonrpc": "2.0", "id": "list", "method": "tools/list"},
	}
	for messages, want := range map[int]int{1: 1, 2: 1, 3: 2} {
		var responses []struct{ ID string }
		reply := agent.Do(http.MethodPost, "/mcp", batch[:messages]).Want(http.StatusOK)
		err := json.Unmarshal([]byte(reply.Body), &responses)
		if err != nil || len(responses) != want || !strings.Contains(reply.Body, "not_found") {
			t.Errorf("%d messages got %s", messages, reply)
		}
	}
	malformed := harness.Params{"jsonrpc": "2.0", "id": 1, "method": "no/such"}
	agent.Do(http.MethodPost, "/mcp", append(batch, malformed)).Want(http.StatusBadRequest)
}
