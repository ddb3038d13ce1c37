package deploy_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// deployment is two replicas, with one operation of an unchanged tool and one whose request the deploy changes.
type deployment struct {
	*harness.System
	t                *testing.T
	a, b             *harness.Replica
	agent            *harness.Agent
	approver, second *harness.Visitor
}

// deployHalfway leaves a on the new configuration and b on the old.
func deployHalfway(t *testing.T) *deployment {
	sys := harness.Start(t, titled.Config)
	d := &deployment{
		System: sys, t: t, a: sys.Replica, b: sys.AddReplica(),
		agent: sys.Agent("helper"), approver: sys.SignIn(harness.Approver), second: sys.SignIn(harness.SecondApprover),
	}
	titled.Create(d.agent, "unchanged", "open")
	d.approver.Approve(titled.Create(d.agent, "changed", "order"))
	d.restart(d.a, newConfig)
	d.approver.Approve(d.awaitVoided("changed", 2))
	titled.Create(d.agent, "new-tool", "escalate")
	return d
}

func (d *deployment) restart(r *harness.Replica, config string) {
	d.Configure(config)
	r.Restart()
}

func (d *deployment) awaitVoided(id string, revision int) harness.Operation {
	d.t.Helper()
	op := d.agent.AwaitThat(id, func(op harness.Operation) bool { return op.Revision >= revision })
	wantRevision(d.t, op, "pending", revision, 0)
	return op
}

// wantOldDefers checks that an old replica leaves to the new one whatever it would have to revise or deny.
func (d *deployment) wantOldDefers(old *harness.Replica) {
	d.t.Helper()
	for _, id := range []string{"changed", "new-tool"} {
		d.second.On(old).Act(d.agent.On(old).Get(id), "approve").Want(http.StatusServiceUnavailable)
	}
	d.agent.On(old).Submit("too-early", "escalate", titled.Params("too-early")).WantProblem(http.StatusServiceUnavailable, "unavailable")
	wantRevision(d.t, d.agent.On(old).Get("changed"), "pending", 2, 1)
	wantRevision(d.t, d.agent.On(old).Get("new-tool"), "pending", 1, 0)
}

// wantRolledBack checks that only what the old configuration cannot send was voided or denied.
func (d *deployment) wantRolledBack() {
	d.t.Helper()
	changed := d.awaitVoided("changed", 3)
	if op := d.agent.Await("new-tool", "denied"); op.Error.Code != "unknown_tool" {
		d.t.Errorf("the new tool's operation is %+v", op)
	}
	d.approver.Approve(changed)
	d.second.Approve(changed)
	d.approver.Approve(d.agent.Get("unchanged"))
	wantRevision(d.t, d.agent.Await("changed", "succeeded"), "succeeded", 3, 2)
	wantRevision(d.t, d.agent.Await("unchanged", "succeeded"), "succeeded", 1, 1)
	titled.WantSent(d.t, d.System, "changed", "unchanged")
	d.wantFormat("old")
}

func (d *deployment) wantFormat(want string) {
	d.t.Helper()
	for _, ticket := range d.Target.Tickets() {
		if format, ok := ticket["format"]; ok && format != want {
			d.t.Errorf("the target holds %v, want the %s format", ticket, want)
		}
	}
}

func TestRollingDeployVoidsOnlyTheChangedRequest(t *testing.T) {
	t.Parallel()
	d := deployHalfway(t)
	d.wantOldDefers(d.b)

	d.restart(d.b, titled.Config)
	d.wantOldDefers(d.b)
	d.b.Kill()
	d.restart(d.b, titled.Config)
	d.wantOldDefers(d.b)

	d.approver.On(d.b).Approve(titled.Create(d.agent.On(d.b), "through-old", "open"))
	wantRevision(t, d.agent.Await("through-old", "succeeded"), "succeeded", 1, 1)
	late := titled.Create(d.agent.On(d.b), "late", "order")

	d.restart(d.b, newConfig)
	d.awaitVoided(late.OperationID, 2)
	d.second.On(d.b).Approve(d.agent.Get("changed"))
	d.approver.Approve(d.agent.Get("unchanged"))
	d.approver.Approve(d.agent.Get("new-tool"))
	wantRevision(t, d.agent.Await("changed", "succeeded"), "succeeded", 2, 2)
	wantRevision(t, d.agent.Await("unchanged", "succeeded"), "succeeded", 1, 1)
	wantRevision(t, d.agent.Await("new-tool", "succeeded"), "succeeded", 1, 1)
	titled.WantSent(t, d.System, "through-old", "changed", "unchanged", "new-tool")
	d.wantFormat("new")
}

func TestOldReplicaThatStartsFirstAfterAnOutageDoesNotTakeCharge(t *testing.T) {
	t.Parallel()
	d := deployHalfway(t)
	d.b.Kill()
	d.a.Freeze()
	d.Advance(5 * time.Minute)

	d.restart(d.b, titled.Config)
	d.a.Thaw()

	d.wantOldDefers(d.b)
	d.Target.ExpectUntouched()
}

func TestRollbackInTheMiddleOfADeploy(t *testing.T) {
	t.Parallel()
	t.Run("the new replica is replaced, and later deployed again", func(t *testing.T) {
		t.Parallel()
		d := deployHalfway(t)
		d.restart(d.a, titled.Config)
		d.wantRolledBack()

		d.restart(d.a, newConfig)
		d.approver.Approve(titled.Create(d.agent, "again", "escalate"))
		d.agent.Await("again", "succeeded")
		titled.WantSent(t, d.System, "changed", "unchanged", "again")
	})
	t.Run("the new replica is only stopped", func(t *testing.T) {
		t.Parallel()
		d := deployHalfway(t)
		d.a.Stop()
		d.Advance(10 * time.Second) // Its configuration stays in charge for that long.
		d.agent, d.approver, d.second = d.agent.On(d.b), d.approver.On(d.b), d.second.On(d.b)
		d.wantRolledBack()
	})
}

func TestRollbackAfterAFinishedDeploy(t *testing.T) {
	t.Parallel()
	t.Run("at once", func(t *testing.T) {
		t.Parallel()
		d := deployHalfway(t)
		d.restart(d.b, newConfig)

		d.restart(d.a, titled.Config)
		d.wantOldDefers(d.a)
		d.restart(d.b, titled.Config)
		d.wantRolledBack()
	})
	t.Run("later, while an outgoing replica restarts", func(t *testing.T) {
		t.Parallel()
		d := deployHalfway(t)
		d.restart(d.b, newConfig)
		d.Advance(5 * time.Minute)
		harness.Eventually(t, "the old configuration to be forgotten", func() bool { return d.Count(`SELECT count(*) FROM replicas WHERE stopped`) == 0 })

		d.restart(d.a, titled.Config)
		changed := d.awaitVoided("changed", 3)
		d.restart(d.b, newConfig)
		d.second.On(d.b).Act(changed, "approve").Want(http.StatusServiceUnavailable)
		d.restart(d.b, titled.Config)
		d.wantRolledBack()
	})
}
