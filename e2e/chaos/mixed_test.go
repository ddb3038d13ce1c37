package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/chaostarget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

// mixedConfig has the tools of the other runs, and a cap. Each reload changes its description.
const mixedConfig = `
targets:
  helpdesk: {url: "${TARGET_URL}", <<: &limits {timeout: 2s, quiet: 5s, concurrency: 64, retry_budget: {ratio: 1, per_minute: 100000}},
    headers: {X-Replica: "http://${LISTEN}"}}
  remote: {<<: *limits, mcp: {%s}, headers: {X-Replica: "http://${LISTEN}"}, outcomes: &outcomes [
    {when: response.is_error && response.text == "422", is: refused},
    {when: response.error != null && response.error.code == 429, is: retry, retry_after: response.error.data}]}
  child: {<<: *limits, mcp: {%s}, outcomes: *outcomes}
  shop: {<<: *limits, postgres: "${SHOP_DATABASE_URL}", quiet: 24h, concurrency: 16}
agents:
  helper: {tools: ["*"], limits: {pending: 1000000, per_minute: 1000000}}
caps:
  total: {tools: [capped], max: %d, per: 24h, then: refuse}
x-tool: &tool
  description: Open a ticket, in edition 0.
  params: {type: object, required: [title, gated], properties: {title: {type: string}, gated: {type: boolean}}}
  approval: [{when: params.gated, count: 1}, {count: 0}]
  result: {ticket: "{{ item.id }}"}
  budget: {attempts: 30, backoff: 100ms}
tools:
  bare: &bare
    <<: *tool
    target: helpdesk
    request: {path: /tickets, query: {title: "{{ params.title }}"}, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
  keyed: &keyed {<<: *bare, idempotency: {retention: 24h}}
  capped: *keyed
  lookup:
    <<: *bare
    lookup: {request: {path: /tickets, query: {ref: "{{ op.marker }}"}}, items: response.json, match: item.ref == op.marker, conclusive: true}
  http: &mcp
    <<: *tool
    target: remote
    call: {tool: open, arguments: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
    lookup: {call: {tool: find, arguments: {ref: "{{ op.marker }}"}}, items: response.json, match: item.ref == op.marker, conclusive: true}
  stdio: {<<: *mcp, target: child}
  sql:
    <<: *tool
    target: shop
    sql: {statement: INSERT INTO tickets (title) VALUES ($1) RETURNING id, args: ["{{ params.title }}"]}
    result: {ticket: "{{ item[0].id }}"}
`

const (
	cappedTool = "capped"
	// mixedClients each submit their next operation once the last is acknowledged.
	mixedClients = 64
	// A long run has one fault for this many operations, up to mostFaults, since each holds the clients up for seconds.
	operationsPerFault, mostFaults = 2000, 140
	// longRarity makes a long run's targets fail one write in 25, where a short one's fail one in 5.
	longRarity = 5
	// failoverOperations is the most that are submitted around the failover, at the end.
	failoverOperations = 3000
)

// mixedTools names each as often as it has twentieths of the operations.
var mixedTools = strings.Fields("keyed keyed keyed keyed keyed keyed lookup lookup lookup lookup lookup lookup bare capped http http stdio sql sql sql")

// TestChaosMixed puts every kind of target, calls without an ID and a cap through all the faults and through reloads, as fast
// as the machine allows. It ends with a stale standby. Its short form has only the faults that are soon over.
func TestChaosMixed(t *testing.T) {
	size, seed := intFromEnv(t, "COUNTERSIGN_CHAOS_OPERATIONS", 0), uint64(intFromEnv(t, "COUNTERSIGN_CHAOS_SEED", 1))
	isLong, rarity := size > 0, 1
	size = max(size, 200)
	if isLong {
		rarity = longRarity
	}
	r := &rig{System: harness.New(t, ""), t: t, seed: seed, injected: &chaostarget.Tally{}}
	remote, child := startFront(t, r.System, mcptest.Options{Revision: "2025-11-25"}), startFront(t, r.System, mcptest.Options{Stdio: true, Revision: "2025-06-18"})
	capacity := size / 50 // Well under half of those that ask.
	source := fmt.Sprintf(mixedConfig, remote.Setting(), child.Setting(), capacity)
	r.Configure(source)
	db := r.addSQLTarget(rarity)
	r.database, r.target = r.OwnDatabase(), chaostarget.New(r.Target, seed, r.injected)
	r.target.Rarity, r.inFlight = rarity, r.target.InFlight
	r.startReplicas()
	r.nodes[0].isSpared = true
	faults := []fault{reloading(source), allFaults[0]}
	if isLong {
		faults = slices.Concat(faults, allFaults[1:], []fault{db.crashing()})
	}
	random := rand.New(rand.NewPCG(seed, 0))
	intents := makeMixedIntents(random, size+min(size/2, failoverOperations), size)
	gather := func(intents []*intent) []*outcome {
		cases := r.gather(intents)
		r.addTickets(cases)
		db.addRows(t, cases)
		return cases
	}

	began := time.Now()
	memory := r.runFlatOut(intents[:size], makeSchedule(random, faults, min(size/operationsPerFault, mostFaults)))
	r.drain()
	harness.Eventually(t, "delayed writes to land", func() bool { return r.target.Busy.Load() == 0 })

	t.Logf("seed %d: %d operations on %d replicas in %s", seed, size, replicaCount, time.Since(began).Round(time.Second))
	r.requireAimed(faults)
	cases := gather(intents[:size])
	r.countViolations(cases)
	if isLong {
		r.describe(cases, "keyed", "lookup", "bare", "http", "stdio", "sql")
		r.requireFlat(memory)
	}
	r.judgeCap(cases, capacity)

	r.promoteStaleStandby(intents[size:])
	r.judgeAfterIncident(gather(intents), size)
	r.verifyLog()
}

// makeMixedIntents gives those from aroundFailover on an ID and no cap, without which a forgotten write is beyond the promises.
// Few are withheld, since each stays in the inbox.
func makeMixedIntents(random *rand.Rand, n, aroundFailover int) []*intent {
	intents := makeIntents(random, n, mixedTools...)
	for i, in := range intents {
		roll := random.IntN(1000)
		in.gated, in.withheld, in.withoutID = roll < 100, roll < 1, i < aroundFailover && random.IntN(5) == 0
		if i >= aroundFailover && in.tool == cappedTool {
			in.tool = "keyed"
		}
	}
	return intents
}

// reloading gives every replica a configuration that has not run before.
func reloading(source string) fault {
	edition := 0
	return fault{"reload", func(r *rig, _ *node) {
		edition++
		r.Configure(harness.Edit(source, "edition 0", fmt.Sprint("edition ", edition)))
		for _, n := range r.nodes {
			n.Signal(syscall.SIGHUP)
		}
	}}
}

// runFlatOut returns the first replica's resident memory after each round. No round is shorter than roundLength.
func (r *rig) runFlatOut(intents []*intent, schedule []fault) (megabytes []int) {
	next := make(chan *intent)
	defer close(next)
	for range mixedClients {
		r.clients.Go(func() {
			for in := range next {
				r.runClient(in)
			}
		})
	}
	for i, fault := range schedule {
		share, began := intents[i*len(intents)/len(schedule):(i+1)*len(intents)/len(schedule)], time.Now()
		feeding, fed := context.WithCancel(context.Background())
		go func() {
			defer fed()
			for n, in := range share {
				time.Sleep(time.Until(began.Add(roundLength * time.Duration(n) / time.Duration(len(share)))))
				next <- in
			}
		}()
		r.waitUntil(began.Add(roundLength / 4))
		for r.inject(fault); feeding.Err() == nil; {
			r.waitUntil(time.Now().Add(tick))
		}
		megabytes = append(megabytes, r.nodes[0].ResidentMB())
		if i%5 == 4 {
			r.t.Logf("%d operations so far; %d MB", (i+1)*len(intents)/len(schedule), megabytes[i])
		}
	}
	return megabytes
}

func (r *rig) requireFlat(megabytes []int) {
	var medians []int
	for i := range 4 {
		quarter := slices.Sorted(slices.Values(megabytes[i*len(megabytes)/4 : (i+1)*len(megabytes)/4]))
		medians = append(medians, quarter[len(quarter)/2])
	}
	r.t.Logf("median MB of the replica that was never killed, in each quarter: %v", medians)
	if medians[3] > medians[1]*3/2 {
		r.t.Error("its memory grew")
	}
}

func (r *rig) judgeCap(cases []*outcome, capacity int) {
	objects, refused := 0, 0
	for _, c := range cases {
		if c.tool == cappedTool {
			objects += len(c.tickets)
		}
		if c.overCap {
			refused++
		}
	}
	r.t.Logf("%6d objects under a cap of %d, which refused %d", objects, capacity, refused)
	if objects > capacity || refused == 0 {
		r.t.Error("the cap was passed, or never reached")
	}
}
