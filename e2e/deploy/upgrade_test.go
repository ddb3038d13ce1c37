package deploy_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
	"github.com/countersign/countersign/migrations"
)

// upgradeConfig is the same for both versions. Its timeout lets a request stay in flight through an upgrade.
var upgradeConfig = harness.Edit(titled.Config, "noisy: {tools: [open]}", "held: {tools: [note]}") + `
targets:
  helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}"}, timeout: 2m}
`

// startReleased serves the released binary. What starts after it is this version, with a token of
// its own, so that the target can tell who sent a request.
func startReleased(t *testing.T, config string) (sys *harness.System, helper, held *harness.Agent) {
	t.Helper()
	harness.Binary(t) // Built later, it would outlast the requests in flight.
	sys = harness.New(t, config)
	sys.Released = true
	sys.Serve()
	helper, held = sys.Agent("helper"), sys.Agent("held")
	sys.Released, sys.Env["TARGET_TOKEN"] = false, "token-of-this-version"
	return sys, helper, held
}

func isReleasedWrite(r harness.Request) bool {
	return harness.IsWrite(r) && r.Header.Get("Authorization") == "Bearer "+harness.TargetToken
}

func awaitCurrentFormat(t *testing.T, sys *harness.System, op harness.Operation) {
	t.Helper()
	harness.Eventually(t, op.OperationID+" to be stored in this version's format", func() bool {
		return sys.Count(`SELECT format FROM operations WHERE id = $1`, op.ID) == migrations.Format
	})
}

func TestUpgradeTakesOverFromARunningRelease(t *testing.T) {
	t.Parallel()
	// The upgrade or the stop can interrupt a lookup, which then waits out a lease that grows with its
	// target's timeout. So the tool that has one gets a short timeout.
	config := harness.Edit(upgradeConfig, "Open a ticket.\n    target: helpdesk", "Open a ticket.\n    target: quick") +
		`  quick: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}"}, timeout: 4s}`
	sys, helper, held := startReleased(t, config)
	released, approver, operator := sys.Replica, sys.SignIn(harness.Approver), sys.SignIn(harness.Operator)
	pending := titled.Create(helper, "pending", "order")
	sys.SignIn(harness.SecondApprover).Approve(pending)
	operator.Get("/targets").FormAt(`form[action="/agents/held/pause"]`).Submit().Want(http.StatusSeeOther)
	queued := titled.Create(held, "queued", "note")

	gate := sys.Target.Gate()
	sys.Target.OnWrite(harness.StoreThenDrop, harness.StoreThen(gate.Then(harness.Answer)))
	mendLookups := sys.Target.Always(harness.IsLookup, harness.Status(http.StatusInternalServerError))
	approver.Approve(titled.Create(helper, "unknown", "open"))
	helper.Await("unknown", "unknown")
	titled.Create(helper, "in-flight", "note") // Its tool has no lookup, so only the answer can settle it.
	gate.Await(1)

	current := sys.AddReplica()
	awaitCurrentFormat(t, sys, pending)
	awaitCurrentFormat(t, sys, queued)
	gate.Release()
	helper.Await("in-flight", "succeeded")

	// The release changes no row that this version has written.
	before := snapshotRows(t, sys, pending, queued)
	approver.Act(pending, "approve").Want(http.StatusInternalServerError)
	held.Cancel("queued").Want(http.StatusInternalServerError)
	wantRowsUnchanged(t, sys, before, pending, queued)

	// It still takes new work, and sends none of it even when it is alone. A last approval would begin the attempt.
	current.Stop()
	harness.Eventually(t, "the release's heartbeat to fail", func() bool { return strings.Contains(released.Log(), "step=heartbeat") })
	harness.Get(t, released.URL+"/readyz").Want(http.StatusOK)
	operator.Get("/targets").FormAt(`form[action="/agents/held/resume"]`).Submit().Want(http.StatusSeeOther)
	approver.Approve(titled.Create(helper, "late", "open"))
	wantRevision(t, helper.Get("late"), "queued", 1, 1)
	current.Restart()

	mendLookups()
	approver.On(current).Approve(pending)
	wantRevision(t, helper.Await("pending", "succeeded"), "succeeded", 1, 2)
	wantRevision(t, held.Await("queued", "succeeded"), "succeeded", 1, 0)
	helper.Await("late", "succeeded")
	helper.Await("unknown", "succeeded")
	released.Stop()
	if sent := sys.Target.Matching(isReleasedWrite); len(sent) != 2 {
		t.Errorf("the release sent more than its two writes from before the upgrade: %+v", sent)
	}
	titled.WantSent(t, sys, "pending", "queued", "in-flight", "unknown", "late")
	sys.Command("audit", "verify").Succeeds()
}

func TestUpgradeFindsAWriteWhoseAnswerTheReleaseCannotRecord(t *testing.T) {
	t.Parallel()
	sys, helper, _ := startReleased(t, harness.Edit(upgradeConfig, "timeout: 2m", "timeout: 4s"))
	gate := sys.Target.Gate()
	sys.Target.OnWrite(harness.StoreThen(gate.Then(harness.Answer)))
	mendLookups := sys.Target.Always(harness.IsLookup, harness.Status(http.StatusInternalServerError)) // On a slow machine, the release would settle it.
	op := titled.Create(helper, "in-flight", "open")
	sys.SignIn(harness.Approver).Approve(op)
	gate.Await(1)

	helper = helper.On(sys.AddReplica())
	helper.Cancel("in-flight")
	awaitCurrentFormat(t, sys, op)
	mendLookups()
	gate.Release()
	helper.Await("in-flight", "succeeded")
	titled.WantSent(t, sys, "in-flight")
	sys.Command("audit", "verify").Succeeds()
}

func TestUpgradeUnderTrafficSendsEachOperationOnce(t *testing.T) {
	t.Parallel()
	const clients, mostEach = 4, 200
	sys, helper, _ := startReleased(t, upgradeConfig)
	submitted, upgraded := make([][]string, clients), make(chan struct{})
	var traffic sync.WaitGroup
	stop := sync.OnceFunc(func() { close(upgraded); traffic.Wait() })
	defer stop()
	for client := range clients {
		traffic.Go(func() {
			for i := range mostEach {
				id := fmt.Sprintf("op-%d-%d", client, i)
				helper.Submit(id, "note", titled.Params(id))
				submitted[client] = append(submitted[client], id)
				select {
				case <-upgraded:
					return
				default:
				}
			}
		})
	}
	sys.Target.Await(clients, harness.IsWrite)
	current := helper.On(sys.AddReplica())
	stop()

	var all []string
	for _, ids := range submitted {
		for _, id := range ids {
			current.Submit(id, "note", titled.Params(id)) // As an agent does after an error. For most it is a replay.
			current.Await(id, "succeeded")
		}
		all = append(all, ids...)
	}
	titled.WantSent(t, sys, all...)
	sys.Command("audit", "verify").Succeeds()
}

func TestUpgradeKeepsTheReleaseFromStartingAgain(t *testing.T) {
	t.Parallel()
	sys, helper, _ := startReleased(t, upgradeConfig)
	op := titled.Create(helper, "pending", "open")
	sys.Restart()
	awaitCurrentFormat(t, sys, op)
	sys.Replica.Stop()
	before := snapshotRows(t, sys, op)

	sys.Released = true
	if log := sys.Command("serve").Fails(); !strings.Contains(log, "this_database_needs_a_newer_countersign") {
		t.Errorf("the release does not say why it stops: %s", log)
	}
	wantRowsUnchanged(t, sys, before, op)

	sys.Released = false
	sys.Restart()
	sys.SignIn(harness.Approver).Approve(op)
	helper.Await("pending", "succeeded")
	titled.WantSent(t, sys, "pending")
}
