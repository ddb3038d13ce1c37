package manual_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// runPython runs Python with the client package on its path.
func runPython(t *testing.T, address, key string, args ...string) []byte {
	t.Helper()
	command := []string{"PYTHONPATH=../../clients/python", programs.Find(t, "python3")}
	return harness.RunAsAgent(t, address, key, "env", append(command, args...)...)
}

// runPythonExample checks that the agent's call and its repeat both got the same success.
func runPythonExample(t *testing.T, address, key string) {
	t.Helper()
	output := runPython(t, address, key, "../../examples/python/agent.py")
	first, second, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if first != second || !strings.Contains(first, `"state": "succeeded"`) {
		t.Errorf("agent.py printed:\n%s", output)
	}
}

func TestExamplesRunAgainstTheDemo(t *testing.T) {
	t.Parallel()
	demo := startDemo(t)

	t.Run("python", func(t *testing.T) {
		runPythonExample(t, demo.url, demo.agent.Key)
		runPythonExample(t, demo.url, demo.agent.Key)
		demo.wantAtDesk(t, "tickets", "The kitchen tap drips", 1)
	})

	t.Run("curl", func(t *testing.T) {
		programs.Find(t, "curl")
		output := string(harness.RunAsAgent(t, demo.url, demo.agent.Key, "sh", "../../examples/curl.sh"))
		want := []string{"HTTP 200", "HTTP 201", "HTTP 200", "HTTP 422", "HTTP 201", "HTTP 200", "HTTP 200"}
		if got := regexp.MustCompile(`(?m)^HTTP \d+$`).FindAllString(output, -1); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v:\n%s", got, want, output)
		}
		demo.agent.In(t).Await("walk-1", "succeeded")
		demo.agent.In(t).Await("walk-2", "cancelled")
		demo.wantAtDesk(t, "tickets", "A chair wobbles", 1)
		demo.wantAtDesk(t, "tickets", "A desk wobbles", 0)
		demo.wantAtDesk(t, "tickets", "A new kettle", 0)
	})
}

func TestExamplePythonClientResubmitsWhenItsFirstAnswerIsLost(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	gateway, err := url.Parse(sys.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(gateway)
	var posts atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && posts.Add(1) == 1 {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(lossy.Close)

	runPythonExample(t, lossy.URL, agent.Key)

	if stored := len(agent.List("").Operations); posts.Load() != 3 || stored != 1 {
		t.Errorf("%d submissions made %d operations, want 3 and 1", posts.Load(), stored)
	}
	sys.Target.Expect(1, 1)
}

func TestExamplePythonClientTakesUntidyKeysAndIDs(t *testing.T) {
	t.Parallel()
	sys, agent := helpdesk.Start(t)
	output := runPython(t, sys.URL, agent.Key+"\n", "-c", `
import os, sys
sys.path.insert(0, "../../examples/python")
from agent import Client, Refused, handle
client = Client(os.environ["COUNTERSIGN_URL"], os.environ["COUNTERSIGN_KEY"])
print(handle(client, "thread/1 a", {"id": "call 1", "name": "create_ticket", "input": {"queue": "facilities", "title": "Tap"}}))
try:
    client.cancel("no such#id")
except Refused as refusal:
    print(refusal.code)
`)
	if !strings.Contains(string(output), `"state": "succeeded"`) || !strings.HasSuffix(string(output), "not_found\n") {
		t.Errorf("it printed:\n%s", output)
	}
	sys.Target.Expect(1, 1)
}
