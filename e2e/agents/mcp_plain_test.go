package agents_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// plainAnswer is an answer of /mcp/plain: the operation from its _meta, and the text that a model reads.
type plainAnswer struct {
	repeatAnswer
	texts   []string
	isError bool
}

func (c mcpClient) callPlain(tool string, arguments any, meta sdk.Meta) (answer plainAnswer) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: meta})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	operation, _ := json.Marshal(result.Meta["countersign/operation"])
	if err := json.Unmarshal(operation, &answer.repeatAnswer); err != nil {
		c.t.Fatal(err)
	}
	for _, block := range result.Content {
		answer.texts = append(answer.texts, block.(*sdk.TextContent).Text)
	}
	answer.isError = result.IsError
	return answer
}

func (a plainAnswer) want(t *testing.T, state string, isError bool, phrases ...string) plainAnswer {
	t.Helper()
	text := strings.Join(a.texts, "\n")
	if a.State != state || a.isError != isError || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) }) {
		t.Fatalf("got %q (an error: %t) with %q, want %q (%t) with %q", a.State, a.isError, text, state, isError, phrases)
	}
	return a
}

func TestPlainMCPListsEachToolUnderItsOwnSchema(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	credentials := mcpCredentials{key: sys.Key("helper")}
	for _, revision := range mcpRevisions {
		tools := mcpConnectAt(t, sys.URL+"/mcp/plain", revision, credentials).tools()
		for name, want := range map[string][]string{
			"open": {"countersign_reason", "countersign_repeat_of", "order", "size", "title"}, "find": nil, "countersign_get": {"operation_id", "wait"},
		} {
			properties, _ := tools[name].InputSchema.(map[string]any)["properties"].(map[string]any)
			if got := slices.Sorted(maps.Keys(properties)); !slices.Equal(got, want) || tools[name].OutputSchema != nil {
				t.Errorf("%s: %s takes %v, want %v", revision, name, got, want)
			}
		}
	}
}

func TestPlainMCPWritesOnceAndSaysSo(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	client := mcpConnectAt(t, sys.URL+"/mcp/plain", mcpRevisions[0], mcpCredentials{key: sys.Key("helper")})
	settled := func(a plainAnswer) plainAnswer {
		return client.callPlain("countersign_get", harness.Params{"operation_id": a.OperationID, "wait": 55}, nil)
	}

	first := settled(client.callPlain("open", harness.Params{"title": "Printer", "size": nil, "countersign_repeat_of": nil, "countersign_reason": "It jams."}, nil))
	first.want(t, "succeeded", false)
	if !slices.Equal(first.texts, []string{`{"ticket":1}`}) {
		t.Errorf("a success gave %q", first.texts)
	}
	sys.SignIn(harness.Operator).Open(first.Operation).WantText("It jams.")
	client.callPlain("open", harness.Params{"title": "Printer", "countersign_repeat_of": ""}, nil).
		want(t, "succeeded", true, "Not sent again", `{"ticket":1}`, `countersign_repeat_of set to "`+first.OperationID, first.URL)
	settled(client.callPlain("open", harness.Params{"title": "Printer", "countersign_repeat_of": first.OperationID}, nil)).want(t, "succeeded", false, `{"ticket":2}`)

	for range 2 {
		own := client.callPlain("open", withTitle("Printer"), sdk.Meta{"countersign/operation_id": "saved-1", "countersign/run": "task-1"})
		settled(own).want(t, "succeeded", false, `{"ticket":3}`)
		if own.OperationID != "saved-1" || own.Repeated {
			t.Errorf("with an ID of its own: %+v", own)
		}
	}
	sys.Target.Expect(3, 3)
}

func TestPlainMCPTellsAModelWhatToDoNext(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, repeatConfig)
	approver := sys.SignIn(harness.Approver)
	client := mcpConnectAt(t, sys.URL+"/mcp/plain", mcpRevisions[1], mcpCredentials{key: sys.Key("helper")})

	waiting := client.callPlain("refund", forOrder("A", "ask for much"), nil).want(t, "pending", false, "must approve", "countersign_get", sys.URL+"/operations/")
	client.callPlain("refund", forOrder("A", "ask in other words"), nil).want(t, "", true, "already_taken", waiting.OperationID)
	approver.Reject(waiting.Operation, "Too much.")
	client.callPlain("refund", forOrder("A", "ask for much"), nil).want(t, "rejected", true, "do not ask for the same thing again", "Too much.")

	edited := client.callPlain("open", withTitle("ask for ten"), nil)
	approver.Act(edited.Operation, "edit", "params.title", "ask for one").Want(303)
	approver.Approve(edited.Operation)
	client.callPlain("countersign_get", harness.Params{"operation_id": edited.OperationID, "wait": "55"}, nil).want(t, "succeeded", false, "edited", "ask for one")

	client.callPlain("countersign_cancel", mcpID(edited.OperationID), nil).want(t, "succeeded", false, "the cancel changed nothing", "It succeeded")

	client.callPlain("open", harness.Params{"titel": "Printer"}, nil).want(t, "", true, "invalid_arguments", "/titel")
	client.callPlain("open", harness.Params{"title": "Printer", "countersign_reason": 5}, nil).want(t, "", true, "must be a string")
	client.callPlain("countersign_get", harness.Params{"operation_id": "x", "wait": -1}, nil).want(t, "", true, "`wait`")
	client.callPlain("absent", nil, nil).want(t, "", true, "unknown_tool")
	sys.Target.Expect(1, 1)
}
