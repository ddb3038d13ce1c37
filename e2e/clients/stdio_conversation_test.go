package clients_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/internal/mcpwire"
)

// patientClient has a name for which the gateway holds a call for minutes.
type patientClient struct {
	stdioClient
	progress chan *sdk.ProgressNotificationParams
}

func connectPatiently(t *testing.T, address, key, revision string) patientClient {
	t.Helper()
	progress := make(chan *sdk.ProgressNotificationParams, 100)
	options := &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			progress <- request.Params
		},
	}
	return patientClient{stdioConnectAs(t, "claude-code", address, key, revision, options), progress}
}

// heldCall is a call that waits for a person.
type heldCall struct {
	t      *testing.T
	op     harness.Operation
	result chan *sdk.CallToolResult
}

// hold asks for a ticket that needs approval. It returns once the client's progress has given the page's address.
func (c patientClient) hold(agent *harness.Agent, title string) heldCall {
	c.t.Helper()
	call := heldCall{t: c.t, result: make(chan *sdk.CallToolResult, 1)}
	params := &sdk.CallToolParams{Name: "create_ticket", Arguments: helpdesk.Ticket("it", title)}
	params.Meta = sdk.Meta{"progressToken": rand.Text()}
	go func() {
		result, err := c.CallTool(c.t.Context(), params)
		if err != nil {
			result = &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}
		}
		call.result <- result
	}()
	progress := receive(c.t, c.progress)
	for progress.ProgressToken != params.GetProgressToken() {
		progress = receive(c.t, c.progress)
	}
	call.op = agent.List("state=pending").Operations[0]
	wantText(c.t, progress.Message, call.op.URL)
	return call
}

func (h heldCall) succeeds(phrase string) {
	h.t.Helper()
	wantResult(h.t, receive(h.t, h.result), false, phrase)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(harness.Patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

func TestStdioCarriesAHeldCallAcrossARestart(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	approver := sys.SignIn(harness.Approver)
	newest := connectPatiently(t, sys.URL, agent.Key, stdioRevisions[0])
	older := connectPatiently(t, sys.URL, agent.Key, stdioRevisions[1])
	tickets := 0
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		calls := []heldCall{newest.hold(agent, "Lamp, "+signal.String()), older.hold(agent, "Desk, "+signal.String())}
		sys.Replica.Signal(signal)
		sys.Replica.Wait()
		sys.Restart()
		for _, call := range calls {
			approver.Approve(call.op)
			tickets++
			call.succeeds(fmt.Sprintf(`{"ticket":%d}`, tickets))
		}
	}
	if stored := agent.List("").Operations; len(stored) != 4 {
		t.Errorf("the operations are %+v", stored)
	}
	sys.Target.Expect(4, 4)
}

func TestStdioIsOneConversationForEachProcess(t *testing.T) {
	t.Parallel()
	for _, revision := range stdioRevisions[:2] {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			sys, agent := helpdesk.Start(t)
			approver := sys.SignIn(harness.Approver)
			client := connectPatiently(t, sys.URL, agent.Key, revision)
			for i, title := range []string{"A", "B"} {
				call := client.hold(agent, title)
				approver.Approve(call.op)
				call.succeeds(fmt.Sprintf(`{"ticket":%d}`, i+1))
			}

			another := connectPatiently(t, sys.URL, agent.Key, revision)
			another.expect("create_ticket", helpdesk.Ticket("it", "A"), true, "Not sent again", `{"ticket":1}`)

			again := client.hold(agent, "A")
			approver.Open(again.op).WantText("Send a second time")
			sys.Target.Expect(2, 2)
			approver.Approve(again.op)
			again.succeeds(`{"ticket":3}`)
			sys.Target.Expect(3, 3)
		})
	}
}

func TestStdioEndsItsConversation(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	proxy, mishaps := newProxy(t, sys)
	seen := make(chan string, 2)
	record := func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		reply := httptest.NewRecorder()
		pass.ServeHTTP(reply, r)
		seen <- fmt.Sprint(r.Method, " ", reply.Code, " ", r.Header.Get(mcpwire.SessionHeader))
		_, _ = io.Copy(w, reply.Body)
	}
	for name, end := range map[string]func(*linePipe) error{
		"its input closed": func(p *linePipe) error { return p.in.Close() },
		"SIGTERM":          func(p *linePipe) error { return p.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		mishaps <- record
		mishaps <- record
		pipe := openPipe(t, stdioCommand(t, proxy, agent.Key))
		pipe.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		pipe.read("create_ticket")
		sessionID := strings.TrimPrefix(receive(t, seen), "POST 200 ")
		if err := errors.Join(end(pipe), pipe.cmd.Wait()); err != nil {
			t.Fatalf("after %s: %v", name, err)
		}
		if last := receive(t, seen); sessionID == "" || last != "DELETE 204 "+sessionID {
			t.Errorf("after %s in the conversation %q, the last request is %q", name, sessionID, last)
		}
	}
}
