package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/chaostarget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/shop"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

// A quiet time of a day shows that no recovery waits for it. The application_name tells the relay who is sending.
const sqlConfig = `
targets:
  shop:
    postgres: ${SHOP_DATABASE_URL}&application_name=${LISTEN}
    timeout: 2s
    quiet: 24h
    retry_budget: {ratio: 1, per_minute: 100000}
agents:
  helper: {tools: [bound, unbound], limits: {pending: 1000000, per_minute: 1000000}}
tools:
  bound:` + sqlToolConfig + `
    # Each has an object of its own, since writes to one object would take turns.
    object: {sql: {statement: "SELECT name, $1::text AS title FROM queues", args: ["{{ params.title }}"]}, version: response.rows}
  unbound:` + sqlToolConfig

const sqlToolConfig = `
    description: Open a ticket.
    target: shop
    params: {type: object, required: [title, gated], properties: {title: {type: string}, gated: {type: boolean}}}
    approval: [{when: params.gated, count: 1}, {count: 0}]
    sql: {statement: INSERT INTO tickets (title) VALUES ($1) RETURNING id, args: ["{{ params.title }}"]}
    result: {ticket: "{{ item[0].id }}"}
    budget: {attempts: 30, backoff: 100ms}`

// Nothing keeps a title from being stored twice.
const sqlSchema = `
	CREATE TABLE queues AS SELECT 'it' AS name;
	CREATE TABLE tickets (id serial PRIMARY KEY, title text NOT NULL, at timestamptz NOT NULL DEFAULT clock_timestamp())`

// commitFaults each strike one write's COMMIT in commitOdds.
var commitFaults = []struct {
	name   string
	strike func(pgrelay.Statement) pgrelay.Fault
}{
	{"COMMIT lost", func(pgrelay.Statement) pgrelay.Fault { return pgrelay.CutBefore }},
	{"COMMIT's answer lost", func(pgrelay.Statement) pgrelay.Fault { return pgrelay.CutAfter }},
	{"COMMIT's answer never comes", func(pgrelay.Statement) pgrelay.Fault { return pgrelay.Silence }},
	{"COMMIT arrives after the client has gone", func(s pgrelay.Statement) pgrelay.Fault { return deliverLate(s, 500*time.Millisecond) }},
	{"COMMIT arrives after the timeout", func(s pgrelay.Statement) pgrelay.Fault { return deliverLate(s, 3*time.Second) }},
}

const (
	commitOdds, statementOdds = 25, 200
	statementCut              = "another statement cut, before or after"
	targetCrash               = "crash of the target"
)

func deliverLate(s pgrelay.Statement, delay time.Duration) pgrelay.Fault {
	s.HangUp()
	time.Sleep(delay)
	return pgrelay.None
}

// sqlTarget decides the faults of the database that is written to.
type sqlTarget struct {
	*shop.Shop
	injected *chaostarget.Tally
	inFlight chan string
	// rarity divides the rate of every fault.
	rarity int

	mu     sync.Mutex
	random *rand.Rand
}

func (r *rig) addSQLTarget(rarity int) *sqlTarget {
	db := &sqlTarget{
		Shop: shop.AddCrashable(r.t, r.System, sqlSchema), injected: r.injected, inFlight: make(chan string), rarity: rarity, random: rand.New(rand.NewPCG(r.seed, 1)),
	}
	db.On(db.decide)
	return db
}

func (s *sqlTarget) crashing() fault {
	return fault{targetCrash, func(*rig, *node) { s.Crash(); s.Restart() }}
}

func (s *sqlTarget) roll(odds int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(odds * s.rarity)
}

func (s *sqlTarget) decide(statement pgrelay.Statement) pgrelay.Fault {
	if statement.SQL != "COMMIT" || !statement.Follows("INSERT INTO tickets") {
		if roll := s.roll(statementOdds); roll < 2 {
			s.injected.Add(statementCut)
			return []pgrelay.Fault{pgrelay.CutBefore, pgrelay.CutAfter}[roll]
		}
		return pgrelay.None
	}
	select {
	case s.inFlight <- "http://" + statement.Application: // A fault is waiting for a write in flight.
		return pgrelay.Silence
	default:
	}
	if roll := s.roll(commitOdds); roll < len(commitFaults) {
		s.injected.Add(commitFaults[roll].name)
		return commitFaults[roll].strike(statement)
	}
	return pgrelay.None
}

// TestChaosSQL is TestChaos with a database as the target. Its short form has only the faults that are soon over.
func TestChaosSQL(t *testing.T) {
	size, seed := intFromEnv(t, "COUNTERSIGN_CHAOS_OPERATIONS", 0), uint64(intFromEnv(t, "COUNTERSIGN_CHAOS_SEED", 1))
	r := &rig{System: harness.New(t, sqlConfig), t: t, seed: seed, injected: &chaostarget.Tally{}}
	db := r.addSQLTarget(1)
	r.inFlight = db.inFlight
	faults := []fault{db.crashing(), allFaults[0]}
	if size > 0 {
		r.database, faults = r.OwnDatabase(), append(faults, allFaults[1:]...)
	}
	r.startReplicas()

	size = max(size, 150)
	random := rand.New(rand.NewPCG(seed, 0))
	intents, schedule := makeIntents(random, size, "bound", "unbound"), makeSchedule(random, faults, size/sqlRoundOperations)
	began := time.Now()
	for i, fault := range schedule {
		r.round(fault, intents[i*size/len(schedule):(i+1)*size/len(schedule)])
	}
	r.drain()

	t.Logf("seed %d: %d operations on %d replicas in %s", seed, size, replicaCount, time.Since(began).Round(time.Second))
	r.requireAimed(faults)
	for _, fault := range commitFaults {
		t.Logf("%6d %s", r.injected.Count(fault.name), fault.name)
	}
	t.Logf("%6d %s", r.injected.Count(statementCut), statementCut)
	r.judgeSQL(db, intents)
	r.verifyLog()
}

// sqlRoundOperations is lower than roundOperations, since a write in doubt holds one of the target's 16 slots for seconds.
const sqlRoundOperations = 150

func (r *rig) judgeSQL(db *sqlTarget, intents []*intent) {
	cases := r.gather(intents)
	db.addRows(r.t, cases)
	r.describe(cases, "bound", "unbound")
	r.countViolations(cases)
	called := len(r.withEvent("needs_operator"))
	r.t.Logf("%6d called an operator", called)
	if called > 0 {
		r.t.Error("an outcome did not resolve itself")
	}
}

// addRows adds what the database holds.
func (s *sqlTarget) addRows(t *testing.T, cases []*outcome) {
	var tickets []struct {
		ID    int
		Title string
		At    time.Time
	}
	if err := s.DB.Select(&tickets, `SELECT * FROM tickets ORDER BY at DESC`); err != nil {
		t.Fatal(err)
	}
	byID := map[string]*outcome{}
	for _, c := range cases {
		byID[c.id] = c
	}
	for _, ticket := range tickets {
		c := byID[ticket.Title]
		c.tickets, c.firstWrite = append(c.tickets, fmt.Sprint(ticket.ID)), ticket.At
	}
	t.Logf("%6d rows at the target", len(tickets))
}
