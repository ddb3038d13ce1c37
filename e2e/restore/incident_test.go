package restore_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestOldBackupExpiresOnlyWhatIsProvenAbsent(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.Edit(config, `contains("gated")}`, `contains("gated"), expires: 2m}`)).start()
	ids := []string{"lookup.gated", "keyed.gated", "bare.gated"}
	ops := harness.AtOnce(len(ids), func(i int) harness.Operation { return r.submit(ids[i]) })
	r.submit("lookup.gated-never")
	restore := r.dump()
	harness.AtOnce(len(ids), func(i int) harness.Operation {
		r.approver.Approve(ops[i])
		return r.want(ids[i], "succeeded", 1)
	})
	r.Advance(2 * time.Minute)

	restore()

	r.want("lookup.gated", "succeeded", 1)
	r.want("lookup.gated-never", "expired", 0)
	for _, id := range ids[1:] {
		if op := r.awaitOperator(id); op.Effect != "unknown" || op.Next.Action != "wait" {
			t.Errorf("the agent is told %+v", op)
		}
	}
	r.Target.Expect(3, 3)
}

func TestOperatorStatesThatNothingWasLostOrClosesTheIncident(t *testing.T) {
	t.Parallel()
	r := newRig(t, config)
	r.useOrdinaryRole()
	r.start()
	r.submit("bare.gated")
	restore := r.dump()
	restore()
	r.awaitOperator("bare.gated")
	r.approver.Get("/incident").Want(http.StatusForbidden)
	stale := r.operator.Get("/incident").WantText("loaded anew", "Revoke again any agent key").Form("nothing-lost")
	stale.Submit().Want(http.StatusUnprocessableEntity)
	stale.Set("evidence", "All replicas were stopped.").Submit().Follow().WantText("The incident is closed")

	if op := r.want("bare.gated", "pending", 0); op.Effect != "none" {
		t.Errorf("it is still in doubt: %+v", op)
	}
	restore()
	stale.Submit().Want(http.StatusConflict).WantText("moved again", "All replicas were stopped.")
	r.want(r.submit("bare.during").OperationID, "pending", 0)
	closing := r.operator.Get("/incident").WantText("Settle the writes whose outcome is unknown.").Form("close")
	asked := closing.Submit().Want(http.StatusUnprocessableEntity).WantText("still unknown", "Close it although")
	closing.Set("leave_unknown", "0").Submit().Want(http.StatusUnprocessableEntity)
	closing.Set("leave_unknown", asked.Find("[name=leave_unknown]").AttrOr("value", "")).Submit().Want(http.StatusSeeOther)
	r.want(r.submit("bare.after").OperationID, "succeeded", 1)
	if op := r.agent.Get("bare.gated"); op.Effect != "unknown" || strings.Contains(r.operator.Get("/").Text(), "was restored") {
		t.Errorf("after the close, the banner shows or it is %+v", op)
	}
}

// useOrdinaryRole gives the database to a role that is no superuser.
func (r *rig) useOrdinaryRole() {
	address, _ := url.Parse(r.Env["DATABASE_URL"])
	role := "owner_" + strings.ToLower(rand.Text())
	r.Tamper(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'secret'; ALTER DATABASE %s OWNER TO %[1]s`, role, address.Path[1:]))
	address.User = url.UserPassword(role, "secret")
	r.Env["DATABASE_URL"] = address.String()
}

func TestRestartCrashAndSynchronousFailoverAreNoIncident(t *testing.T) {
	t.Parallel()
	r := newRig(t, config+"database_failover: synchronous\n")
	server := r.OwnDatabase()
	r.start().submit("bare.gated")
	r.Restart()
	server.Crash()
	server.Start()
	r.want(r.submit("bare.crashed").OperationID, "succeeded", 1)
	r.DB().SetMaxIdleConns(0)
	r.Tamper(`VACUUM FULL`)

	server.Backup().Promote()

	r.want(r.submit("bare.promoted").OperationID, "succeeded", 1)
	if op := r.want("bare.gated", "pending", 0); op.Effect != "none" || r.hasIncident() {
		t.Errorf("there is an incident, or it is %+v", op)
	}
	r.operator.Get("/audit").WantText("By the configuration, that loses nothing.")
}

func TestBackupFromBeforeTheSecretSendsNoReplayWithoutAPerson(t *testing.T) {
	t.Parallel()
	r := newRig(t, config)
	r.Command("serve", "--restored").AwaitReady(r.URL)
	r.agent = r.Agent("helper")
	for _, id := range []string{"lookup.whole", "keyed.whole", "receipt.whole"} {
		r.want(r.submit(id).OperationID, "pending", 0)
	}
	r.SignIn(harness.Operator).Get("/incident").WantText("Lookups may not recognize")
	r.Target.ExpectUntouched()
}

func TestReplayIsNeitherProvenAbsentByItsNewUUIDNorGivenAnotherPersonsResult(t *testing.T) {
	t.Parallel()
	r := newRig(t, config).start()
	restore := r.dump()
	r.want(r.submit("by_uuid.whole").OperationID, "succeeded", 1)
	r.want(r.submit("lookup.shared").OperationID, "succeeded", 1)
	restore()

	r.submit("by_uuid.whole")
	r.approver.Open(r.want("by_uuid.whole", "pending", 1)).WantText("This may have been done already.")
	r.agent = r.agent.For(r.UserToken(harness.Requester))
	r.submit("lookup.shared")
	r.approver.Approve(r.agent.Await("lookup.shared", "pending"))
	r.want("lookup.shared", "succeeded", 2)
}

func TestRestoredIsStillRightAfterAStartWithoutIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, config)
	server := r.OwnDatabase()
	r.start()
	backup := server.Backup()
	r.want(r.submit("lookup.whole").OperationID, "succeeded", 1)
	r.Replica.Stop()
	time.Sleep(time.Second) // So that a later start's heartbeat would hide the ticket from the lookup.
	backup.CopyBack()
	r.Replica.Restart()
	r.Replica.Restart()
	r.Replica.Stop()

	r.Command("serve", "--restored").AwaitReady(r.URL)

	r.want(r.submit("lookup.whole").OperationID, "succeeded", 1)
}

func TestStandbyReportsNothingUntilItIsPromotedAndASecondMoveKeepsTheCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t, config)
	server := r.OwnDatabase()
	r.start()
	op, backup := r.submit("keyed.gated"), server.Backup()
	r.approver.Approve(op)
	r.want("keyed.gated", "succeeded", 1)

	promote := backup.StandIn()
	harness.Eventually(t, "the standby's refusal", func() bool {
		return strings.Contains(r.agent.Fetch("keyed.gated").Want(http.StatusServiceUnavailable).Body, "read-only")
	})
	promote()
	r.release(r.submit("lookup.new").OperationID, 0)
	asked := time.Now()
	r.agent.Fetch("keyed.gated?wait=300ms").Want(http.StatusOK)
	if time.Since(asked) < 300*time.Millisecond {
		t.Error("a wait ended at once, since the operation had once ended")
	}
	noticed := r.CountEvents("incident_opened")
	r.Tamper(`UPDATE lineage SET timeline = 'another'`)
	harness.Eventually(t, "the second move", func() bool { return r.CountEvents("incident_opened") > noticed })

	r.operator.Get("/incident").WantText("1 write was unfinished", "asked for 1 more since")
}
