//go:build frameworks

package js_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

// rig is one framework's program, and a system for it.
type rig struct {
	*harness.System
	t       *testing.T
	agent   *harness.Agent
	program string
}

func eachFramework(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	for _, name := range []string{"openai-agents", "vercel-ai"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys, agent := helpdesk.Start(t)
			test(t, rig{sys, t, agent, name + ".js"})
		})
	}
}

// agentRun is one process of the program.
type agentRun struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *json.Decoder
}

// start runs the program with settings for model.js.
func (r rig) start(settings ...string) agentRun {
	r.t.Helper()
	cmd := node(r.t, r.program)
	cmd.Env = append(append(cmd.Env, settings...), "COUNTERSIGN_URL="+r.URL, "COUNTERSIGN_KEY="+r.agent.Key)
	cmd.Stderr = r.t.Output()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = cmd.Wait() })
	return agentRun{r.t, cmd, json.NewDecoder(out)}
}

func (r rig) pending() harness.Operation {
	r.t.Helper()
	harness.Eventually(r.t, "an operation to approve", func() bool { return len(r.agent.List("state=pending").Operations) > 0 })
	return r.agent.List("state=pending").Operations[0]
}

// expect checks how many operations there are, and how many tickets came of them.
func (r rig) expect(operations, tickets int) {
	r.t.Helper()
	if stored := r.agent.List("").Operations; len(stored) != operations {
		r.t.Errorf("want %d operations, got %+v", operations, stored)
	}
	r.Target.Expect(tickets, tickets)
}

func (a agentRun) next() (line struct{ Read, Said *string }) {
	a.t.Helper()
	if err := a.lines.Decode(&line); err != nil {
		a.t.Fatalf("the agent's output ended: %v", err)
	}
	if line.Read != nil {
		a.t.Logf("the model read: %s", *line.Read)
	}
	return line
}

// reads waits until the model has read an answer with the phrase.
func (a agentRun) reads(phrase string) {
	a.t.Helper()
	for {
		if line := a.next(); line.Read != nil && strings.Contains(*line.Read, phrase) {
			return
		}
	}
}

// ends waits for a clean exit, with last words that hold the phrase. It returns how many more answers the model read.
func (a agentRun) ends(phrase string) (answers int) {
	a.t.Helper()
	line := a.next()
	for ; line.Said == nil; line = a.next() {
		answers++
	}
	if err := a.cmd.Wait(); err != nil || !strings.Contains(*line.Said, phrase) {
		a.t.Fatalf("want %q, but the agent said %q and ended with %v", phrase, *line.Said, err)
	}
	return answers
}

// kill is kill -9.
func (a agentRun) kill() {
	a.t.Helper()
	if err := a.cmd.Process.Kill(); err != nil || a.cmd.Wait() == nil {
		a.t.Fatalf("the agent had already ended (%v)", err)
	}
}

const (
	needsNobody   = "QUEUE=facilities"
	needsApproval = "QUEUE=it"
	waits         = "countersign_get" // Only an open operation's answer names it.
)

func TestKilledAfterTheWrite(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r rig) {
		gate := r.Target.Gate()
		r.Target.OnWrite(harness.StoreThen(gate.Then(harness.Answer)))
		beforeTheAnswer := r.start(needsNobody)
		gate.Await(1)
		beforeTheAnswer.kill()
		gate.Release()
		r.start(needsNobody).ends(`{"ticket":1}`)
		r.expect(1, 1)
	})
}

func TestKilledAfterItsModelReadTheResult(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r rig) {
		first := r.start(needsNobody, "HANG=1")
		first.reads("")
		r.Target.Await(1, harness.IsWrite)
		first.kill()
		r.start(needsNobody).ends(`{"ticket":1}`)
		r.expect(1, 1)
	})
}

func TestKilledWhileItWaitsForApproval(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r rig) {
		approver, first := r.SignIn(harness.Approver), r.start(needsApproval)
		first.reads(waits)
		first.kill()
		second := r.start(needsApproval, "POLL=get")
		second.reads(waits)
		approver.Approve(r.pending())
		second.ends(`{"ticket":1}`)
		r.expect(1, 1)
	})
}

func TestASecondEqualTicketOnPurpose(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r rig) {
		r.start(needsNobody, "TICKETS=2").ends(`{"ticket":2}`)
		r.expect(2, 2)

		// Here it also polls by calling again, with countersign_repeat_of the second time.
		approver, run := r.SignIn(harness.Approver), r.start(needsApproval, "TICKETS=2")
		run.reads(waits)
		approver.Approve(r.pending())
		run.reads(`{"ticket":3}`)
		run.reads(waits)
		approver.Approve(r.pending())
		run.ends(`{"ticket":4}`)
		r.expect(4, 4)
	})
}

func TestARejectionStartsNoLoop(t *testing.T) {
	eachFramework(t, func(t *testing.T, r rig) {
		const comment = "The network team already knows."
		approver, run := r.SignIn(harness.Approver), r.start(needsApproval)
		run.reads(waits)
		approver.Reject(r.pending(), comment)
		run.reads(comment)
		if more := run.ends(comment); more != 0 {
			t.Errorf("the model made %d calls after the rejection", more)
		}
		again := r.start(needsApproval)
		again.reads("Not sent again")
		if more := again.ends(comment); more != 0 {
			t.Errorf("run again, the model made %d more calls", more)
		}
		r.expect(1, 0)
	})
}
