//go:build linux && !race

package memory_test

import (
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const orderConfig = `
agents:
  helper: {tools: [order]}
tools:
  order:
    description: Order.
    target: helpdesk
    approval: [{count: 0}]
    request: {method: POST, path: /tickets, json: "{{ params }}"}
    params: {properties: {tags: {type: array, items: {type: string}}}}
`

func TestBodiesFullOfWrongItemsAreRefusedUnderAMemoryCap(t *testing.T) {
	for item, count := range map[string]int{`1`: 520_000, `{}`: 345_000, `[[[[1]]]]`: 104_000, `{"":{"":{"":{}}}}`: 57_000} {
		sys := harness.Start(t, orderConfig)
		agent := sys.Agent("helper")
		capMemory(t, sys.Replica)
		params := `"operation_id": "op-1", "params": {"tags": [` + strings.Repeat(item+",", count-1) + item + `]}`
		requests := [][2]string{
			{"/v1/operations", `{"tool": "order", ` + params + `}`},
			{"/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "order", "arguments": {` + params + `}}}`},
		}
		for i, reply := range harness.AtOnce(12, func(i int) *harness.Reply { return postUntilServed(agent, requests[i%2][0], requests[i%2][1]) }) {
			if !strings.Contains(reply.Body, `"invalid_arguments"`) || !strings.Contains(reply.Body, `"/tags/0"`) || len(reply.Body) > 10_000 {
				t.Fatalf("%s full of %s: %.300s", requests[i%2][0], item, reply)
			}
		}
		agent.Create("op-1", "order", harness.Params{})
		agent.Await("op-1", "succeeded")
		sys.Target.Expect(1, 1)
		t.Logf("%s: peak %d MB", item, sys.Replica.PeakMB())
		sys.Replica.Stop()
	}
}

// wideRepliesConfig has a tool for each kind of reply: a read's, a write's, a bound object and a lookup's page.
const wideRepliesConfig = `
targets:
  helpdesk: {url: "${TARGET_URL}", concurrency: 64, timeout: 5m}
agents:
  helper: {tools: [read, write, bound, lost]}
x-tool: &tool
  description: Get a wide reply.
  target: helpdesk
  params: {type: object, required: [title], properties: {title: {type: string}}}
  request: {method: POST, path: /tickets, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
tools:
  read: {<<: *tool, kind: read, request: {method: GET, path: /wide}}
  write: {<<: *tool, approval: [{count: 0}]}
  bound:
    <<: *tool
    approval: [{count: 0}]
    object: {request: {path: /wide}, version: 'response.headers["etag"]'}
    require: [{check: size(object.more) > 0, message: It is empty.}]
  lost:
    <<: *tool
    approval: [{count: 0}]
    request: {method: POST, path: /tickets, query: {lose: "yes"}, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
    lookup: {request: {path: /wide}, items: response.json.items, match: 'item.?ref.orValue("") == op.marker'}
    budget: {backoff: 2s}
`

func TestWideRepliesAreHandledUnderAMemoryCap(t *testing.T) {
	const atOnce = 24
	// Each fills max_response. The first has nearly as many values as a reply may, and maps take most memory.
	for _, c := range []struct {
		item  string
		count int
		fits  bool
	}{{`{"aaaaaaaaaa":0}`, 61_000, true}, {`0`, 520_000, false}} {
		sys := harness.Start(t, wideRepliesConfig)
		agent := sys.Agent("helper")
		capMemory(t, sys.Replica)
		wide := harness.Respond(http.StatusOK, `{"items": [], "more": [`+strings.Repeat(c.item+",", c.count-1)+c.item+`]}`, "ETag", `"v1"`)
		sys.Target.Always(harness.IsRead, wide)
		sys.Target.Always(func(r harness.Request) bool { return harness.IsWrite(r) && !r.Query.Has("lose") }, harness.StoreThen(wide))
		sys.Target.Always(func(r harness.Request) bool { return r.Query.Has("lose") }, harness.StoreThenDrop)

		// An empty state means that the submission is refused.
		want, writes := map[string]string{"read": "failed", "write": "succeeded", "bound": "", "lost": "unknown"}, 2*atOnce
		if c.fits {
			want["read"], want["bound"], writes = "succeeded", "succeeded", 3*atOnce
		}
		tools := slices.Sorted(maps.Keys(want))
		id := func(i int) string { return fmt.Sprint(tools[i%len(tools)], "-", i) }
		replies := harness.AtOnce(atOnce*len(tools), func(i int) *harness.Reply {
			return postUntilServed(agent, "/v1/operations", fmt.Sprintf(`{"operation_id": %q, "tool": %q, "params": {"title": %[1]q}}`, id(i), tools[i%len(tools)]))
		})
		// The replies are decoded in turn, which on a busy machine takes longer than one wait may. So wait for each step forward.
		underWay := func() int { return sys.CountOperations("queued", "executing") }
		for left := underWay(); left > 0; left = underWay() {
			harness.Eventually(t, "one more operation to get its answer", func() bool { return underWay() < left })
		}
		for i, reply := range replies {
			if state := want[tools[i%len(tools)]]; state == "" {
				reply.WantProblem(http.StatusUnprocessableEntity, "condition_failed")
			} else {
				agent.Await(id(i), state)
			}
		}
		harness.Eventually(t, "a lookup for each lost answer", func() bool {
			return sys.Count(`SELECT count(DISTINCT chain) FROM events WHERE kind LIKE 'lookup_%'`) == atOnce
		})
		sys.Target.Expect(writes, writes)
		t.Logf("%s: peak %d MB", c.item, sys.Replica.PeakMB())
		sys.Replica.Stop()
	}
}

// capMemory limits a replica's data to 512 MiB.
func capMemory(t *testing.T, replica *harness.Replica) {
	t.Helper()
	pid := strconv.Itoa(replica.PID())
	if output, err := exec.CommandContext(t.Context(), "prlimit", "--pid", pid, fmt.Sprint("--data=", 512<<20)).CombinedOutput(); err != nil {
		t.Fatalf("prlimit: %v: %s", err, output)
	}
}

// postUntilServed sends a body again, a few times, while it is told to wait for its turn.
func postUntilServed(agent *harness.Agent, path, body string) (reply *harness.Reply) {
	for range 10 {
		reply = agent.Do(http.MethodPost, path, body)
		if reply.Status != http.StatusServiceUnavailable {
			break
		}
	}
	return reply
}
