package deploy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestBadConfigurationStopsTheStartWithLineKeyAndCause(t *testing.T) {
	t.Parallel()
	const allow = `allow: params.queue in ["it", "hr", "facilities"]`
	for name, tc := range map[string]struct{ old, bad, key, cause string }{
		"unknown key":      {allow, "alow: 'true'", "alow", "unknown"},
		"YAML tag":         {allow, "allow: !params.queue", "allow", "tag"},
		"empty condition":  {allow, `allow: ""`, "allow", "empty"},
		"CEL syntax":       {allow, "allow: params.queue ==", "allow", "Syntax error"},
		"unknown name":     {allow, `allow: parms.queue == "it"`, "allow", "parms"},
		"not a condition":  {allow, "allow: 1 + 1", "allow", "not a condition"},
		"open template":    {`resource: "queues/{{ params.queue }}"`, `resource: "queues/{{ params.queue"`, "resource", "}}"},
		"unknown target":   {"kind: read\n    target: helpdesk", "target: nowhere\n    kind: read", "target", "nowhere"},
		"unknown tool":     {"[create_ticket, get_ticket]", "[get_tickets]", "agents.helper.tools", "get_tickets"},
		"bad duration":     {"backoff: 100ms", "backoff: soon", "backoff", "soon"},
		"missing variable": {"agents:", "database_url: ${NOT_SET_ANYWHERE}\nagents:", "database_url", "NOT_SET_ANYWHERE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, _, _ := strings.Cut(helpdesk.Config, tc.old)
			place := fmt.Sprintf("%s:%d:", harness.ConfigFile, strings.Count(before, "\n")+1)

			message := harness.NewUnmigrated(t, harness.Edit(helpdesk.Config, tc.old, tc.bad)).Command("serve").Fails()

			for _, want := range []string{place, tc.key, tc.cause} {
				if !strings.Contains(message, want) {
					t.Errorf("the message lacks %q", want)
				}
			}
		})
	}
}

func TestMissingConfigurationIsNamed(t *testing.T) {
	t.Parallel()
	if message := harness.Spawn(t, harness.TempDir(t), nil, "serve").Fails(); !strings.Contains(message, harness.ConfigFile) {
		t.Error("the message does not name the file")
	}
}

func TestInitWritesAFileThatServes(t *testing.T) {
	t.Parallel()
	dir, addr, target := harness.TempDir(t), harness.FreeAddr(t), harness.NewTarget(t)
	harness.Spawn(t, dir, nil, "init").Succeeds()
	path := filepath.Join(dir, harness.ConfigFile)
	starter, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// Only its two addresses change, to ones that belong to this test.
	config := harness.Edit(harness.Edit(string(starter), "127.0.0.1:8080", addr), "https://helpdesk.example.com/api", target.URL)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}

	server := harness.Spawn(t, dir, nil, "serve")
	server.AwaitReady("http://" + addr)

	key := strings.TrimSpace(harness.Spawn(t, dir, nil, "keys", "create", "helper").Succeeds())
	if op := harness.NewAgent(t, "http://"+addr, key).Create("op-1", "create_ticket", harness.Params{"title": "Printer"}); op.State != "pending" {
		t.Errorf("the operation is %+v", op)
	}
	server.Stop()
	target.ExpectUntouched()
}

func TestInitDoesNotOverwrite(t *testing.T) {
	t.Parallel()
	sys := harness.NewUnmigrated(t, helpdesk.Config)
	sys.Command("init").Fails()
	if kept, err := os.ReadFile(filepath.Join(sys.Dir, harness.ConfigFile)); !strings.HasPrefix(string(kept), helpdesk.Config) {
		t.Errorf("the file is now %q (error: %v)", kept, err)
	}
}

func TestReplicaIsLiveUntilSIGTERMEndsItCleanly(t *testing.T) {
	t.Parallel()
	sys := harness.Start(t, helpdesk.Config)
	harness.Get(t, sys.URL+"/healthz").Want(http.StatusOK)
	sys.Replica.Stop()
	harness.Get(t, sys.URL+"/readyz").Want(0)
	// The tests' server runs without fsync.
	if log := sys.Replica.Log(); !strings.Contains(log, "fsync is off") || !strings.Contains(log, "mode=direct") || strings.Contains(log, "synchronous_commit") {
		t.Error("the log is wrong about the database")
	}
}

func TestPrivateDatabaseKeepsItsDataAndServesKeyCommands(t *testing.T) {
	t.Parallel()
	sys := harness.NewUnmigrated(t, helpdesk.Config+"data_dir: data")
	before := sys.Agent("helper")
	sys.Serve()
	during := sys.Agent("helper")
	op := before.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))

	sys.Restart()
	sys.SignIn(harness.Approver).Approve(op)
	during.Await("op-1", "succeeded")

	postgres := harness.PostgresPID(t, sys.Dir)
	sys.Replica.Kill()
	harness.Eventually(t, "the private PostgreSQL to end with its parent", func() bool { return !harness.ProcessRuns(postgres) })
	sys.Restart()

	if replay := before.Submit("op-1", op.Tool, op.Params).Want(http.StatusOK).Operation(); replay.ID != op.ID || replay.State != "succeeded" {
		t.Errorf("the replay gave %+v", replay)
	}
	sys.Target.Expect(1, 1)
	sys.Replica.Stop()
}

func TestTheBinaryCarriesItsOwnTimeZones(t *testing.T) {
	t.Parallel()
	// The system's zone files cannot be hidden from a process, so look for the embedded archive's entry.
	if binary, err := os.ReadFile(harness.Binary(t)); err != nil || !bytes.Contains(binary, []byte("Europe/BerlinTZif")) {
		t.Errorf("the binary has no zone data (error: %v)", err)
	}
}
