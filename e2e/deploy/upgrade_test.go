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
	sys := harness.NewUnmigrated(t, titled.Config)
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

// withFormat2Copies loads the dump of storage format 2, and adds copies of one operation with all its rows. They are later than the rest.
func withFormat2Copies(t testing.TB, count int) *harness.System {
	sys := harness.NewUnmigrated(t, releasedTeamConfig)
	statements, err := os.ReadFile("../testdata/release-2.sql")
	if err != nil {
		t.Fatal(err)
	}
	sys.DB().MustExec(string(statements) + fmt.Sprintf(`RESET ALL;
		CREATE TEMP TABLE model AS SELECT * FROM operations WHERE operation_id = 'succeeded';
		CREATE TEMP TABLE copies AS SELECT n, ('ffffffff-0000-7000-8000-' || lpad(n::text, 12, '0'))::uuid AS id, sha256(int4send(n)) AS fingerprint
			FROM generate_series(1, %d) AS n;
		INSERT INTO operations (id, operation_id, fingerprint, %[2]s) SELECT c.id, 'copy-' || n, c.fingerprint, %[2]s FROM copies c, model;
		INSERT INTO revisions SELECT c.id, number, c.fingerprint, content FROM copies c, revisions WHERE operation = (SELECT id FROM model);
		INSERT INTO events SELECT c.id, seq, at + n * interval '1 s', kind, actor, state, digest, note, evidence, evidence_hash, prev, hash, message
			FROM copies c, (SELECT * FROM events WHERE chain = (SELECT id::text FROM model)) AS e ORDER BY n, seq;
		ANALYZE`, count, `agent, tool, run, created_at, version, format, format_version, state, target, revision, result, record,
			audience, attempts, needs_operator, erased, since`))
	return sys
}

func BenchmarkMoveToFormat3(b *testing.B) {
	sys := withFormat2Copies(b, b.N)
	harness.Binary(b)
	b.ResetTimer()

	command := sys.Command("keys", "list")
	peak := command.WatchMemory()

	b.StopTimer()
	command.Succeeds()
	if sys.CountOperations() < b.N {
		b.Fatal("not all were moved")
	}
	b.ReportMetric(float64(peak), "peak-MB")
}

func TestAnInterruptedMoveToFormat3GoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	sys := withFormat2Copies(t, 2500) // They make three batches.
	sys.DB().MustExec(`UPDATE operations SET record = '{"stale": "cannot be read"}' WHERE operation_id = 'copy-1';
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
