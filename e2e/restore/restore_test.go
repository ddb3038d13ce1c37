package restore_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// ways each prepare a system, and return what takes a backup, which returns what goes back to it.
var ways = map[string]func(*rig) func() func(){
	"pg_dump": func(r *rig) func() func() { return r.dump },
	"point-in-time recovery": func(r *rig) func() func() {
		server := r.OwnDatabase()
		return func() func() { return server.Backup().Recover }
	},
	"stale standby under a running replica": func(r *rig) func() func() {
		server := r.OwnDatabase()
		return func() func() { return server.Backup().Promote }
	},
	"disk snapshot under a running replica": func(r *rig) func() func() {
		server := r.OwnDatabase()
		return func() func() { return server.Backup().CopyBack }
	},
	"copied folder": func(r *rig) func() func() {
		server := r.OwnDatabase()
		return func() func() {
			backup := server.Backup()
			return func() {
				r.Replica.Stop()
				backup.CopyBack()
				r.Command("serve", "--restored").AwaitReady(r.URL)
			}
		}
	},
}

func TestNothingIsDoneTwiceOrDeniedAfterTheDatabaseForgets(t *testing.T) {
	t.Parallel()
	tools := []string{"lookup", "receipt", "keyed", "search", "bare"}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, config)
			backUp := way(r)
			r.start()
			resume := r.PauseTarget()
			for _, tool := range tools {
				r.submit(tool + ".queued")
				r.submit(tool + ".gated-approved")
				r.submit(tool + ".gated-waiting")
			}
			goBack := backUp()
			resume()
			for _, tool := range tools {
				r.approver.Approve(r.agent.Get(tool + ".gated-approved"))
				r.submit(tool + ".whole")
				for _, name := range []string{".queued", ".gated-approved", ".whole"} {
					r.want(tool+name, "succeeded", 1)
				}
			}
			time.Sleep(time.Second) // So that a replay's own time would hide its forgotten ticket from the lookup.
			writes := len(r.Target.Writes())

			goBack()
			for _, tool := range tools {
				r.submit(tool + ".whole")
				r.submit(tool + ".new")
			}

			r.checkLookups("lookup", "receipt", "search")
			if len(r.Target.Writes()) != writes {
				t.Error("something was sent during the pause that the backup holds")
			}
			resume()
			r.checkConclusive("lookup", "receipt")
			r.checkKey()
			r.checkPeople("search", "bare")
			r.operator.Get("/").WantText("The database was restored, or failed over.")
			r.operator.Get("/incident").WantText("asked for 10 more since")
			r.Command("audit", "verify").Succeeds()
		})
	}
}

func (r *rig) checkLookups(tools ...string) {
	for _, tool := range tools {
		for _, name := range []string{".queued", ".gated-approved", ".whole"} {
			r.want(tool+name, "succeeded", 1)
		}
	}
}

// checkConclusive is for tools that can prove absence. What was not applied goes on to its approval.
func (r *rig) checkConclusive(tools ...string) {
	for _, tool := range tools {
		r.release(tool+".new", 0)
		r.approver.Approve(r.want(tool+".gated-waiting", "pending", 0))
		r.want(tool+".gated-waiting", "succeeded", 1)
	}
}

func (r *rig) checkKey() {
	r.release("keyed.queued", 1)
	r.release("keyed.whole", 1)
	r.release("keyed.new", 0)
	applied := r.want("keyed.gated-approved", "pending", 1)
	r.approver.Open(applied).WantText("This may have been done already.", "under the same idempotency key")
	r.approver.Approve(applied)
	r.want("keyed.gated-approved", "succeeded", 1)

	r.approver.Reject(r.agent.Get("keyed.gated-waiting"), "No.")
	r.operator.Act(r.awaitOperator("keyed.gated-waiting"), "cancel").Want(http.StatusSeeOther)
	r.operator.Open(r.agent.Get("keyed.gated-waiting")).WantText("It ends as “Rejected”, and nothing is sent.")
	r.settle("keyed.gated-waiting", "not_applied")
	r.want("keyed.gated-waiting", "rejected", 0)
}

// checkPeople is for tools that cannot prove absence, and have no key.
func (r *rig) checkPeople(tools ...string) {
	for _, tool := range tools {
		fresh := r.want(tool+".new", "pending", 0)
		r.approver.Open(fresh).WantText("This may have been done already.", "before you approve it")
		r.approver.Approve(fresh)
		r.want(tool+".new", "succeeded", 1)
		r.settle(tool+".gated-waiting", "not_applied")
		r.want(tool+".gated-waiting", "pending", 0)
	}
	r.approver.Reject(r.want("bare.whole", "pending", 1), "It is there.")
	for _, id := range []string{"bare.queued", "bare.gated-approved", "bare.whole"} {
		r.want(id, "unknown", 1)
		r.settle(id, "applied")
		r.want(id, "succeeded", 1)
	}
}

// settle tries until the quiet time allows it.
func (r *rig) settle(id, outcome string) {
	op := r.awaitOperator(id)
	harness.Eventually(r.t, id+" is settled", func() bool {
		return r.operator.Act(op, "settle", "outcome", outcome, "evidence", "I looked.").Status == http.StatusSeeOther
	})
}
