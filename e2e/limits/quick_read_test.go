package limits_test

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/mcpwire"
)

// A read with no ID and no run is sent before it is stored.

func readTicket(sys *budget.System) harness.Intent {
	return harness.Intent{Tool: "read", Params: harness.Params{"id": sys.Target.Seed(harness.Params{"title": "Printer"})}}
}

func wantNoSlotHeld(sys *budget.System) {
	sys.T.Helper()
	harness.Eventually(sys.T, "every slot to be free", func() bool {
		return sys.Count(`SELECT count(*) FROM leases WHERE lease_until IS NOT NULL`) == 0
	})
}

func TestQuickReadIsStoredInOneCommitWithTheSameEvents(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	read := readTicket(sys)
	sys.Helper.Create("named", "read", read.Params)
	events := sys.Events(sys.WantEnd("named", "succeeded", "", 1))

	reads := 1
	harness.Eventually(t, "a read that is quick enough", func() bool {
		reads++
		op := sys.Helper.Post(read).Want(http.StatusCreated).Operation()
		op = sys.WantEnd(op.OperationID, "succeeded", "", 1)
		if got := sys.Events(op); !slices.Equal(got, events) || op.ResultField("title") != "Printer" {
			t.Errorf("the read is %+v, with the events %v", op, got)
		}
		return sys.Count(`SELECT version FROM history WHERE id = $1`, op.ID) == 1
	})
	if got := len(sys.Target.Reads()); got != reads {
		t.Errorf("%d reads made %d requests", reads, got)
	}
	wantNoSlotHeld(sys)
	sys.Command("audit", "verify").Succeeds()
}

func TestSlowReadIsStoredBeforeItsAgentHearsOfIt(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: budget.LongTimeout}.Start(t)
	agents, gate := sys.TwoReplicas(), sys.Target.Gate()
	sys.Target.OnRead(gate.Then(harness.Answer))
	op := agents[0].Post(readTicket(sys)).Want(http.StatusCreated).Operation()
	if state := agents[1].Get(op.OperationID).State; state != "executing" {
		t.Errorf("another replica says that it is %s", state)
	}
	if held := sys.Count(`SELECT count(*) FROM leases WHERE lease_until IS NOT NULL`); held != 1 {
		t.Errorf("it holds %d slots", held)
	}
	gate.Release()
	if sys.WantEnd(op.OperationID, "succeeded", "", 1).ResultField("title") != "Printer" || len(sys.Target.Reads()) != 1 {
		t.Errorf("the target got %v", sys.Target.Reads())
	}
	wantNoSlotHeld(sys)
	sys.Command("audit", "verify").Succeeds()
}

func TestQuickReadThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	sys.Target.OnRead(harness.Status(http.StatusInternalServerError))
	op := sys.Helper.Post(readTicket(sys)).Want(http.StatusCreated).Operation()
	if sys.WantEnd(op.OperationID, "succeeded", "", 2).ResultField("title") != "Printer" || len(sys.Target.Reads()) != 2 {
		t.Errorf("the target got %v", sys.Target.Reads())
	}
	wantNoSlotHeld(sys)
}

func TestQuickReadsKeepToConcurrencyAcrossReplicas(t *testing.T) {
	t.Parallel()
	const reads, limit = 60, 2
	sys := budget.Setup{Target: "concurrency: 2"}.Start(t)
	agents, read := sys.TwoReplicas(), readTicket(sys)
	var inFlight atomic.Int32
	sys.Target.Always(harness.IsRead, func(x *harness.Exchange) {
		if n := inFlight.Add(1); n > limit {
			t.Errorf("%d requests are in flight", n)
		}
		time.Sleep(10 * time.Millisecond) // So that requests overlap.
		inFlight.Add(-1)
		harness.Answer(x)
	})
	for round := range 10 {
		for _, reply := range harness.AtOnce(reads/10, func(i int) *harness.Reply { return agents[(round+i)%2].Post(read) }) {
			sys.WantEnd(reply.Want(http.StatusCreated).Operation().OperationID, "succeeded", "", 1)
		}
	}
	if got := len(sys.Target.Reads()); got != reads {
		t.Errorf("%d reads made %d requests", reads, got)
	}
	wantNoSlotHeld(sys)
}

func TestPauseHoldsQuickReads(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"helpdesk", "helper"} {
		sys := budget.Setup{}.Start(t)
		operator := sys.SignIn(harness.Operator)
		sys.Press(operator, name+"/pause")
		op := sys.Helper.Post(readTicket(sys)).Want(http.StatusCreated).Operation()
		if op.State != "queued" || len(sys.Target.Reads()) > 0 {
			t.Errorf("with %s paused, the read is %+v", name, op)
		}
		sys.Press(operator, name+"/resume")
		sys.WantEnd(op.OperationID, "succeeded", "", 1)
	}
}

func TestQuickReadThatCannotBeStoredGivesNoResultAndFreesItsSlot(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: budget.LongTimeout + ", concurrency: 1"}.Start(t)
	read := readTicket(sys)
	sys.DB().MustExec(`ALTER TABLE operation_events ADD CONSTRAINT refuses_all CHECK (false) NOT VALID`)
	sys.Helper.Post(read).WantProblem(http.StatusInternalServerError, "internal")
	wantNoSlotHeld(sys)

	sys.DB().MustExec(`ALTER TABLE operation_events DROP CONSTRAINT refuses_all`)
	sys.WantEnd(sys.Helper.Post(read).Want(http.StatusCreated).Operation().OperationID, "succeeded", "", 1)
}

func TestSlotOfADeadReplicasReadIsFreeWhenItsLeaseEnds(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: "concurrency: 1"}.Start(t)
	sys.DB().MustExec(`INSERT INTO read_slots
		VALUES (gen_random_uuid(), NULL, statement_timestamp(), statement_timestamp() + interval '1 minute', 'helpdesk', 'helper', 'gone')`)
	read := readTicket(sys)
	op := sys.Helper.Post(read).Want(http.StatusCreated).Operation()
	sys.FileNote("later")
	if len(sys.Target.Reads()) > 0 {
		t.Error("a read was sent while the only slot was held")
	}
	sys.Advance(time.Minute)
	sys.WantEnd(op.OperationID, "succeeded", "", 1)
	sys.WantEnd(sys.Helper.Post(read).Want(http.StatusCreated).Operation().OperationID, "succeeded", "", 1)
	wantNoSlotHeld(sys)
}

func TestQuickReadThatIsPostedTwiceAtOnceIsSentOnce(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	agents, read := sys.TwoReplicas(), readTicket(sys)
	for round, delay := range []time.Duration{10 * time.Millisecond, 200 * time.Millisecond} {
		mend := sys.Target.Always(harness.IsRead, func(x *harness.Exchange) {
			time.Sleep(delay) // So that both are in flight, with the quick and the slow way of being stored.
			harness.Answer(x)
		})
		replies := harness.AtOnce(2, func(i int) *harness.Reply {
			return agents[i].With(mcpwire.CallHeader, delay.String()).Post(read)
		})
		first, second := replies[0].Operation(), replies[1].Operation()
		if first.ID == "" || first.ID != second.ID || sys.CountOperations() != round+1 {
			t.Errorf("after %s, the answers are %s and %s", delay, replies[0], replies[1])
		}
		sys.WantEnd(first.OperationID, "succeeded", "", 1)
		if reads := len(sys.Target.Reads()); reads != round+1 {
			t.Errorf("after %s, the target has got %d requests", delay, reads)
		}
		wantNoSlotHeld(sys)
		mend()
	}
}

// A slow read is stored with no check of the gate, and a write must not share that statement.
func TestWriteThatIsStoredBesideASlowReadKeepsToAPause(t *testing.T) {
	t.Parallel()
	const untilQueuedForCommit = 250 * time.Millisecond
	sys := budget.Setup{Target: budget.LongTimeout}.Start(t)
	operator, read, gate := sys.SignIn(harness.Operator), readTicket(sys), sys.Target.Gate()
	sys.Target.Always(harness.IsRead, gate.Then(harness.Answer))
	holdingUpCommits := sys.DB().MustBegin()
	holdingUpCommits.MustExec(`LOCK TABLE operation_events IN SHARE MODE`)
	var calls sync.WaitGroup
	for n := range 2 { // The first one's commit runs, and the second's waits for the next batch.
		calls.Go(func() { sys.Helper.Post(read) })
		gate.Await(n + 1)
		time.Sleep(untilQueuedForCommit)
	}
	sys.Press(operator, "helpdesk/pause")
	calls.Go(func() { sys.Helper.Post(budget.Intent("write", "")) })
	time.Sleep(untilQueuedForCommit)
	if err := holdingUpCommits.Rollback(); err != nil {
		t.Fatal(err)
	}
	calls.Wait()
	gate.Release()

	if op := sys.Helper.Get("write"); op.State != "queued" {
		t.Errorf("the write is %s", op.State)
	}
	sys.Target.Expect(0, 1)
}
