package deploy_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

func TestStorageKeepsMembersThatANewerVersionAdded(t *testing.T) {
	t.Parallel()
	r := startStorage(t)
	r.Configure(harness.Edit(storageConfig, "retain: 1h", "retain: 1h, approval: [{count: 1}]"))
	r.Restart()
	op := r.create("first", "secret")
	const value = `{"count": 12345678901234567890, "list": [null, "政策"]}`
	var paths []string
	add := func(more ...string) {
		for _, path := range more {
			r.setMember(op, path, value)
		}
		paths = append(paths, more...)
	}
	wantKept := func(step string) {
		t.Helper()
		for _, path := range paths {
			if r.Count(`SELECT count(*) FROM operations WHERE id = $1 AND record::jsonb #> $2 = $3`, op.ID, "{"+path+"}", value) != 1 {
				t.Fatalf("%s lost %s: %s", step, path, snapshotRows(t, r.System, op))
			}
		}
	}

	add("newer", "ballot,newer", "budget,newer")
	op = r.agent.Amend("first", op.Digest, titled.Params("second")).Want(http.StatusOK).Operation()
	wantKept("an amendment")

	gate := r.Target.Gate()
	r.Target.OnWrite(gate.Then(harness.Status(http.StatusTooManyRequests)))
	r.SignIn(harness.Approver).Approve(op)
	gate.Await(1)
	wantKept("an approval")

	add("attempts,0,newer")
	r.update(`version = version + 1, format_version = version + 1`, op) // The sender's copy is now out of date.
	gate.Release()
	r.agent.Await("first", "succeeded")
	wantKept("a retry")
	if r.Count(`SELECT count(*) FROM operations WHERE record -> 'attempts' -> 1 -> 'newer' IS NULL AND attempts = 2`) != 1 {
		t.Errorf("want a second attempt without the first one's member: %s", snapshotRows(t, r.System, op))
	}

	r.outliveRetention(op)
	r.Restart()
	r.awaitErased("first")
	wantKept("erasing")
	r.Target.Expect(2, 1)
	r.Command("audit", "verify").Succeeds()
}

// newerRows are the ways in which a newer version's row says that this one must leave it alone.
var newerRows = map[string]func(*storageRig, harness.Operation){
	"format":         func(r *storageRig, op harness.Operation) { r.update(`format = format + 1`, op) },
	"request member": (*storageRig).addRequestMember,
	"state": func(r *storageRig, op harness.Operation) {
		r.DB().MustExec(`ALTER TABLE operations DROP CONSTRAINT IF EXISTS state_is_known, DROP CONSTRAINT IF EXISTS only_work_is_due`)
		r.update(`state = 'scheduled'`, op)
	},
}

func TestStorageLeavesANewerVersionsRowsAlone(t *testing.T) {
	t.Parallel()
	for name, makeNewer := range newerRows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startStorage(t)
			resume := r.System.PauseTarget()
			queued, pending, overdue := r.create("newer-queued", "note"), r.create("newer-pending", "open"), r.create("newer-overdue", "open")
			r.create("sent", "note")
			expiring, revised := r.create("expiring", "open"), r.create("revised", "open")
			approval := r.SignIn(harness.Approver).Open(pending).Form("approve")

			r.Replica.Stop()
			newer := []harness.Operation{queued, pending, overdue}
			for _, op := range newer {
				makeNewer(r, op)
			}
			r.expire(overdue, expiring)
			before := snapshotRows(t, r.System, newer...)
			r.Reconfigure(harness.Edit(storageConfig, "path: /tickets,", "path: /tickets, query: {v: two},"))
			resume()

			r.agent.Await("sent", "succeeded")
			r.agent.Await("expiring", "expired")
			r.agent.AwaitRevision(revised.OperationID, 2)
			r.wantSetAside(queued, overdue)
			approval.Submit().Want(http.StatusServiceUnavailable)
			r.agent.Cancel("newer-queued").WantProblem(http.StatusServiceUnavailable, "unavailable")
			r.agent.Amend("newer-pending", pending.Digest, titled.Params("amended")).WantProblem(http.StatusServiceUnavailable, "unavailable")

			r.wantListed(newer...)
			r.operator.Open(queued)
			if replay := r.agent.Submit("newer-queued", "note", titled.Params("newer-queued")); !replay.Replayed() || replay.Operation().Final || replay.Operation().Next.Action != "wait" {
				t.Errorf("a replay gave %s", replay)
			}
			r.Replica.Stop()
			wantRowsUnchanged(t, r.System, before, newer...)
			titled.WantSent(t, r.System, "sent")
		})
	}
}

// A batch leaves out large content, so what is wrong with it shows only at a later step.
func TestStorageSendsNoLargeRequestThatItDoesNotUnderstand(t *testing.T) {
	t.Parallel()
	r := startStorage(t)
	r.Target.OnWrite(harness.Hang)
	inFlight := r.create("large-in-flight", "note")
	r.Target.Await(1, harness.IsWrite)
	resume := r.System.PauseTarget()
	queued, expiring := r.create("large-queued", "note"), r.create("expiring", "open")
	r.create("sent", "note")

	r.Replica.Kill()
	r.addRequestMember(inFlight)
	r.addRequestMember(queued)
	r.setMember(inFlight, "lease_until", `"2020-01-01T00:00:00Z"`)
	r.update(`alarm_at = created_at`, inFlight)
	r.expire(expiring)
	before := snapshotRows(t, r.System, inFlight)
	r.Restart()
	resume()

	r.agent.Await("sent", "succeeded")
	r.agent.Await("expiring", "expired")
	r.wantSetAside(inFlight, queued)
	wantRowsUnchanged(t, r.System, before, inFlight)
	r.Target.Expect(2, 1)
}

func TestStorageRetentionOutlivesItsTool(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"renamed": harness.Edit(storageConfig, "secret", "private"),
		"removed": harness.Edit(harness.Edit(storageConfig, ", secret]", "]"), "  secret: {<<: *tool, retain: 1h}\n", ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startStorage(t)
			old, unlimited := r.agent.Create("old", "secret", titled.Params("Private title")), r.create("unlimited", "note")
			r.create("recent", "secret")
			for _, id := range []string{"old", "unlimited", "recent"} {
				r.agent.Await(id, "succeeded")
			}
			r.Reconfigure(config)
			r.outliveRetention(unlimited, old)
			r.Restart()

			r.awaitErased("old")
			if r.Stores("Private title") || r.agent.Get("recent").Params == nil || r.agent.Get("unlimited").Params == nil {
				t.Error("the database holds erased content, or has lost content that was not due")
			}
			r.Target.Expect(3, 3)
			r.Command("audit", "verify").Succeeds()
		})
	}
}
