package sqltargets_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/shop"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

// A quiet time of a day shows that nothing here waits for it.
const ledgerConfig = `
targets:
  shop: {postgres: "${SHOP_DATABASE_URL}", timeout: 3s, quiet: 24h, retry_budget: {per_minute: 100000}}
agents:
  helper: {tools: [book]}
tools:
  book:
    description: Book an entry to an account.
    target: shop
    params: {type: object, required: [title], properties: {title: {type: string}}}
    approval: [{count: 0}]
    object: {sql: {statement: SELECT * FROM accounts}, version: response.rows}
    sql: {statement: INSERT INTO entries (title) VALUES ($1) RETURNING id, args: ["{{ params.title }}"]}
    result: {entry: "{{ item[0].id }}"}
    budget: {attempts: 30, backoff: 20ms}`

const ledgerSchema = `
	CREATE TABLE accounts AS SELECT 1 AS id, 'open' AS status;
	CREATE TABLE entries (id serial PRIMARY KEY, title text NOT NULL)`

// commitStep is the number of a write's COMMIT among its statements.
const commitStep = 11

type ledger struct {
	*harness.System
	t     *testing.T
	shop  *shop.Shop
	agent *harness.Agent
}

// startLedger books a first entry, so that the receipts exist.
func startLedger(t *testing.T, add func(testing.TB, *harness.System, string) *shop.Shop) *ledger {
	l := &ledger{System: harness.New(t, ledgerConfig), t: t}
	l.shop = add(t, l.System, ledgerSchema)
	l.Serve()
	l.agent = l.Agent("helper")
	l.wantBookedOnce(l.book("first"))
	return l
}

func (l *ledger) book(title string) harness.Operation {
	return l.agent.Create(title, "book", harness.Params{"title": title})
}

// wantBookedOnce requires one row, whose ID the agent was given, and these events. No person may have been asked.
func (l *ledger) wantBookedOnce(op harness.Operation, events ...string) {
	l.t.Helper()
	op = l.agent.Await(op.OperationID, "succeeded")
	l.shop.Want(op.ResultField("entry"), `SELECT coalesce(string_agg(id::text, ' '), 'none') FROM entries WHERE title = $1`, op.OperationID)
	got := l.Events(op)
	if slices.Contains(got, "needs_operator") || slices.ContainsFunc(events, func(kind string) bool { return !slices.Contains(got, kind) }) {
		l.t.Errorf("%s has the events %v, want %v among them", op.OperationID, got, events)
	}
}

// atStatement strikes once, at the nth statement from a write's BEGIN on. Those of its second connection count too.
func (l *ledger) atStatement(n int, strike func(pgrelay.Statement) pgrelay.Fault) (struck *atomic.Pointer[string]) {
	struck, seen := new(atomic.Pointer[string]), new(atomic.Int32)
	l.shop.On(func(s pgrelay.Statement) pgrelay.Fault {
		if seen.Load() == 0 && !strings.Contains(s.SQL, "SERIALIZABLE") || int(seen.Add(1)) != n {
			return pgrelay.None
		}
		struck.Store(&s.SQL)
		return strike(s)
	})
	return struck
}

// holdAt stops the first statement that starts with prefix on the wire, until release is called.
func (l *ledger) holdAt(prefix string, then pgrelay.Fault) (arrived func(), release func()) {
	isHeld, released := new(atomic.Bool), make(chan struct{})
	l.shop.On(func(s pgrelay.Statement) pgrelay.Fault {
		if !strings.HasPrefix(s.SQL, prefix) || isHeld.Swap(true) {
			return pgrelay.None
		}
		<-released
		return then
	})
	return func() { harness.Eventually(l.t, prefix, isHeld.Load) }, func() { close(released) }
}

func TestACutAtEveryPointOfTheTransactionLeavesOneRow(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.Add)
	for name, fault := range map[string]pgrelay.Fault{"before": pgrelay.CutBefore, "after": pgrelay.CutAfter} {
		for n, last := 1, ""; last != "COMMIT"; n++ {
			struck := l.atStatement(n, func(pgrelay.Statement) pgrelay.Fault { return fault })
			op := l.book(fmt.Sprint(name, "-", n))
			l.wantBookedOnce(op)
			if struck.Load() == nil {
				t.Fatalf("the transaction has no statement %d, and the last was %s", n, last)
			}
			last = *struck.Load()
			events := l.Events(op)
			if wasUnknown := slices.Contains(events, "attempt_unknown"); wasUnknown != (last == "COMMIT") {
				t.Errorf("a cut %s %.40s gave the events %v", name, last, events)
			}
		}
	}
	l.wantBookedOnce(l.agent.Get(fmt.Sprint("before-", commitStep)), "lookup_miss", "absence_proven")
	l.wantBookedOnce(l.agent.Get(fmt.Sprint("after-", commitStep)), "lookup_hit")
}

func TestACommitThatArrivesAfterWeGaveUpIsWaitedFor(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.Add)
	released := make(chan struct{})
	l.atStatement(commitStep, func(s pgrelay.Statement) pgrelay.Fault {
		s.HangUp()
		<-released
		return pgrelay.None
	})
	op := l.book("late")
	harness.Eventually(t, "the lookup to wait for the transaction", func() bool {
		return l.agent.Get("late").Final ||
			l.shop.Text(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) != "0"
	})
	close(released)
	l.wantBookedOnce(op, "attempt_unknown")
}

func TestACancelEndsAWriteWhoseCommitWasLost(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.Add)
	arrived, release := l.holdAt("COMMIT", pgrelay.CutBefore)
	l.book("unwanted")
	arrived()
	l.agent.Cancel("unwanted")
	release()
	l.agent.Await("unwanted", "cancelled")
	l.shop.Want("0", `SELECT count(*) FROM entries WHERE title = 'unwanted'`)
}

func TestAWriteOutlivesItsReplica(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault pgrelay.Fault
		event string
	}{"committed": {pgrelay.None, "lookup_hit"}, "not committed": {pgrelay.CutBefore, "absence_proven"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := startLedger(t, shop.Add)
			arrived, release := l.holdAt("COMMIT", c.fault)
			op := l.book("orphan")
			arrived()
			l.Replica.Kill()
			release()
			l.Restart()
			l.Advance(8 * time.Second) // The lease.
			l.wantBookedOnce(op, "lease_lapsed", c.event)
		})
	}
}

func TestACrashOfTheTargetLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.AddCrashable)
	for i, point := range []string{"INSERT INTO entries", "COMMIT"} {
		arrived, release := l.holdAt(point, pgrelay.None)
		op := l.book(fmt.Sprint("crash-", i))
		arrived()
		l.shop.Crash()
		release()
		l.agent.Await(op.OperationID, "queued", "unknown")
		l.shop.Restart()
		l.wantBookedOnce(op)
	}

	arrived, release := l.holdAt("COMMIT", pgrelay.CutAfter)
	op := l.book("answer-lost")
	arrived()
	l.shop.On(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.CutBefore }) // No lookup gets through before the crash.
	release()
	l.agent.Await(op.OperationID, "unknown")
	l.shop.Crash()
	l.shop.Restart()
	l.shop.On(func(pgrelay.Statement) pgrelay.Fault { return pgrelay.None })
	l.wantBookedOnce(op, "lookup_hit")
	l.shop.Want("4", `SELECT count(*) FROM entries`)
}

func TestAWriteWaitsWhileTheTargetIsAStandby(t *testing.T) {
	t.Parallel()
	l := startLedger(t, shop.AddCrashable)
	arrived, release := l.holdAt("INSERT INTO entries", pgrelay.CutBefore)
	op := l.book("during")
	arrived()
	promote := l.shop.BecomeStandby()
	release()
	harness.Eventually(t, "the standby to count as an outage", func() bool {
		return l.Count(`SELECT count(*) FROM targets WHERE outage_reason LIKE '%it is a standby%'`) == 1
	})
	promote()
	l.wantBookedOnce(op)
}
