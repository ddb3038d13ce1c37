//go:build linux && !race

package memory_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

const notesConfig = `
agents:
  helper: {tools: [write], limits: {pending: 5000, per_minute: 1000000}}
targets:
  notes: {mcp: {%s}}
tools:
  write:
    description: Write a note.
    summary: "Write “{{ params.text }}”"
    target: notes
    params: {type: object, required: [text], properties: {text: {type: string}}}
    editable: [text]
    approval: [{count: 1, grant: {up_to: 1h}}]
    call: {tool: write, arguments: "{{ params }}"}
`

// patientClient is one whose calls are held for minutes.
const patientClient = "codex-mcp-client"

func TestFiveThousandHeldCallsStayUnderAMemoryCap(t *testing.T) {
	const calls, atOnce, limitMB = 5000, 20, 300
	server := mcptest.Start(t, mcptest.Options{Stdio: true, Revision: "2025-11-25"})
	server.Handle("write", func(mcptest.Call) (*sdk.CallToolResult, error) { return mcptest.Text("Written."), nil })
	sys := harness.Start(t, fmt.Sprintf(notesConfig, server.Setting()))
	key := sys.Key("helper")
	for first := 0; first < calls; first += atOnce {
		for _, err := range harness.AtOnce(atOnce, func(i int) error { return holdCall(t, sys.URL, key, first+i) }) {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// A hold that used a connection would be seen in every sample.
	fewestBusy := calls
	for range 10 {
		time.Sleep(50 * time.Millisecond)
		fewestBusy = min(fewestBusy, sys.Count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()`))
	}
	peakMB := sys.Replica.PeakMB()
	t.Logf("peak %d MB, and %d database connections busy", peakMB, fewestBusy)
	if pending := sys.CountOperations("pending"); pending != calls || peakMB == 0 || peakMB >= limitMB || fewestBusy > 0 {
		t.Errorf("%d calls took %d MB, and kept %d database connections busy", pending, peakMB, fewestBusy)
	}
}

// holdCall makes a call in a conversation of its own, and returns once its stream has begun.
func holdCall(t *testing.T, url, key string, number int) error {
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": {"name": "write", "arguments": {"text": "ask %d"}, "_meta": {"progressToken": 1}}}`, number)
	request, _ := http.NewRequest(http.MethodPost, url+"/mcp/plain", strings.NewReader(body))
	request.Header = http.Header{
		"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Session-Id": {fmt.Sprint(number, ".", patientClient)},
	}
	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = conn.Close() })
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err == nil && reply.Header.Get("Content-Type") != "text/event-stream" {
		return fmt.Errorf("call %d was not held: %s", number, reply.Status)
	}
	return err
}
