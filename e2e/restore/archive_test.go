package restore_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const history = `
agents: {helper: {tools: ["*"], limits: {per_minute: 100000}}}
tools:
  note:
    description: Add a note.
    target: helpdesk
    params: {type: object, properties: {title: {type: string}, order: {type: string}}}
    approval: [{when: params.title.contains("gated")}, {count: 0}]
    once: "{{ params.?order }}"
    request: {path: /tickets, json: {title: "{{ params.title }}"}}
    undo: {tool: note, params: {title: undone}}
`

const archiveFile = "history.jsonl"

func tomorrow() string { return time.Now().AddDate(0, 0, 2).Format(time.DateOnly) }

func archive(sys *harness.System) *harness.Process {
	return sys.Command("archive", "--before", tomorrow(), archiveFile)
}

func withNotes(t testing.TB, n int) (*harness.System, *harness.Agent) {
	sys := harness.Start(t, history)
	agent := sys.Agent("helper")
	harness.AtOnce(n, func(i int) harness.Operation {
		return agent.Await(agent.Create(fmt.Sprint("n-", i), "note", harness.Params{"title": fmt.Sprint("政策 \"", i)}).OperationID, "succeeded")
	})
	return sys, agent
}

func wantSaid(t *testing.T, said string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("want %q in %q", phrase, said)
		}
	}
}

func TestArchivedOperationStillReplaysConflictsAndHoldsItsKey(t *testing.T) {
	t.Parallel()
	sys, agent := withNotes(t, 3)
	hers, order := agent.For(sys.UserToken(harness.Approver)), harness.Params{"title": "Refund", "order": "7"}
	keyed := hers.Await(hers.Create("keyed", "note", order).OperationID, "succeeded")
	agent.Amend("amended", agent.Create("amended", "note", harness.Params{"title": "gated"}).Digest, harness.Params{"title": "gated too"}).Want(http.StatusOK)
	agent.Cancel("amended")
	agent.Create("open", "note", harness.Params{"title": "gated still"})
	withoutID := agent.Await(agent.Post(harness.Params{"tool": "note", "params": harness.Params{"title": "No ID"}}).Operation().OperationID, "succeeded")
	export := filepath.Join(sys.Dir, "export.jsonl")
	if err := os.WriteFile(export, []byte(sys.Command("audit", "export").Succeeds()), 0o600); err != nil {
		t.Fatal(err)
	}

	wantSaid(t, archive(sys).Succeeds(), "Removed 5 operations")

	if replay := hers.Submit("keyed", "note", order); !replay.Replayed() || replay.Operation().ID != keyed.ID || replay.Operation().Effect != "applied" || replay.Operation().Digest != keyed.Digest {
		t.Errorf("the replay gave %s", replay)
	}
	if replay := agent.Submit("amended", "note", harness.Params{"title": "gated"}).Operation(); replay.State != "cancelled" || replay.Revision != 2 || agent.Cancel("amended").Operation().ID != replay.ID {
		t.Errorf("the replay of an earlier revision gave %+v", replay)
	}
	agent.Submit("keyed", "note", order).WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict")
	agent.Submit("n-1", "note", harness.Params{"title": "Other"}).WantProblem(http.StatusUnprocessableEntity, "idempotency_conflict")
	agent.Submit("again", "note", order).WantProblem(http.StatusConflict, "already_taken")
	wantSaid(t, agent.Undo("n-1", nil).WantProblem(http.StatusConflict, "wrong_state").Body, "archive")
	if listed := agent.List("").Operations; len(listed) != 2 || listed[0].ID != withoutID.ID || sys.Stores("政策") {
		t.Errorf("what stays is %+v", listed)
	}
	sys.SignIn(harness.Operator).Get(keyed.Path()).Want(http.StatusNotFound).WantText("moved to an archive")
	sys.Target.Expect(5, 5)

	wantSaid(t, sys.Command("audit", "verify", "--file", archiveFile, "--compare").Succeeds(), "in 5 chains", "5 operations are archived")
	sys.Command("audit", "verify", "--file", export, "--compare").Succeeds()
	sys.Tamper(`DELETE FROM archived WHERE id = $1`, keyed.ID)
	wantSaid(t, sys.Command("audit", "verify").Fails(), "5 operations were archived, and 4 are marked so")
	wantSaid(t, sys.Command("audit", "verify", "--file", export, "--compare").Fails(), keyed.ID)
}

func TestArchiveLosesNothingWhereverItIsInterrupted(t *testing.T) {
	t.Parallel()
	const operations = 5
	sys, agent := withNotes(t, operations)
	proxy, failures := sys.ProxyDatabase(), 0
	for _, step := range []string{"SELECT id FROM history o", "AS replaced_content", "FOR UPDATE", "INSERT INTO archived", "DELETE FROM history", "INSERT INTO streams", "COMMIT"} {
		for _, lose := range []func(func(harness.Statement) bool) func() bool{proxy.DropStatement, proxy.DropReply} {
			withdraw := lose(func(s harness.Statement) bool {
				return strings.Contains(s.SQL, step) && (step != "COMMIT" || strings.Contains(fmt.Sprint(s.Earlier), "INSERT INTO archived"))
			})
			archive(sys).Fails()
			if withdraw() {
				failures++
			}
			if left := sys.CountOperations(); left+sys.Count(`SELECT count(*) FROM archived`) != operations {
				t.Fatalf("after a failure at %s, %d operations are left", step, left)
			}
		}
	}
	sys.BypassProxy()

	wantSaid(t, archive(sys).Succeeds(), "holds 5 operations", "had been removed already")
	wantSaid(t, sys.Command("audit", "verify", "--file", archiveFile, "--compare").Succeeds(), "5 operations are archived")
	if agent.Get("n-0").State != "succeeded" || failures != 14 {
		t.Errorf("%d steps failed", failures)
	}
}

func TestArchiveRemovesNothingUnlessItsFileIsWhole(t *testing.T) {
	t.Parallel()
	sys, _ := withNotes(t, 5)
	path := filepath.Join(sys.Dir, archiveFile)
	// The lock holds the command until its files can no longer grow, as on a full disk.
	lock := sys.DB().MustBegin()
	lock.MustExec(`LOCK TABLE revisions`)
	starved := archive(sys)
	harness.RunProgram(t, "prlimit", "--fsize=2000", "--pid", fmt.Sprint(starved.PID()))
	_ = lock.Rollback()
	wantSaid(t, starved.Fails(), "nothing was removed", "file too large")
	if left, _ := filepath.Glob(path + "*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}

	sys.ProxyDatabase().DropStatement(func(s harness.Statement) bool { return strings.Contains(s.SQL, "INSERT INTO archived") })
	wantSaid(t, archive(sys).Fails(), "must be kept")
	whole, _ := os.ReadFile(path)
	wantSaid(t, sys.Command("archive", "--before", "2020-01-01", archiveFile).Fails(), "is the archive for --before "+tomorrow())
	for cause, damaged := range map[string]string{
		"cut short":               string(whole[:len(whole)/2]),
		"do not match the digest": strings.Replace(string(whole), "政策", "变了", 1),
		"is no archive":           "Shopping list\n",
	} {
		if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		wantSaid(t, archive(sys).Fails(), "nothing was removed", cause)
	}
	if left := sys.CountOperations(); left != 5 {
		t.Errorf("%d operations are left", left)
	}
}

func TestArchiveKeepsAnUndoInReachAndSaysWhatAnOlderBackupLacks(t *testing.T) {
	t.Parallel()
	sys, agent := withNotes(t, 2)
	undo := agent.Undo("n-0", harness.Params{"operation_id": "back"}).Want(http.StatusCreated).Operation()
	wantSaid(t, sys.Command("archive", "--before", tomorrow(), archiveFile+".partial").Fails(), "choose another")

	wantSaid(t, archive(sys).Succeeds(), "Removed 2 operations")

	if again := agent.Undo("n-0", harness.Params{"operation_id": "back"}); !again.Replayed() || again.Operation().ID != undo.ID {
		t.Errorf("the undo's replay gave %s", again)
	}
	sys.Tamper(`DELETE FROM archived WHERE id <> (SELECT id FROM archived LIMIT 1)`)
	wantSaid(t, archive(sys).Fails(), "knows nothing of 1 operation")
}
