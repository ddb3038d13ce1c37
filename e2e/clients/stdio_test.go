package clients_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

func TestStdioShowsWhatThePlainEndpointDoesInEveryRevision(t *testing.T) {
	t.Parallel()
	const dialect = "https://json-schema.org/draft/2020-12/schema"
	sys := harness.Start(t, harness.Edit(helpdesk.Config, "    params:\n", "    params:\n      $schema: "+dialect+"\n"))
	agent := sys.Agent("helper")
	for _, revision := range stdioRevisions {
		withKey := &http.Client{Transport: bearer(agent.Key)}
		transport := &sdk.StreamableClientTransport{Endpoint: sys.URL + "/mcp/plain", HTTPClient: withKey}
		direct, err := stdioDial(t, newClient("test", nil), transport, revision)
		if err != nil {
			t.Fatal(err)
		}
		client := stdioConnect(t, sys.URL+"/", agent.Key, revision, nil)
		if !reflect.DeepEqual(client.InitializeResult(), direct.InitializeResult()) || !reflect.DeepEqual(client.tools(), direct.tools()) {
			t.Errorf("in %s, the handshake or the tools differ", revision)
		}
		if listed, _ := json.Marshal(client.tools()); bytes.Count(listed, []byte(`"$schema":"`+dialect)) != 1 {
			t.Errorf("in %s, want $schema on the one tool that declares it: %s", revision, listed)
		}
		result, err := client.CallTool(t.Context(), &sdk.CallToolParams{
			Name: "create_ticket", Arguments: helpdesk.Ticket("facilities", "Lämpchen "+revision), Meta: sdk.Meta{"countersign/operation_id": revision},
		})
		if err != nil {
			t.Fatal(err)
		}
		if shown, _ := result.Meta["countersign/operation"].(map[string]any); shown["id"] != agent.Await(revision, "succeeded").ID {
			t.Errorf("in %s, the answer is %+v", revision, result)
		}
		client.expect("close_ticket", harness.Params{"id": 1}, true, "unknown_tool")
	}
	sys.Target.Expect(len(stdioRevisions), len(stdioRevisions))
}

func TestStdioWithTheTypeScriptClientAndTheExampleEntry(t *testing.T) {
	t.Parallel()
	node := findNode(t)
	sys, agent := helpdesk.Start(t)
	type answer struct {
		Meta struct {
			Operation struct {
				harness.Operation
				Repeated bool
			} `json:"countersign/operation"`
		} `json:"_meta"`
	}
	var seen struct {
		Instructions                         string
		Tools, Errors                        []string
		Called, Repeated, Waiting, Cancelled answer
		Aborted                              bool
	}
	output := harness.RunAsAgent(t, sys.URL, agent.Key, node, "../node/stdio-client.js", "../../examples/mcp.json", filepath.Dir(harness.Binary(t)))
	if err := json.Unmarshal(output, &seen); err != nil {
		t.Fatal(err)
	}
	if seen.Instructions == "" || !slices.Contains(seen.Tools, "create_ticket") || len(seen.Errors) > 0 || !seen.Aborted || !seen.Repeated.Meta.Operation.Repeated ||
		seen.Waiting.Meta.Operation.State != "pending" || seen.Cancelled.Meta.Operation.State != "cancelled" {
		t.Errorf("the client saw %s", output)
	}
	agent.Await(seen.Called.Meta.Operation.OperationID, "succeeded")
	sys.Target.Expect(1, 1)
}

func TestStdioNamesTheSettingThatIsWrong(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	for _, c := range []struct{ url, key, want string }{
		{"", agent.Key, "COUNTERSIGN_URL is not set"},
		{sys.URL, "", "COUNTERSIGN_KEY is not set"},
		{agent.Key, sys.URL, "COUNTERSIGN_URL must start with"},
		{sys.URL + "/mcp", agent.Key, "no endpoint"},
		{sys.URL, "Bearer " + agent.Key, "COUNTERSIGN_KEY must be only the key"},
	} {
		process := harness.Spawn(t, t.TempDir(), []string{"COUNTERSIGN_URL=" + c.url, "COUNTERSIGN_KEY=" + c.key}, "mcp")
		if said := process.Fails(); !strings.Contains(said, c.want) || strings.Contains(said, agent.Key) || process.Stdout() != "" {
			t.Errorf("want only %q, got %q and %q", c.want, said, process.Stdout())
		}
	}

	elsewhere := harness.NewTarget(t)
	redirecting, mishaps := newProxy(t, sys)
	mishaps <- redirectTo(elsewhere.URL)
	for _, c := range []struct{ url, key, want string }{
		{sys.URL, "wrong", "refused COUNTERSIGN_KEY"},
		{sys.Target.URL, agent.Key, "Check that it is the address of Countersign"},
		{strings.Replace(sys.URL, "http", "https", 1), agent.Key, "No secure connection"},
		{redirecting, agent.Key, "follows no redirect"},
	} {
		transport := &sdk.CommandTransport{Command: stdioCommand(t, c.url, c.key)}
		_, err := stdioDial(t, newClient("test", nil), transport, "2025-11-25")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	elsewhere.ExpectUntouched()
}

func TestStdioOutlivesTheGateway(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	instructions := stdioConnect(t, sys.URL, agent.Key, stdioRevisions[0], nil).InitializeResult().Instructions
	sys.Replica.Kill()
	var announced atomic.Int32
	var clients []stdioClient
	for _, revision := range stdioRevisions {
		client := stdioConnect(t, sys.URL, agent.Key, revision, &sdk.ClientOptions{
			ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { announced.Add(1) },
		})
		if tools := client.tools(); len(tools) != 1 || tools[0].Name != "countersign_status" || client.InitializeResult().Instructions != instructions {
			t.Fatalf("in %s, a client starts with %+v and %+v", revision, client.InitializeResult(), tools)
		}
		client.expect("countersign_status", nil, true, "cannot be reached at COUNTERSIGN_URL")
		clients = append(clients, client)
	}

	sys.Restart()
	harness.Eventually(t, "the tools to be announced after each handshake", func() bool { return int(announced.Load()) == len(stdioRevisions)-1 })
	for _, client := range clients {
		client.expect("countersign_status", nil, false, "can be reached")
		if tools := client.tools(); len(tools) != 4 {
			t.Errorf("the tools are %+v", tools)
		}
	}

	sys.Replica.Kill()
	lamp := helpdesk.Ticket("facilities", "Lamp")
	clients[0].expect("create_ticket", lamp, true, "This call was not accepted", "exactly the same call again")
	for _, client := range clients {
		if tools := client.tools(); len(tools) != 4 {
			t.Errorf("while the gateway is down, the tools are %+v", tools)
		}
	}
	sys.Restart()
	clients[0].expect("create_ticket", lamp, false)
	agent.Await(agent.List("").Operations[0].OperationID, "succeeded")
	for _, client := range clients[1:] {
		client.expect("get_ticket", harness.Params{"id": 1}, false)
	}
	sys.Target.Expect(1, 1)
}

func TestStdioPostsALostCallAgain(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	proxy, mishaps := newProxy(t, sys)
	client := connectPatiently(t, proxy, agent.Key, stdioRevisions[0])
	mishaps <- loseAnswer
	mishaps <- answerInstead(http.StatusGatewayTimeout, "", "")
	client.expect("create_ticket", helpdesk.Ticket("facilities", "Lamp"), false, `{"ticket":1}`)
	sys.Target.Expect(1, 1)

	// If the relay has to give up, its advice is safe to follow.
	desk := helpdesk.Ticket("facilities", "Desk")
	mishaps <- loseAnswer
	mishaps <- answerInstead(http.StatusNotFound, "", "")
	client.expect("create_ticket", desk, true, "may have been accepted", "make exactly the same call again")
	client.expect("create_ticket", desk, true, "Not sent again", `{"ticket":2}`)
	sys.Target.Expect(2, 2)
}

func TestStdioLineByLine(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	proxy, mishaps := newProxy(t, sys)
	pipe := openPipe(t, stdioCommand(t, proxy, agent.Key))
	pipe.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	pipe.read(`"protocolVersion":"2025-03-26"`)
	pipe.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)

	for line, want := range map[string]string{
		strings.Repeat("x", 9<<20): "limit of 8 MiB", "[" + strings.Repeat("1,", 20) + "1]": "limit of 20 messages",
		"\uFEFF" + `{"jsonrpc":"2.0","id":"marked","method":"ping"}` + "\r": `"id":"marked","result"`,
		`{"jsonrpc":`: "-32700", `[]`: "-32600", `{"id":1}`: "-32600", `{"jsonrpc":"2.0","id":1,"method":"no/such"}`: "-32601",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + strings.Repeat("x", 1<<20) + `"}}`: "limit of 1 MiB",
	} {
		pipe.send(line)
		pipe.read(want)
	}
	pipe.send(`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":"b","method":"tools/list"}]`)
	pipe.read(`[{"jsonrpc":"2.0","id":"a"`, `"id":"b"`, "create_ticket")

	const exact = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_ticket","arguments":{"id":9007199254740993},"_meta":{"n":1.50}}}`
	mishaps <- func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if string(body) != exact {
			t.Errorf("the gateway got %s", body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		pass.ServeHTTP(w, r)
	}
	pipe.send(exact)
	pipe.read(`"isError":true`, "invalid_request")

	var held, dropped atomic.Int32
	hold := func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		held.Add(1)
		<-r.Context().Done()
		dropped.Add(1)
	}
	for _, id := range []string{`3`, `"3"`} {
		mishaps <- hold
		pipe.send(`{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"countersign_get","arguments":{"operation_id":"op-1"}}}`)
	}
	harness.Eventually(t, "both calls to be under way", func() bool { return held.Load() == 2 })
	pipe.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
	harness.Eventually(t, "the cancelled call to end", func() bool { return dropped.Load() == 1 })
	pipe.send(`{"jsonrpc":"2.0","id":4,"method":"tools/list"}`)
	pipe.read(`"id":4`)
	pipe.send(`{"jsonrpc":"2.0","id":"3","method":"ping"}`)
	pipe.read("still under way")

	for id := 100; id <= 163; id++ { // With "3", that is one too many.
		mishaps <- hold
		pipe.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"get_ticket"}}`, id))
	}
	pipe.read(`"id":163`, "limit of 64 requests", "not accepted")

	_ = pipe.in.Close()
	rest, _ := io.ReadAll(pipe.out)
	if err := pipe.cmd.Wait(); err != nil || len(rest) > 0 {
		t.Errorf("after its input closed, it wrote %q and ended with %v", rest, err)
	}
}
