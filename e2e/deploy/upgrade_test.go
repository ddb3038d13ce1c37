package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

// startReleased serves the latest release.
func startReleased(t *testing.T) *harness.System {
	t.Helper()
	harness.Binary(t) // Built later, it would outlast the request in flight.
	sys := harness.New(t, titled.Config)
	sys.Released = true
	sys.Serve()
	return sys
}

func TestAReleaseThatRunsThroughAnUpgradeWritesAndSendsNothing(t *testing.T) {
	t.Parallel()
	sys := startReleased(t)
	helper, approver, operator := sys.Agent("helper"), sys.SignIn(harness.Approver), sys.SignIn(harness.Operator)
	pending := titled.Create(helper, "pending", "open")
	approval, pause := approver.Open(pending).Form("approve"), operator.Get("/targets").FormAt(`form[action="/agents/helper/pause"]`)
	gate := sys.Target.Gate()
	sys.Target.OnWrite(harness.StoreThen(gate.Then(harness.Answer)))
	inFlight := titled.Create(helper, "in-flight", "open")
	approver.Approve(inFlight)
	gate.Await(1)

	sys.Released = false
	sys.Command("keys", "list").Succeeds() // Any command migrates.
	before, events := snapshotRows(t, sys, pending, inFlight), sys.Count(`SELECT count(*) FROM events`)
	gate.Release()
	approval.Submit().Want(http.StatusInternalServerError)
	pause.Submit().Want(http.StatusInternalServerError)
	helper.Cancel("pending").Want(http.StatusInternalServerError)
	helper.Submit("late", "note", titled.Params("late")).Want(http.StatusInternalServerError)
	sys.Replica.Kill()
	sys.Released = true
	if log := sys.Command("serve").Fails(); !strings.Contains(log, "a newer version of Countersign") {
		t.Errorf("the release does not say why it stops: %s", log)
	}
	wantRowsUnchanged(t, sys, before, pending, inFlight)
	if now := sys.Count(`SELECT count(*) FROM events`); now != events || sys.CountOperations() != 2 {
		t.Errorf("the release has stored an operation, or %d events", now-events)
	}

	sys.Released = false
	sys.Advance(time.Minute) // The lease runs out, and the lookup finds the write whose answer could not be stored.
	sys.Restart()
	approver.Approve(pending)
	helper.Await("pending", "succeeded")
	helper.Await("in-flight", "succeeded")
	titled.WantSent(t, sys, "pending", "in-flight")
	sys.Command("audit", "verify").Succeeds()
}

func TestADatabaseThatALaterVersionHasMigratedIsRefused(t *testing.T) {
	t.Parallel()
	r := startStorage(t)
	r.Replica.Stop()
	r.Tamper(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	for _, command := range [][]string{{"serve"}, {"keys", "list"}} {
		if log := r.Command(command...).Fails(); !strings.Contains(log, "a newer version of Countersign has upgraded this database") {
			t.Errorf("%s does not say why it stops: %s", command, log)
		}
	}
}

func TestAnInterruptedMoveToFormat3GoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	sys := newProxiedSystem(t, releasedTeamConfig)
	statements, err := os.ReadFile("../testdata/release-2.sql")
	if err != nil {
		t.Fatal(err)
	}
	// The copies are later than the dump's own operations, and make three batches. The first of them cannot be read.
	sys.DB().MustExec(string(statements) + `RESET ALL;
		CREATE TABLE copies AS SELECT o.*, n FROM operations o, generate_series(1, 2500) AS n WHERE operation_id = 'rejected';
		UPDATE copies SET id = ('ffffffff-0000-7000-8000-' || lpad(n::text, 12, '0'))::uuid, operation_id = 'copy-' || n,
			record = CASE n WHEN 1 THEN '{"stale": 1}' ELSE record END;
		ALTER TABLE copies DROP n;
		INSERT INTO operations TABLE copies;
		CREATE FUNCTION stop() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF to_regclass('history') IS NOT NULL AND NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 'stop') AND tg_tag = 'CREATE VIEW' THEN
				ALTER TABLE history ADD CONSTRAINT stop CHECK (operation_id <> 'copy-1500');
			END IF;
		END $$;
		CREATE EVENT TRIGGER stop ON ddl_command_end EXECUTE FUNCTION stop()`)
	total := sys.Count(`SELECT count(*) FROM operations`)

	sys.Command("keys", "list").Fails()
	if moved := sys.CountOperations(); moved != 1000 {
		t.Fatalf("%d operations were moved before the failure, want one batch", moved)
	}
	sys.Tamper(`DROP EVENT TRIGGER stop; ALTER TABLE history DROP CONSTRAINT stop`)
	resumed := sys.Command("keys", "list")
	resumed.Succeeds()

	counted := sys.Count(`SELECT sum(count) FROM hourly_counts WHERE kind = 'state'`)
	if !strings.Contains(resumed.Log(), fmt.Sprintf("moved=1000 of=%d", total)) || sys.CountOperations() != total || counted != total {
		t.Errorf("%d of %d operations have arrived, and %d are counted: %s", sys.CountOperations(), total, counted, resumed.Log())
	}
}
