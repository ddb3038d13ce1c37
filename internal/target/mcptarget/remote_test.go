package mcptarget_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

func TestRemoteSessionsAreSeparateAndExpireAlone(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	server := sdk.NewServer(&sdk.Implementation{Name: "forgetful"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "act"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		calls.Add(1)
		return mcptest.Text(call.Session.ID()), nil, nil
	})
	r := rigOf(t, listen(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP))
	ann, bob := r.in("1", "ann"), r.in("2", "bob")
	anns, bobs := ann.says("{}"), bob.says("{}")
	for session := range server.Sessions() {
		if session.ID() == anns {
			_ = session.Close()
		}
	}
	if renewed := ann.says("{}"); anns == bobs || renewed == anns || bob.says("{}") != bobs || calls.Load() != 4 {
		t.Errorf("got the sessions %s, %s and %s, and %d calls", anns, bobs, renewed, calls.Load())
	}
	r.client().Probe(t.Context())
	r.client().Sessions().End("1")
	eventually(t, "only one session to be left", func() bool {
		left := slices.Collect(server.Sessions())
		return len(left) == 1 && left[0].ID() == bobs
	})
}

func TestAServerWithoutSessionsShakesHandsOnce(t *testing.T) {
	t.Parallel()
	var handshakes atomic.Int64
	r := rigOf(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		request := readRaw(r)
		if request.Method == "initialize" {
			handshakes.Add(1)
		}
		fmt.Fprint(w, request.response(`"result": {"protocolVersion": "2025-11-25", "content": []}`))
	}))
	for _, id := range []string{"1", "2", "3"} {
		r.in(id, "ann").says("{}")
		r.client().Sessions().End(id)
	}
	if handshakes.Load() != 1 {
		t.Errorf("there were %d handshakes", handshakes.Load())
	}
}

func TestAHeaderMismatchIsMendedByReadingTheSchemaAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, mcptest.Options{Revision: mcptest.Stateless})
	var calls atomic.Int64
	handle := func(call mcptest.Call) (*sdk.CallToolResult, error) {
		calls.Add(1)
		return mcptest.Text("in " + call.Header.Get("Mcp-Param-Region")), nil
	}
	r.Handle("act", handle)
	r.says(`{"region": "eu"}`)
	region := map[string]any{"type": "string", "x-mcp-header": "Region"}
	r.Add(&sdk.Tool{Name: "act", InputSchema: map[string]any{"type": "object", "properties": map[string]any{"region": region}}}, handle)
	if got := r.says(`{"region": "eu"}`); got != "in eu" || calls.Load() != 2 {
		t.Errorf("got %q after %d calls", got, calls.Load())
	}
}

// serveRevision is a raw server that speaks whichever revision is stored. handle gets the calls in that revision.
func serveRevision(t *testing.T, revision *atomic.Value, handle func(http.ResponseWriter, rawRequest)) string {
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		request, asked := readRaw(r), r.Header.Get("Mcp-Protocol-Version")
		switch {
		case request.Method != "tools/call":
			fmt.Fprint(w, request.response(fmt.Sprintf(`"result": {"protocolVersion": %q, "supportedVersions": [%[1]q]}`, revision.Load())))
		case asked != revision.Load():
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, request.response(fmt.Sprintf(`"error": {"code": -32022, "message": "no", "data": {"requested": %q}}`, asked)))
		default:
			handle(w, request)
		}
	})
}

func TestAChangeOfRevisionIsFollowed(t *testing.T) {
	t.Parallel()
	var revision atomic.Value
	var calls atomic.Int64
	r := rigOf(t, serveRevision(t, &revision, func(w http.ResponseWriter, request rawRequest) {
		fmt.Fprint(w, request.response(textResult(fmt.Sprint(calls.Add(1)), false)))
	}))
	for i, next := range []string{"2025-11-25", mcptest.Stateless, "2025-06-18"} {
		revision.Store(next)
		if got := r.says("{}"); got != fmt.Sprint(i+1) {
			t.Errorf("in %s, it was call %s", next, got)
		}
	}
}

func TestTheStatelessRevisionsRounds(t *testing.T) {
	t.Parallel()
	const (
		comeBack = `"result": {"resultType": "input_required", "requestState": "s\u00e9"}`
		mismatch = `"error": {"code": -32020, "message": "no"}`
		throttle = ""
	)
	for name, c := range map[string]struct {
		replies []string
		want    target.Outcome
	}{
		"only a state":           {[]string{comeBack, comeBack, textResult("done", false)}, target.Applied},
		"a lasting mismatch":     {[]string{mismatch, mismatch}, target.Refused},
		"a mismatch after work":  {[]string{comeBack, mismatch}, target.Errored},
		"a throttle after work":  {[]string{comeBack, throttle}, target.Unknown},
		"a state and a question": {[]string{`"result": {"resultType": "input_required", "requestState": "s", "inputRequests": {"a": {}}}`}, target.Errored},
	} {
		var revision atomic.Value
		var calls atomic.Int64
		revision.Store(mcptest.Stateless)
		answer := rigOf(t, serveRevision(t, &revision, func(w http.ResponseWriter, request rawRequest) {
			round := int(calls.Add(1)) - 1
			if isResumed := round > 0 && c.replies[round-1] == comeBack; isResumed != (request.Params["requestState"] == "sé") {
				t.Errorf("%s: round %d has %v", name, round, request.Params)
			}
			if c.replies[round] == throttle {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			fmt.Fprint(w, request.response(c.replies[round]))
		})).send("write", "{}")
		if answer.Outcome != c.want || int(calls.Load()) != len(c.replies) {
			t.Errorf("%s: got %+v after %d calls, want %s", name, answer, calls.Load(), c.want)
		}
	}
}

func TestAServerThatOnlyEverAsksUsToComeBackIsGivenUp(t *testing.T) {
	t.Parallel()
	url := serveRaw(t, func(w http.ResponseWriter, request rawRequest) {
		fmt.Fprint(w, request.response(`"result": {"resultType": "input_required", "requestState": "s"}`))
	})
	r := plainRig(t, t.TempDir(), "timeout: 2s, mcp: {url: "+url+"}")
	if answer := r.send("write", "{}"); answer.Outcome != target.Unknown {
		t.Errorf("got %+v, want unknown", answer)
	}
}

func TestAClosedStreamIsResumed(t *testing.T) {
	t.Parallel()
	const retry = 300 * time.Millisecond
	for status, want := range map[int]target.Outcome{200: target.Applied, 404: target.Unknown, 405: target.Unknown} {
		calls := make(chan rawRequest, 10)
		var closedAt atomic.Int64
		answer := rigOf(t, serveRaw(t, func(w http.ResponseWriter, request rawRequest) {
			w.Header().Set("Content-Type", "text/event-stream")
			if waited := time.Since(time.Unix(0, closedAt.Swap(time.Now().UnixNano()))); waited < retry {
				t.Errorf("we came back after %s", waited)
			}
			switch request.HTTP.Header.Get("Last-Event-ID") {
			case "":
				calls <- request
				fmt.Fprintf(w, "id: a\nretry: %d\ndata:\n\n", retry.Milliseconds())
			case "a":
				w.WriteHeader(status)
				fmt.Fprint(w, "id: b\ndata: {}\n\nid: cut off\ndata: {")
			case "b":
				call := <-calls
				calls <- call
				fmt.Fprintf(w, "id: c\ndata: %s\n\n", call.response(textResult("done", false)))
			}
		})).send("write", "{}")
		if answer.Outcome != want || len(calls) != 1 {
			t.Errorf("with %d: got %+v after %d calls, want %s", status, answer, len(calls), want)
		}
	}
}

func TestACallThatWeGiveUpIsCancelled(t *testing.T) {
	t.Parallel()
	messages := make(chan rawRequest, 2)
	url := serveRaw(t, func(_ http.ResponseWriter, request rawRequest) {
		messages <- request
		if request.Method == "tools/call" {
			<-request.HTTP.Context().Done()
		}
	})
	answer := plainRig(t, t.TempDir(), "timeout: 2s, mcp: {url: "+url+"}").send("write", "{}")
	eventually(t, "a second message", func() bool { return len(messages) == 2 })
	call, next := <-messages, <-messages
	if answer.Outcome != target.Unknown || next.Method != "notifications/cancelled" || fmt.Sprint(next.Params["requestId"]) != string(call.ID) {
		t.Errorf("got %+v, and then sent %+v", answer, next)
	}
}

func TestEveryToolIsListedOnce(t *testing.T) {
	t.Parallel()
	page := func(tool, next string) string {
		return fmt.Sprintf(`"result": {"tools": [{"name": %q}], "nextCursor": %s}`, tool, next)
	}
	for want, pages := range map[string]map[any]string{
		"a b":   {nil: page("a", `""`), "": page("b", "null")},
		"c":     {nil: page("c", `""`), "": page("c", `""`)},
		"d":     {nil: page("d", `""`), "": `"error": {"code": -32602, "message": "Invalid cursor"}`},
		"e f g": {nil: page("e", `"1"`), "1": page("f", `"2"`), "2": page("g", `""`), "": page("e", `"1"`)},
	} {
		tools, err := rigOf(t, serveRaw(t, func(w http.ResponseWriter, request rawRequest) {
			fmt.Fprint(w, request.response(pages[request.Params["cursor"]]))
		})).client().ListTools(t.Context())
		var names []string
		for _, tool := range tools {
			names = append(names, tool.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
