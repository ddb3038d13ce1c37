//go:build frameworks

package python_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

// The frameworks, by the names of their environments.
const (
	openAIAgents = "openai-agents"
	langGraph    = "langgraph"
)

// python returns the interpreter of an environment that .ci/tools made.
func python(t *testing.T, environment string) string {
	t.Helper()
	path, err := exec.LookPath(programs.Cached(environment, "bin", "python"))
	if err != nil {
		t.Fatalf("%s is not installed; `make frameworks-python` installs it: %v", environment, err)
	}
	return path
}

// script is what the model is to do. script.py and with_langgraph.py have the keys.
type script map[string]any

type rig struct {
	*harness.System
	t                      *testing.T
	agent                  *harness.Agent
	framework, checkpoints string
	// address is where the framework finds the gateway.
	address string
}

func newRig(t *testing.T, framework, config string) *rig {
	t.Helper()
	sys := harness.Start(t, config)
	return &rig{sys, t, sys.Agent("helper"), framework, filepath.Join(t.TempDir(), "checkpoints"), sys.URL}
}

func eachFramework(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, framework := range []string{openAIAgents, langGraph} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, framework, helpdesk.Config))
		})
	}
}

// pending waits until n operations are waiting for approval.
func (r *rig) pending(n int) (ops []harness.Operation) {
	r.t.Helper()
	harness.Eventually(r.t, "pending operations", func() bool {
		ops = r.agent.List("state=pending").Operations
		return len(ops) == n
	})
	return ops
}

// want checks the number of operations, and of the writes and tickets at the target.
func (r *rig) want(operations, tickets int) {
	r.t.Helper()
	if got := r.agent.List("").Operations; len(got) != operations {
		r.t.Errorf("%d operations, want %d: %+v", len(got), operations, got)
	}
	r.Target.Expect(tickets, tickets)
}

// run is one process of an agent.
type run struct {
	t      *testing.T
	cmd    *exec.Cmd
	output receiver.Inbox[string]
	exited chan struct{}
}

func (p *run) Write(data []byte) (int, error) {
	p.output.Add(string(data))
	return len(data), nil
}

// start runs the agent. Unless the script says otherwise, it wants one ticket, in a fresh thread.
func (r *rig) start(queue string, more script) *run {
	r.t.Helper()
	whole := script{"queue": queue, "titles": []string{"Printer"}, "checkpoints": r.checkpoints, "thread": rand.Text()}
	maps.Copy(whole, more)
	encoded, _ := json.Marshal(whole)
	p := &run{t: r.t, exited: make(chan struct{})}
	p.cmd = exec.CommandContext(r.t.Context(), python(r.t, r.framework), "-B", "with_"+strings.ReplaceAll(r.framework, "-", "_")+".py")
	// Nothing is inherited, so there is no key, proxy or tracing address by which to leave loopback.
	p.cmd.Env = []string{
		"COUNTERSIGN_URL=" + r.address, "COUNTERSIGN_KEY=" + r.agent.Key, "SCRIPT=" + string(encoded), "PYTHONPATH=../../../clients/python",
		"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false",
	}
	var log bytes.Buffer
	p.cmd.Stdout, p.cmd.Stderr = p, &log
	if err := p.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	r.t.Cleanup(func() {
		<-p.exited
		if r.t.Failed() || testing.Verbose() {
			r.t.Logf("the agent printed:\n%s%s", strings.Join(p.output.All(), ""), &log)
		}
	})
	return p
}

// said returns the text of each line of a kind that the agent has printed.
func (p *run) said(kind string) (texts []string) {
	for line := range strings.Lines(strings.Join(p.output.All(), "")) {
		var text string
		if quoted, found := strings.CutPrefix(line, kind+" "); found && json.Unmarshal([]byte(quoted), &text) == nil {
			texts = append(texts, text)
		}
	}
	return texts
}

func (p *run) await(kind string, n int) *run {
	p.t.Helper()
	harness.Eventually(p.t, "the agent to say "+kind, func() bool {
		select {
		case <-p.exited:
			return true
		default:
			return len(p.said(kind)) >= n
		}
	})
	if len(p.said(kind)) < n {
		p.t.Fatalf("the agent ended before it said %q", kind)
	}
	return p
}

// awaitWaiting returns once the agent knows that a person must decide: LangGraph parks, and otherwise the model is told.
func (r *rig) awaitWaiting(p *run) *run {
	r.t.Helper()
	if r.framework == langGraph {
		return p.await("parked", 1)
	}
	return p.await("saw", 1)
}

// notSentAgain is how the model is told that its call repeats a write whose outcome an earlier run was given.
func (r *rig) notSentAgain() string {
	if r.framework == langGraph {
		return "nothing new was sent"
	}
	return "Not sent again"
}

// kill is kill -9.
func (p *run) kill() {
	p.t.Helper()
	if err := p.cmd.Process.Kill(); err != nil {
		p.t.Fatal(err)
	}
	<-p.exited
}

// finish waits for the agent's end, checks the last answer that its model saw, and returns them all.
func (p *run) finish(phrases ...string) []string {
	p.t.Helper()
	answers := p.await("finished", 1).said("saw")
	for _, phrase := range phrases {
		if last := answers[len(answers)-1]; !strings.Contains(last, phrase) {
			p.t.Errorf("the model last saw %q, want %q in it", last, phrase)
		}
	}
	for _, answer := range answers {
		if lower := strings.ToLower(answer); strings.Contains(lower, "timed out") || strings.Contains(lower, "try again") {
			p.t.Errorf("the model saw %q", answer)
		}
	}
	return answers
}
