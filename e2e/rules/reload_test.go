package rules_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestReloadUnderLoadDropsNoRequestWaitOrAttempt(t *testing.T) {
	t.Parallel()
	config := policy + `targets: {helpdesk: {url: "${TARGET_URL}", timeout: 80s}}` + "\n"
	sys, agent := start(t, config)
	approver, gate := sys.SignIn(harness.Approver), sys.Target.Gate()
	sys.Target.OnWrite(gate.Then(harness.Answer))
	refund(agent, "in-flight", 1)
	gate.Await(1)
	awaited, waited := refund(agent, "awaited", 100), make(chan *harness.Reply, 1)
	go func() { waited <- agent.Do(http.MethodGet, "/v1/operations/awaited?wait=60", nil) }()

	var isOver atomic.Bool
	load := make(chan [][]string)
	go func() { load <- harness.AtOnce(3, func(i int) []string { return keepBusy(t, agent, i, &isOver) }) }()
	for i := range 6 { // Back and forth, since a configuration that ran lately must take charge again.
		sys.Reload(harness.Edit(config, "< 50.0", fmt.Sprintf("< %d.0", 51-i%2)))
		before := len(sys.Target.Writes())
		harness.Eventually(t, "the new configuration to send", func() bool { return len(sys.Target.Writes()) > before+1 })
	}
	isOver.Store(true)
	ids := slices.Concat(<-load...)
	gate.Release()
	approver.Approve(awaited)

	wantState(t, (<-waited).Want(http.StatusOK).Operation(), "succeeded")
	for _, id := range append(ids, "in-flight") {
		if op := agent.Await(id, "succeeded"); op.Attempts.Used != 1 {
			t.Errorf("%s took %d attempts", id, op.Attempts.Used)
		}
	}
	sys.Target.Expect(len(ids)+2, len(ids)+2)
	sys.SignIn(harness.Auditor).Get("/audit?kind=reloaded").WantText("A replica reloaded its configuration")
}

// keepBusy submits refunds and amends them, which only the configuration in charge may do. It returns their IDs.
func keepBusy(t *testing.T, agent *harness.Agent, worker int, isOver *atomic.Bool) (ids []string) {
	for n := 0; n < 2000 && !isOver.Load(); n++ {
		id := fmt.Sprintf("load-%d-%d", worker, n)
		reply := agent.Submit(id, "refund", refundOf(id, 100))
		if reply.Status == http.StatusCreated {
			reply = agent.Amend(id, reply.Operation().Digest, refundOf(id, 1))
		}
		if reply.Status != http.StatusOK {
			t.Errorf("a request was dropped: %s", reply)
			break
		}
		ids = append(ids, id)
	}
	return ids
}

func TestReloadRotatesASecretAndKeepsWhatItCannotChange(t *testing.T) {
	t.Parallel()
	config := policy + `targets: {helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${file:token}"}}}` + "\n"
	sys := harness.New(t, config)
	setToken := func(token string) {
		if err := os.WriteFile(filepath.Join(sys.Dir, "token"), []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	setToken("first-token")
	sys.Serve()
	agent := sys.Agent("helper")

	sys.Configure(harness.Edit(config, "count: 2", "count: two"))
	sys.Replica.Signal(syscall.SIGHUP)
	harness.Eventually(t, "the refusal in the log", func() bool { return strings.Contains(sys.Replica.Log(), "approval[3].count") })
	agent.Await(refund(agent, "before", 1).OperationID, "succeeded")

	setToken("second-token")
	sys.Reload(config + "listen: 127.0.0.1:1\ndatabase_url: postgres://127.0.0.1:1/none\n")
	agent.Await(refund(agent, "after", 1).OperationID, "succeeded")

	if w := sys.Target.Writes(); w[0].Header.Get("Authorization") != "Bearer first-token" || w[1].Header.Get("Authorization") != "Bearer second-token" {
		t.Errorf("the target got %+v", w)
	}
	if log := sys.Replica.Log(); !strings.Contains(log, "until a restart: listen, database_url") || strings.Contains(log, "second-token") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestRevokingAKeyWithCancelStopsOnlyWhatItAskedFor(t *testing.T) {
	t.Parallel()
	sys, leaked := start(t, policy)
	sound := sys.Agent("helper")
	sys.Target.OnWrite(harness.StoreThenDrop)
	leaked.Await(refund(leaked, "sent", 1).OperationID, "unknown")
	resume := sys.PauseTarget()
	refund(leaked, "queued", 2)
	refund(leaked, "pending", 100)
	refund(sound, "sound", 3)
	leaked.Amend("amended", refund(sound, "amended", 100).Digest, refundOf("elsewhere", 4)).Want(http.StatusOK)

	sys.Command("keys", "revoke", leaked.Key).Succeeds()
	delete(sys.Env, "TARGET_TOKEN")
	said := sys.Command("keys", "revoke", "--cancel", leaked.Key).Succeeds()
	resume()

	if !strings.Contains(said, "Cancelled 3 operations") || !strings.Contains(said, "Too late for 1 operation") || !sound.Get("sent").CancelRequested {
		t.Errorf("it said %q", said)
	}
	for _, id := range []string{"queued", "pending", "amended"} {
		wantState(t, sound.Get(id), "cancelled")
	}
	sound.Await("sound", "succeeded")
	sys.Target.Expect(2, 2)
}

func TestAmendmentUnderWayWhenItsKeyIsRevokedIsRefused(t *testing.T) {
	t.Parallel()
	sys, sound := start(t, policy)
	leaked, gate := sys.Agent("helper"), sys.Target.Gate()
	owned := harness.Params{"owner": "approver@example.com"}
	op := sound.Create("close", "close", harness.Params{"id": sys.Target.Seed(owned)})
	sys.Target.OnRead(gate.Then(harness.Answer))
	reply := make(chan *harness.Reply)
	go func() { reply <- leaked.Amend("close", op.Digest, harness.Params{"id": sys.Target.Seed(owned)}) }()

	gate.Await(1)
	sys.Command("keys", "revoke", "--cancel", leaked.Key).Succeeds()
	gate.Release()

	(<-reply).WantProblem(http.StatusUnauthorized, "unauthenticated")
	if now := sound.Get("close"); now.Digest != op.Digest {
		t.Errorf("it was amended: %+v", now)
	}
}

func TestConfigurationWhoseRuleTestsFailIsNeitherStartedNorReloaded(t *testing.T) {
	t.Parallel()
	tested := policy + "tests: [{name: large refunds wait, agent: helper, tool: refund, params: {order: A, amount: 100}, expect: {approvals: 1}}]\n"
	sys, agent := start(t, tested)

	sys.Configure(harness.Edit(tested, "< 50.0", "< 50000.0"))
	sys.Replica.Signal(syscall.SIGHUP)

	harness.Eventually(t, "the refusal in the log", func() bool { return strings.Contains(sys.Replica.Log(), "large refunds wait") })
	wantState(t, refund(agent, "large", 100), "pending")
	sys.Replica.Stop()
	if said := sys.Command("serve").Fails(); !strings.Contains(said, "large refunds wait") {
		t.Errorf("it said %s", said)
	}
	sys.Target.ExpectUntouched()
}
