package fidelity_test

import (
	"slices"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// task is what a model does with one server, and what the person who approves does meanwhile.
type task struct {
	name   string
	server server
	// byURL connects the agent to /mcp/plain. Otherwise it starts `countersign mcp`, as in the README.
	byURL bool
	// users each run an agent of their own. Most tasks name none, and have one agent.
	users []string
	// sharedKey gives them all one key, and no identity of their own.
	sharedKey bool
	steps     []step
	// leaves are texts that the final state must hold. They show that the task does what it is meant to.
	leaves []string
}

// step is one reply of the model: a call, or several side by side.
type step struct {
	calls []call
	// person says how the step's writes are decided.
	person decision
	// delay is how long the person takes to come.
	delay time.Duration
	// mishap happens while the step's write waits for the person.
	mishap mishap
}

// call is a call of a tool. In its arguments, {dir} is the agent's folder and {site} the address of the web site.
type call struct {
	tool string
	args args
	user string
	// answer is a text that the server's own answer must hold.
	answer string
}

type args = map[string]any

type decision int

const (
	approves decision = iota
	// approvesTogether waits for all the step's writes, and approves them as one batch.
	approvesTogether
	// rejects leaves the step out of the direct run.
	rejects
)

type mishap int

const (
	noMishap mishap = iota
	gatewayRestarts
	// agentCrashes, and starts the task again. The write still waits when the new agent comes to it.
	agentCrashes
	// agentCrashesAndMissesOutcome has the write approved and sent before the agent starts again.
	agentCrashesAndMissesOutcome
)

// do is a step of one call, which the person approves at once if it is a write.
func do(tool string, arguments args, answer string) step {
	return step{calls: []call{{tool: tool, args: arguments, answer: answer}}}
}

// sideBySide makes one step of several.
func sideBySide(steps ...step) (together step) {
	for _, each := range steps {
		together.calls = append(together.calls, each.calls...)
	}
	return together
}

func (s step) by(user string) step {
	s.calls = slices.Clone(s.calls)
	for i := range s.calls {
		s.calls[i].user = user
	}
	return s
}

func (s step) where(person decision) step {
	s.person = person
	return s
}

func (s step) approvedAfter(delay time.Duration) step {
	s.delay = delay
	return s
}

func (s step) during(mishap mishap) step {
	s.mishap = mishap
	return s
}

func (t task) throughURL() task {
	t.name += "-url"
	t.byURL = true
	return t
}

// userNames has an entry for each agent.
func (t task) userNames() []string {
	if len(t.users) == 0 {
		return []string{""}
	}
	return t.users
}

// crashStep is the index of the step in which the agent crashes, or -1.
func (t task) crashStep() int {
	return slices.IndexFunc(t.steps, func(s step) bool {
		return s.mishap == agentCrashes || s.mishap == agentCrashesAndMissesOutcome
	})
}

// patience bounds the wait for a step's answers. It says nothing of speed.
func (t task) patience() time.Duration {
	var longestDelay time.Duration
	for _, each := range t.steps {
		longestDelay = max(longestDelay, each.delay)
	}
	return longestDelay + harness.Patience
}

func (t task) callCount() (count int) {
	for _, each := range t.steps {
		count += len(each.calls)
	}
	return count
}
