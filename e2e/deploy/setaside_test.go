package deploy_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// rowFaults each spoil one operation's row, and return how to repair it.
var rowFaults = map[string]func(*storageRig, harness.Operation) (repair func()){
	"undecodable record": func(r *storageRig, op harness.Operation) func() {
		return r.EditRecord(op.ID, func(record *harness.Record) { record.JSON = `{"stale":"neither true nor false",` + record.JSON[1:] })
	},
	"trigger": func(r *storageRig, op harness.Operation) func() {
		r.DB().MustExec(`
			CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'this row is refused'; END $$;
			CREATE TRIGGER refuse BEFORE UPDATE OR DELETE ON open_operations FOR EACH ROW WHEN (OLD.id = '` + op.ID + `') EXECUTE FUNCTION refuse();
			CREATE TRIGGER refuse BEFORE DELETE ON history FOR EACH ROW WHEN (OLD.id = '` + op.ID + `') EXECUTE FUNCTION refuse()`)
		return func() { r.DB().MustExec(`DROP FUNCTION refuse CASCADE`) }
	},
}

// backgroundStep is background work on a batch of operations.
type backgroundStep struct {
	tool, from string
	// makeDue runs while no replica does, so that the next one finds the operations together.
	makeDue func(*storageRig)
	isDone  func(harness.Operation) bool
	// sent is how many of the three have reached the target while one is set aside, and after it is repaired.
	sent, sentOnceMended int
}

var backgroundSteps = map[string]backgroundStep{
	"claim": {
		tool: "note", from: "queued", sent: 2, sentOnceMended: 3,
		makeDue: func(r *storageRig) { r.DB().MustExec(`UPDATE pauses SET ended_at = now()`) },
		isDone:  func(op harness.Operation) bool { return op.State == "succeeded" },
	},
	"alarm": {
		tool: "open", from: "pending", makeDue: func(r *storageRig) { r.Advance(25 * time.Hour) },
		isDone: func(op harness.Operation) bool { return op.State == "expired" },
	},
	"erasing": {
		tool: "secret", from: "succeeded", sent: 3, sentOnceMended: 3, makeDue: func(r *storageRig) { r.Advance(2 * time.Hour) },
		isDone: func(op harness.Operation) bool { return op.Params == nil },
	},
}

func TestSetAsideOneBadRowWhileTheRestGoOn(t *testing.T) {
	t.Parallel()
	for stepName, step := range backgroundSteps {
		for faultName, spoil := range rowFaults {
			t.Run(stepName+"/"+faultName, func(t *testing.T) {
				t.Parallel()
				r := startStorage(t)
				if step.from == "queued" {
					r.System.PauseTarget()
				}
				var ops []harness.Operation
				for _, id := range []string{"before", "bad", "after"} {
					r.create(id, step.tool)
					ops = append(ops, r.agent.Await(id, step.from))
				}
				r.Replica.Stop()
				step.makeDue(r)
				bad := ops[1]
				repair := spoil(r, bad)
				before := snapshotRows(t, r.System, bad)
				r.Restart()
				r.operator = r.SignIn(harness.Operator) // The first sign-in may have run out.

				r.agent.AwaitThat("before", step.isDone)
				r.agent.AwaitThat("after", step.isDone)
				r.wantSetAside(bad)
				r.wantListed(ops...)
				wantRowsUnchanged(t, r.System, before, bad)
				r.Target.Expect(step.sent, step.sent)
				harness.Get(t, r.URL+"/readyz").Want(http.StatusOK)

				repair()
				r.DB().MustExec(`UPDATE set_aside SET retry_at = now()`) // Its minute has passed.
				r.agent.AwaitThat("bad", step.isDone)
				r.wantSetAside()
				r.Target.Expect(step.sentOnceMended, step.sentOnceMended)
				r.Command("audit", "verify").Succeeds()
			})
		}
	}
}

func TestSetAsideLargeContentThatCannotBeDecoded(t *testing.T) {
	t.Parallel()
	r := startStorage(t)
	resume := r.System.PauseTarget()
	bad := r.create("large-bad", "note")
	r.create("large-good", "note")
	r.DB().MustExec(`UPDATE open_operations SET content = content || 'trailing'::bytea WHERE id = $1`, bad.ID)
	resume()

	r.agent.Await("large-good", "succeeded")
	r.wantSetAside(bad)
	titled.WantSent(t, r.System, "large-good")
}

func TestSetAsideRowDoesNotKeepTheRestOfItsRunFromBeingCancelled(t *testing.T) {
	t.Parallel()
	for name, spoil := range rowFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startStorage(t)
			var ops []harness.Operation
			for _, id := range []string{"before", "bad", "after"} {
				ops = append(ops, r.agent.Post(harness.Intent{ID: id, Tool: "open", Params: titled.Params(id), Run: "run"}).Want(http.StatusCreated).Operation())
			}
			repair := spoil(r, ops[1])
			r.agent.Do(http.MethodPost, "/v1/runs/run/cancel", nil).Want(http.StatusInternalServerError)
			wantRevision(t, r.agent.Get("before"), "cancelled", 1, 0)
			wantRevision(t, r.agent.Get("after"), "cancelled", 1, 0)

			repair()
			r.agent.Do(http.MethodPost, "/v1/runs/run/cancel", nil).Want(http.StatusOK)
			wantRevision(t, r.agent.Get("bad"), "cancelled", 1, 0)
			r.Target.ExpectUntouched()
		})
	}
}
