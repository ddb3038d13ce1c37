// `make test` runs this without the race detector, and finds it by the end of its name.

//go:build linux && !race

package conversations_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestFiveThousandHeldCallsStayUnderAMemoryCap(t *testing.T) {
	const calls, atOnce, limitMB = 5000, 20, 300
	n := startNotes(t, usualAgent, `{tools: ["*"], limits: {pending: 5000, per_minute: 1000000}}`)
	for first := 0; first < calls; first += atOnce {
		for _, err := range harness.AtOnce(atOnce, func(i int) error { return n.holdCall(t, first+i) }) {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	// A hold that used a connection would be seen in every sample.
	fewestBusy := calls
	for range 10 {
		time.Sleep(50 * time.Millisecond)
		fewestBusy = min(fewestBusy, n.Count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()`))
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.Replica.PID()))
	kibibytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	peakMB := kibibytes * 1024 / 1e6
	t.Logf("peak %d MB, and %d database connections busy", peakMB, fewestBusy)
	if pending := n.Count(`SELECT count(*) FROM operations WHERE state = 'pending'`); pending != calls || peakMB >= limitMB || fewestBusy > 0 {
		t.Errorf("%d calls took %d MB, and kept %d database connections busy", pending, peakMB, fewestBusy)
	}
}

// holdCall makes a call in a conversation of its own, and returns once its stream has begun.
func (n *notes) holdCall(t *testing.T, number int) error {
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": {"name": "write", "arguments": {"text": "ask %d"}, "_meta": {"progressToken": 1}}}`, number)
	request, _ := http.NewRequest(http.MethodPost, n.URL+"/mcp/plain", strings.NewReader(body))
	request.Header = http.Header{
		"Authorization": {"Bearer " + n.key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Session-Id": {fmt.Sprint(number, ".", patient)},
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
