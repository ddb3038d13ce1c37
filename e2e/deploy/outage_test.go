package deploy_test

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

func TestReplicaAnswers503WhileTheDatabaseIsAwayAndThenRecovers(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*harness.DatabaseProxy){
		"cut": (*harness.DatabaseProxy).Cut, "black-holed": (*harness.DatabaseProxy).BlackHole,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys := harness.NewUnmigrated(t, titled.Config)
			proxy := sys.ProxyDatabase()
			sys.Serve()
			agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
			form := approver.Open(titled.Create(agent, "before", "open")).Form("approve")

			fail(proxy)
			calls := []func() *harness.Reply{
				func() *harness.Reply { return agent.Submit("during", "note", titled.Params("during")) },
				func() *harness.Reply { return agent.Fetch("before?wait=30s") },
				func() *harness.Reply { return agent.Cancel("before") },
				func() *harness.Reply { return agent.Do(http.MethodGet, "/v1/operations", nil) },
			}
			for range 2 { // The first calls discover the outage, and the later ones know of it.
				for _, reply := range harness.AtOnce(len(calls), func(i int) *harness.Reply { return calls[i]() }) {
					if reply.WantProblem(http.StatusServiceUnavailable, "unavailable").Header.Get("Retry-After") == "" {
						t.Errorf("no Retry-After in %s", reply)
					}
				}
			}
			form.Submit().Want(http.StatusServiceUnavailable)
			harness.Get(t, sys.URL+"/readyz").Want(http.StatusServiceUnavailable)
			harness.Get(t, sys.URL+"/healthz").Want(http.StatusOK)
			sys.Target.ExpectUntouched()

			proxy.Mend()
			sys.Replica.AwaitReady(sys.URL)
			harness.Eventually(t, "the same ID to be accepted", func() bool { return calls[0]().Status == http.StatusCreated })
			harness.Eventually(t, "the same form to be accepted", func() bool { return form.Submit().Status == http.StatusSeeOther })
			agent.Await("during", "succeeded")
			agent.Await("before", "succeeded")
			titled.WantSent(t, sys, "before", "during")
		})
	}
}

func TestServePausedHoldsQueuedWorkUntilResumed(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, titled.Config)
	agent, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)
	operator.Get("/targets").Form("pause").Submit().Want(http.StatusSeeOther)
	titled.Create(agent, "restored", "note")
	sys.Replica.Stop()
	// This leaves what a backup might hold: work that is due, with nothing to hold it.
	sys.Tamper(`DELETE FROM pauses`)

	sys.Command("serve", "--paused").AwaitReady(sys.URL)
	sys.AddReplica() // The pause binds a replica that was started without the flag, too.
	titled.Create(agent, "fresh", "note")
	wantRevision(t, agent.Fetch("fresh?wait=2s").Operation(), "queued", 1, 0)
	wantRevision(t, agent.Get("restored"), "queued", 1, 0)
	sys.Target.ExpectUntouched()
	operator.Get("/targets").WantText("Started with --paused.")

	operator.Get("/targets").Form("resume").Submit().Want(http.StatusSeeOther)
	agent.Await("restored", "succeeded")
	agent.Await("fresh", "succeeded")
	titled.WantSent(t, sys, "restored", "fresh")
}

func TestAFullDiskGives503FromTheAPIAndFromReadinessAndFewLogLines(t *testing.T) {
	t.Parallel()
	const requests = 40
	sys := harness.Start(t, titled.Config)
	agent := sys.Agent("helper")
	sys.Tamper(`
		CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no space' USING ERRCODE = '53100'; END $$;
		CREATE TRIGGER no_space BEFORE INSERT ON open_operations EXECUTE FUNCTION no_space();
		CREATE TRIGGER no_space BEFORE INSERT ON revisions EXECUTE FUNCTION no_space()`)

	replies := harness.AtOnce(requests, func(int) *harness.Reply { return agent.Submit("during", "note", titled.Params("during")) })
	for _, reply := range append(replies, harness.Get(t, sys.URL+"/readyz")) {
		if reply.Want(http.StatusServiceUnavailable).Header.Get("Retry-After") == "" || !strings.Contains(reply.Body, "disk is full") {
			t.Fatalf("no Retry-After or no cause in %s", reply)
		}
	}
	sys.Target.ExpectUntouched()

	sys.Tamper(`DROP FUNCTION no_space CASCADE`)
	sys.Replica.AwaitReady(sys.URL)
	titled.Create(agent, "during", "note")
	agent.Await("during", "succeeded")
	sys.Command("audit", "verify").Succeeds()
	sys.Replica.Stop()

	lines, counted := regexp.MustCompile(`could not be served.*?(?: repeated=(\d+))?\n`).FindAllStringSubmatch(sys.Replica.Log(), -1), 0
	for _, line := range lines {
		repeated, _ := strconv.Atoi(line[1])
		counted += max(1, repeated)
	}
	if len(lines) > requests/4 || counted != requests {
		t.Errorf("%d lines count %d requests", len(lines), counted)
	}
}
