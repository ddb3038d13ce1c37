package fidelity_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// client is an agent's program, with the API in which it speaks to its model.
type client interface {
	name() string
	// script is what Node.js runs.
	script() string
	// configure writes the settings into a new home folder, and returns the arguments and variables for one task.
	configure(t *testing.T, home, modelURL string, server entry) (arguments, env []string)
	// asksForReply tells a request for the model's next reply from any other.
	asksForReply(r *http.Request) bool
	// reply returns the events of a reply that makes these calls. With no calls, it ends the task.
	reply(calls []toolCall) (events []any)
	// answer finds, in a request, what the model is told of a call.
	answer(request []byte, call toolCall) (answer, error)
}

// entry is a server in a client's settings: a command, or a URL.
type entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"httpUrl,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// serverName is the same in both runs, since a client may show it to the model.
const serverName = "work"

// toolCall is a call as the model makes it.
type toolCall struct {
	id, tool string
	args     args
}

// answer is what a model is told of a call.
type answer struct {
	text string
	// images has a fingerprint of each.
	images []string
	// isError is false if the client does not tell its model.
	isError bool
	// extra has the result's other members, as JSON, if the client shows them.
	extra string
}

// agent is one run of a client. The test plays its model: it takes each of its requests, and gives the reply.
type agent struct {
	t      *testing.T
	client client
	home   string
	cmd    *exec.Cmd
	exited chan struct{}

	requests chan []byte
	replies  chan []any
	// request is the latest, and requestCount how many there have been.
	request      []byte
	requestCount int
	callCount    int
}

// startAgent starts a client in dir, with a new home folder and none of our variables. It returns at the first request.
func startAgent(t *testing.T, c client, dir string, server entry) *agent {
	a := &agent{
		t:        t,
		client:   c,
		home:     harness.TempDir(t),
		exited:   make(chan struct{}),
		requests: make(chan []byte),
		replies:  make(chan []any, 1),
	}
	model := httptest.NewServer(http.HandlerFunc(a.serveModel))
	t.Cleanup(model.Close)

	log, err := os.Create(a.logPath())
	must(t, err)
	defer log.Close()

	node := programs.Find(t, "node")
	arguments, env := c.configure(t, a.home, model.URL, server)
	a.cmd = exec.Command(node, append([]string{installed(t, c.script())}, arguments...)...)
	a.cmd.Dir = dir
	a.cmd.Env = []string{"HOME=" + a.home, "TMPDIR=" + a.home, "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin"}
	a.cmd.Env = append(a.cmd.Env, env...)
	a.cmd.Stdout = log
	a.cmd.Stderr = log
	a.cmd.SysProcAttr = ownGroup()
	must(t, a.cmd.Start())
	go func() {
		_ = a.cmd.Wait() // finish looks at the status
		close(a.exited)
	}()
	t.Cleanup(a.kill)

	harness.Eventually(t, c.name()+" to ask its model", a.hasAsked)
	return a
}

func (a *agent) serveModel(w http.ResponseWriter, r *http.Request) {
	request, err := io.ReadAll(r.Body)
	if err != nil || !a.client.asksForReply(r) {
		http.NotFound(w, r)
		return
	}
	select {
	case a.requests <- request:
	case <-a.exited:
		return
	}
	select {
	case events := <-a.replies:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", toJSON(event))
		}
	case <-a.exited:
	}
}

// hasAsked takes the agent's next request to its model, if it has made one.
func (a *agent) hasAsked() bool {
	select {
	case a.request = <-a.requests:
		a.requestCount++
		return true
	case <-a.exited:
		a.t.Fatalf("%s ended in the middle of its task:\n%s", a.client.name(), a.log())
	default:
	}
	return false
}

// reply answers the latest request with these calls.
func (a *agent) reply(calls []toolCall) { a.replies <- a.client.reply(calls) }

func (a *agent) newCall(tool string, arguments args) toolCall {
	a.callCount++
	return toolCall{id: fmt.Sprintf("call_%02d", a.callCount), tool: tool, args: arguments}
}

// finish has the model say that the task is done, and waits for a clean exit.
func (a *agent) finish() {
	a.reply(nil)
	select {
	case <-a.exited:
	case <-time.After(harness.Patience):
		a.t.Fatalf("%s did not end:\n%s", a.client.name(), a.log())
	}
	if !a.cmd.ProcessState.Success() {
		a.t.Errorf("%s ended with %s:\n%s", a.client.name(), a.cmd.ProcessState, a.log())
	}
}

// kill is kill -9 for the agent's process group.
func (a *agent) kill() {
	select {
	case <-a.exited:
	default:
		_ = syscall.Kill(-a.cmd.Process.Pid, syscall.SIGKILL)
		<-a.exited
	}
}

func (a *agent) logPath() string { return filepath.Join(a.home, "output.log") }

func (a *agent) log() string {
	output, _ := os.ReadFile(a.logPath())
	return string(output[max(0, len(output)-4000):])
}

func writeSettings(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// toJSON is for values of our own, which always have a JSON form.
func toJSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}
