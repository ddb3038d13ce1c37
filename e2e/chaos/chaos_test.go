package chaos_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/chaostarget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

const (
	replicaCount = 3
	// A run is a series of rounds. Each spreads its submissions over roundLength, and injects one fault meanwhile.
	roundLength     = 4 * time.Second
	roundOperations = 400
)

// The X-Replica header tells the target who is sending, so that a fault can be aimed at that replica.
const config = `
targets:
  helpdesk:
    url: ${TARGET_URL}
    headers: {X-Replica: "http://${LISTEN}"}
    timeout: 2s
    quiet: 5s
    concurrency: 64
    retry_budget: {ratio: 1, per_minute: 100000}
agents:
  helper: {tools: [keyed, lookup, bare], limits: {pending: 1000000, per_minute: 1000000}}
tools:
  keyed:` + toolConfig + `
    idempotency: {header: Idempotency-Key, retention: 24h}
  lookup:` + toolConfig + `
    lookup:
      request: {method: GET, path: /tickets, query: {ref: "{{ op.marker }}"}}
      items: response.json
      match: item.ref == op.marker
      conclusive: true
  bare:` + toolConfig

var httpTools = []string{"keyed", "lookup", "bare"}

const toolConfig = `
    description: Open a ticket.
    target: helpdesk
    params: {type: object, required: [title, gated], properties: {title: {type: string}, gated: {type: boolean}}}
    approval: [{when: params.gated, count: 1}, {count: 0}]
    request:
      method: POST
      path: /tickets
      query: {title: "{{ params.title }}"}
      json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}
    result: {ticket: "{{ item.id }}"}
    budget: {attempts: 30, backoff: 100ms}`

// rig is three replicas, each with its own proxy to a database that can be crashed.
type rig struct {
	*harness.System
	t        *testing.T
	tools    []string
	seed     uint64
	database *harness.DatabaseServer
	nodes    []*node
	target   *chaostarget.Target
	// inFlight gives the URL of a replica that waits for the answer to a write.
	inFlight <-chan string
	injected *chaostarget.Tally
	clients  sync.WaitGroup
}

// TestChaos runs a short form unless `make chaos` sets its size. The seed fixes the operations, the order
// of the faults, and what the target does with each operation's nth request. It cannot fix their timing.
//
// These tests take turns. Together, and beside other packages, their replicas and hundreds of retrying
// clients can starve two cores until most statements time out.
func TestChaos(t *testing.T) {
	run(t, harness.New(t, config), httpTools, 400)
}

// run puts tools, which all open tickets at the system's target, through the faults. Only one named bare may stay unknown.
func run(t *testing.T, sys *harness.System, tools []string, shortSize int) {
	size, seed := intFromEnv(t, "COUNTERSIGN_CHAOS_OPERATIONS", shortSize), intFromEnv(t, "COUNTERSIGN_CHAOS_SEED", 1)
	r := start(t, sys, tools, uint64(seed))
	random := rand.New(rand.NewPCG(r.seed, 0))
	intents, schedule := makeIntents(random, size, tools...), makeSchedule(random, allFaults, size/roundOperations)

	began := time.Now()
	for i, fault := range schedule {
		r.round(fault, intents[i*size/len(schedule):(i+1)*size/len(schedule)])
	}
	r.drain()
	harness.Eventually(t, "delayed writes to land", func() bool { return r.target.Busy.Load() == 0 })

	t.Logf("seed %d: %d operations on %d replicas in %s", seed, size, replicaCount, time.Since(began).Round(time.Second))
	r.requireFaults()
	r.judge(intents)
	r.verifyLog()
}

func intFromEnv(t *testing.T, name string, fallback int) int {
	t.Helper()
	if os.Getenv(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil || n < 0 {
		t.Fatalf("%s must be a whole number", name)
	}
	return n
}

func start(t *testing.T, sys *harness.System, tools []string, seed uint64) *rig {
	t.Helper()
	r := &rig{System: sys, t: t, tools: tools, seed: seed, injected: &chaostarget.Tally{}}
	r.database, r.target = r.OwnDatabase(), chaostarget.New(r.Target, seed, r.injected)
	r.inFlight = r.target.InFlight
	r.startReplicas()
	return r
}

func (r *rig) startReplicas() {
	for i := range replicaCount {
		node := &node{proxy: r.ProxyDatabase()}
		if i == 0 {
			node.Replica = r.Serve()
		} else {
			node.Replica = r.AddReplica()
		}
		r.nodes = append(r.nodes, node)
	}
	r.BypassProxy()
	agent, approver := r.Agent("helper"), r.SignIn(harness.Approver)
	for _, node := range r.nodes {
		node.agent, node.approver = agent.On(node.Replica), approver.On(node.Replica)
	}
	r.t.Cleanup(r.clients.Wait)
}

func (r *rig) round(fault fault, intents []*intent) {
	end := time.Now().Add(roundLength)
	for i, intent := range intents {
		r.clients.Go(func() {
			time.Sleep(roundLength * time.Duration(i) / time.Duration(len(intents)))
			r.runClient(intent)
		})
	}
	r.waitUntil(time.Now().Add(roundLength / 4))
	r.inject(fault)
	r.waitUntil(end)
}

// drain lets the faults run out, and waits until nothing is left that can end without a person.
// It gives up when that stops falling, and does not fail: what is still open then is for the verdict to count.
func (r *rig) drain() {
	for slices.ContainsFunc(r.nodes, (*node).impaired) {
		r.waitUntil(time.Now().Add(tick))
	}
	r.clients.Wait()
	for fewest, fellAt := r.countUnsettled(), time.Now(); fewest > 0 && time.Since(fellAt) < harness.Patience; {
		time.Sleep(10 * tick)
		if left := r.countUnsettled(); left < fewest {
			fewest, fellAt = left, time.Now()
		}
	}
}

// countUnsettled counts the operations that can still end without a person.
func (r *rig) countUnsettled() int {
	var open []struct {
		ID            string
		NeedsOperator bool `db:"needs_operator"`
	}
	err := r.DB().Select(&open, `SELECT id, needs_operator FROM open_operations
		WHERE state IN ('queued', 'executing') OR state = 'unknown' AND tool <> 'bare'`)
	if err != nil {
		r.t.Fatal(err)
	}
	count := 0
	for _, op := range open {
		// After an incident, a write that the target refuses is left to an operator.
		if !op.NeedsOperator || !strings.Contains(r.Record(op.ID).JSON, `"ending":`) {
			count++
		}
	}
	return count
}
