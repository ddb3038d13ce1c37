package agents_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// sendRaw opens a connection to the system and writes text, which need not be a whole request.
func sendRaw(t *testing.T, sys *harness.System, text string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", sys.Env["LISTEN"])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(harness.Patience))
	go func() { _, _ = io.WriteString(conn, text) }() // The server may answer without reading it all.
	return conn
}

func wantStatus(t *testing.T, what string, conn net.Conn, want int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("%s: status %d, want %d", what, response.StatusCode, want)
	}
}

func requestHead(path, key string) string {
	return "POST " + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + key +
		"\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
}

func chunked(body string) string {
	return fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body)
}

func intentJSON(id, title string) string {
	return `{"operation_id": "` + id + `", "tool": "open", "params": {"title": ` + title + `}}`
}

func wantServed(agent *harness.Agent, id string) {
	titled.Create(agent, id, "note")
	agent.Await(id, "succeeded")
}

func TestClientThatSendsAllBeforeItReadsStillGetsItsRefusal(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, helpdesk.Config)
	key, body := sys.Key("helper"), strings.Repeat("x", 15<<20) // More than the sockets can hold.
	for head, want := range map[string]int{
		requestHead("/v1/operations", key): http.StatusRequestEntityTooLarge, requestHead("/mcp", key): http.StatusRequestEntityTooLarge,
		requestHead("/v1/operations", "wrong"): http.StatusUnauthorized,
	} {
		conn := sendRaw(t, sys, "")
		if _, err := fmt.Fprintf(conn, "%sContent-Length: %d\r\n\r\n%s", head, len(body), body); err != nil {
			t.Errorf("%.20s: %v", head, err)
		}
		wantStatus(t, head[:20], conn, want)
	}
}

func TestOversizedAndDeeplyNestedRequestsAreRefused(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, titled.Config)
	agent := sys.Agent("helper")
	text := func(size int) string { return `"` + strings.Repeat("x", size) + `"` }

	for _, path := range []string{"/v1/operations", "/v1/operations/op-1/revisions", "/mcp"} {
		head, huge := requestHead(path, agent.Key), intentJSON("huge", text(1<<20))
		wantStatus(t, path+" with a length", sendRaw(t, sys, fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", head, len(huge), huge)), http.StatusRequestEntityTooLarge)
		wantStatus(t, path+" in chunks", sendRaw(t, sys, head+chunked(huge)), http.StatusRequestEntityTooLarge)
	}
	head := requestHead("/v1/operations", agent.Key)
	wantStatus(t, "a terabyte, announced", sendRaw(t, sys, head+"Content-Length: 1099511627776\r\n\r\n"), http.StatusRequestEntityTooLarge)
	wantStatus(t, "a huge header", sendRaw(t, sys, head+"Padding: "+text(100<<10)+"\r\n\r\n"), http.StatusRequestHeaderFieldsTooLarge)
	for _, depth := range []int{33, 100_000} {
		for open, end := range map[string]string{"[": "]", `{"a":`: "}"} {
			agent.Post(intentJSON("deep", strings.Repeat(open, depth)+"1"+strings.Repeat(end, depth))).WantProblem(http.StatusRequestEntityTooLarge, "too_large")
		}
	}
	agent.Post(intentJSON("huge", text(1<<20))).WantProblem(http.StatusRequestEntityTooLarge, "too_large")
	// Within the limit on depth, it is the schema that refuses.
	agent.Post(intentJSON("deep", strings.Repeat("[", 30)+strings.Repeat("]", 30))).WantProblem(http.StatusUnprocessableEntity, "invalid_arguments")
	if n := sys.CountOperations(); n != 0 {
		t.Errorf("%d operations were stored", n)
	}

	for id, size := range map[string]int{"small": 10, "large": 1<<20 - 100} {
		wantStatus(t, id+" in chunks", sendRaw(t, sys, head+chunked(intentJSON(id, text(size)))), http.StatusCreated)
		if title, _ := agent.Get(id).Params["title"].(string); len(title) != size {
			t.Errorf("the %s title has %d bytes, want %d", id, len(title), size)
		}
	}
	sys.Target.ExpectUntouched()
}

func TestSlowRequestsAreCutOffWhileOthersAreServed(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, titled.Config)
	agent, head := sys.Agent("helper"), requestHead("/v1/operations", sys.Key("noisy"))
	var slowHeaders, slowBodies []net.Conn
	for range 10 {
		slowHeaders = append(slowHeaders, sendRaw(t, sys, head))
		for _, rest := range []string{"Content-Length: 1000\r\n\r\n{", "Content-Length: 1000000\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"} {
			slowBodies = append(slowBodies, sendRaw(t, sys, head+rest))
		}
	}

	wantServed(agent, "meanwhile")

	for _, conn := range slowHeaders {
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("a connection with unfinished headers was not closed: %v", err)
		}
	}
	for _, conn := range slowBodies {
		wantStatus(t, "an unfinished body", conn, http.StatusBadRequest)
	}
	titled.WantSent(t, sys, "meanwhile")
}

func TestFloodsOfRefusalsLeaveFewEventsAndAnExactCount(t *testing.T) {
	t.Parallel()
	const clients, rounds = 4, 50
	began := time.Now()
	sys := harness.Start(t, titled.Config)
	agent, noisy := sys.Agent("helper"), sys.Agent("noisy")
	floods := []struct {
		actor  string
		status int
		call   func() *harness.Reply
	}{
		{"agent:noisy", http.StatusForbidden, func() *harness.Reply { return noisy.Submit("op-1", "order", titled.Params("x")) }},
		{"agent:noisy", http.StatusBadRequest, func() *harness.Reply { return noisy.Post("{") }},
		{"anonymous", http.StatusUnauthorized, func() *harness.Reply { return harness.NewAgent(t, sys.URL, "no-such-key").Fetch("op-1") }},
		{"anonymous", http.StatusUnauthorized, func() *harness.Reply { return harness.Get(t, sys.URL+"/auth/callback?state=made-up&code=made-up") }},
		{"anonymous", http.StatusUnauthorized, func() *harness.Reply { return signInWithBadCode(sys) }},
	}
	done := make(chan [][]*harness.Reply, 1)
	go func() {
		done <- harness.AtOnce(clients*len(floods), func(i int) (replies []*harness.Reply) {
			for range rounds {
				replies = append(replies, floods[i/clients].call())
			}
			return replies
		})
	}()
	wantServed(agent, "meanwhile")
	refused := map[string]int{}
	for i, replies := range <-done {
		for _, reply := range replies {
			reply.Want(floods[i/clients].status)
			refused[floods[i/clients].actor]++
		}
	}
	sys.SignIn(harness.Approver).Approve(titled.Create(agent, "afterwards", "open"))
	agent.Await("afterwards", "succeeded")
	sys.Replica.Stop() // It writes its last counts as it stops.

	// An actor gets a burst of 60 events, then one in two seconds and a count in ten.
	seconds := int(time.Since(began).Seconds()) + 1
	for actor, want := range refused {
		rows, total := countRefusals(sys, actor)
		if most := 60 + seconds/2 + seconds/10 + 1; rows > most || total != want {
			t.Errorf("%s has %d events for %d refusals, want at most %d for %d", actor, rows, total, most, want)
		}
	}
	if n := sys.Count(`SELECT count(*) FROM sign_ins`); n != 1 {
		t.Errorf("%d sign-ins are stored", n)
	}
	sys.Command("audit", "verify").Succeeds()
	titled.WantSent(t, sys, "meanwhile", "afterwards")
}

// countRefusals returns how many events an actor has, and how many refusals those stand for.
func countRefusals(sys *harness.System, actor string) (events, refusals int) {
	for _, event := range sys.AuditLog() {
		if event.Actor != actor {
			continue
		}
		events++
		switch event.Kind {
		case "refused":
			refusals++
		case "refusals_counted":
			counted, _ := strconv.Atoi(strings.Fields(event.Note)[0])
			refusals += counted
		}
	}
	return events, refusals
}

// signInWithBadCode begins a sign-in, and comes back with a code that the provider never gave.
func signInWithBadCode(sys *harness.System) *harness.Reply {
	visitor := sys.Visitor()
	begun := visitor.Get("/auth/login")
	provider, err := url.Parse(begun.Header.Get("Location"))
	if err != nil || begun.Status != http.StatusFound {
		return begun.Reply
	}
	return visitor.Get("/auth/callback?code=made-up&state=" + provider.Query().Get("state")).Reply
}
