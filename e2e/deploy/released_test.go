package deploy_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

// releasedConfig is what the first dump in e2e/testdata was made under. Its times never run out, and its
// target has a fixed URL, reached through a proxy, because stored requests hold it.
const releasedConfig = `
agents:
  helper: {tools: [open, brief, bare, erased]}
  held: {tools: [open]}
targets:
  helpdesk: {url: "http://helpdesk.invalid", timeout: 3s, quiet: 1s}
x-tool: &tool
  description: Open a ticket.
  target: helpdesk
  params: {type: object, required: [queue, title], properties: {queue: {type: string}, title: {type: string}}}
  approval: [{when: params.queue == "free", count: 0}, {count: 2, expires: 30000d}]
  request: {path: /tickets, json: {title: "{{ params.title }}", ref: "{{ op.marker }}"}}
  budget: {deadline: 30000d, backoff: 100ms}
tools:
  open:
    <<: *tool
    allow: params.queue != "closed"
    lookup: {request: {path: /tickets, query: {ref: "{{ op.marker }}"}}, items: response.json, match: item.ref == op.marker, conclusive: true}
  brief: {<<: *tool, approval: [{expires: 1s}]}
  bare: *tool
  erased: {<<: *tool, retain: 1s}
`

// storedOperations gives the tool and queue of each stored operation. Its ID and title are its stored state.
var storedOperations = map[string][2]string{
	"pending": {"open", "it"}, "queued": {"open", "free"}, "executing": {"open", "free"}, "unknown": {"bare", "free"},
	"succeeded": {"open", "free"}, "failed": {"open", "free"}, "rejected": {"open", "it"}, "denied": {"open", "closed"},
	"expired": {"brief", "it"}, "cancelled": {"open", "it"}, "abandoned": {"bare", "free"}, "erased": {"erased", "free"},
}

func newProxiedSystem(t *testing.T, config string) *harness.System {
	sys := harness.NewUnmigrated(t, config)
	proxy := httptest.NewServer(sys.TargetProxy())
	t.Cleanup(proxy.Close)
	sys.Env["HTTP_PROXY"], sys.Env["NO_PROXY"] = proxy.URL, "localhost"
	return sys
}

func submitStored(agent *harness.Agent, id string) *harness.Reply {
	return agent.Submit(id, storedOperations[id][0], helpdesk.Ticket(storedOperations[id][1], id+" 政策"))
}

// To add a release's dump: COUNTERSIGN_WRITE_DUMP=release-N.sql go test ./e2e/deploy -run Released. Never change an old one.
func TestReleasedDataOpensAndEveryStateCarriesOn(t *testing.T) {
	t.Parallel()
	if name := os.Getenv("COUNTERSIGN_WRITE_DUMP"); name != "" {
		writeDump(t, filepath.Join("../testdata", name))
	}
	dumps, _ := filepath.Glob("../testdata/release-*.sql")
	if len(dumps) == 0 {
		t.Fatal("there is no dump")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) { resumeFromDump(t, dump) })
	}
}

func resumeFromDump(t *testing.T, dump string) {
	isFormat1, config := filepath.Base(dump) == "release-1.sql", releasedTeamConfig
	if isFormat1 {
		config = releasedConfig
	}
	sys := newProxiedSystem(t, config)
	statements, err := os.ReadFile(dump)
	if err != nil {
		t.Fatal(err)
	}
	sys.DB().MustExec(string(statements) + "RESET ALL")
	if states := sys.Count(`SELECT count(DISTINCT state) FROM operations`); states != 11 {
		t.Fatalf("the dump holds %d states", states)
	}
	// The provider has a new address in each test, which would void the approval that the pending one has.
	sys.DB().MustExec(`UPDATE operations SET record = regexp_replace(record::text, '"issuer":"http[^"]*"', $1, 'g')::json
		WHERE operation_id = 'pending'`, `"issuer":"`+sys.IdP.Issuer()+`"`)
	events := storedEvents(t, sys)
	if isFormat1 {
		interruptUpgrade(t, sys)
	} else {
		// The dump stands for a database that is upgraded where it is. Restoring one is the subject of e2e/restore.
		sys.DB().MustExec(`UPDATE lineage SET (cluster, timeline, tables) = (SELECT * FROM database_place())`)
	}
	sys.Serve()
	helper, held, operator := sys.Agent("helper"), sys.Agent("held"), sys.SignIn(harness.Operator)

	if found := operator.Get("/operations?q=政策+rejected").Texts(".rows .mono"); len(found) != 1 || found[0] != "rejected" {
		t.Errorf("a search of the stored parameters finds %q", found)
	}
	sys.SignIn(harness.Approver).Approve(helper.Get("pending"))
	operator.Get("/targets").FormAt(`form[action="/agents/held/resume"]`).Submit().Want(http.StatusSeeOther)
	operator.Act(helper.Get("unknown"), "settle", "outcome", "applied", "evidence", "Seen.").Want(http.StatusSeeOther)

	for id := range storedOperations {
		agent, want := helper, id
		switch id {
		case "queued":
			agent, want = held, "succeeded"
		case "pending", "executing", "unknown", "erased":
			want = "succeeded"
		}
		op := agent.Await(id, want)
		operator.Open(op).Want(http.StatusOK)
		if replay := submitStored(agent, id); !replay.Replayed() || id != "erased" && op.Params["title"] != id+" 政策" {
			t.Errorf("%s: %+v; its replay: %s", id, op, replay)
		}
	}
	// The pending and the queued one are sent, and so is the executing one, once it is proven absent.
	sys.Target.Expect(3, 3)
	if !isFormat1 {
		resumeTeamData(t, sys)
	}
	sys.Command("audit", "verify").Succeeds()
	exported := sys.Command("audit", "export").Succeeds()
	for _, hash := range events {
		if !strings.Contains(exported, `"hash":"`+hash+`"`) {
			t.Errorf("the event with the hash %s is gone", hash)
		}
	}
}

func storedEvents(t *testing.T, sys *harness.System) (hashes []string) {
	if err := sys.DB().Select(&hashes, `SELECT encode(hash, 'hex') FROM events`); err != nil || len(hashes) < 30 {
		t.Fatalf("the dump holds %d events: %v", len(hashes), err)
	}
	return hashes
}

// interruptUpgrade kills a replica in the middle of a migration, which waits for a table that the test holds.
func interruptUpgrade(t *testing.T, sys *harness.System) {
	holder := sys.DB().MustBegin()
	holder.MustExec(`LOCK TABLE sign_ins`)
	upgrading := sys.Command("serve")
	harness.Eventually(t, "the log to name the step", func() bool { return strings.Contains(upgrading.Log(), "file=00007_console.sql") })
	upgrading.Kill()
	if err := holder.Rollback(); err != nil {
		t.Fatal(err)
	}
	if at := sys.Count(`SELECT max(version_id) FROM goose_db_version`); at != 6 {
		t.Errorf("the upgrade stopped after migration %d", at)
	}
}

func writeDump(t *testing.T, path string) {
	sys := newProxiedSystem(t, harness.Edit(releasedTeamConfig, `params.queue != "closed"`, "true"))
	sys.Serve()
	storeTeamData(sys)
	helper, operator := sys.Agent("helper"), sys.SignIn(harness.Operator)
	create := func(id string, faults ...harness.Fault) harness.Operation {
		sys.Target.OnWrite(faults...)
		return submitStored(helper, id).Want(http.StatusCreated).Operation()
	}
	create("denied")
	sys.Reconfigure(releasedTeamConfig)
	for _, step := range []struct {
		id, state string
		fault     harness.Fault
	}{
		{"succeeded", "succeeded", harness.Answer}, {"erased", "succeeded", harness.Answer}, {"failed", "failed", harness.Status(400)},
		{"unknown", "unknown", harness.StoreThenDrop}, {"abandoned", "unknown", harness.Drop},
	} {
		create(step.id, step.fault)
		helper.Await(step.id, step.state)
	}
	operator.Act(helper.Get("abandoned"), "settle", "outcome", "abandon", "evidence", "No access.").Want(http.StatusSeeOther)
	sys.SignIn(harness.Approver).Reject(create("rejected"), "Not now.")
	sys.SignIn(harness.SecondApprover).Approve(create("pending"))
	helper.Cancel(create("cancelled").OperationID)
	operator.Get("/targets").FormAt(`form[action="/agents/held/pause"]`).Submit().Want(http.StatusSeeOther)
	submitStored(sys.Agent("held"), "queued")
	helper.Await(create("expired").OperationID, "expired")
	helper.Await("denied", "denied")
	helper.AwaitThat("erased", func(op harness.Operation) bool { return op.Params == nil })
	helper.Await(create("executing", harness.Hang).OperationID, "executing")
	sys.Replica.Kill()

	dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", sys.Env["DATABASE_URL"]).Output()
	if err == nil {
		// Comments and psql's own commands are left out, so that a driver can run it.
		err = os.WriteFile(path, regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAll(dump, nil), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
