package pg

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

const trialWrite = `INSERT INTO t VALUES (0)`

func run(t *testing.T, db DB, statement string) {
	t.Helper()
	err := db.Exec(t.Context(), statement)
	must(t, err)
}

func wantUnavailable(t *testing.T, err error, cause string) {
	t.Helper()
	if !fault.Is(err, fault.Unavailable) || IsStatementError(err) || fault.From(err).RetryAfter == 0 || !strings.Contains(fault.From(err).Message.String(), cause) {
		t.Errorf("err = %v, want unavailable because of %q", err, cause)
	}
}

// skipUnreadyTime has the effect of waiting for unreadyFor.
func skipUnreadyTime(db DB) {
	if last := db.server.lastFailure.Load(); last != nil {
		db.server.lastFailure.Store(&failure{err: last.err})
	}
}

func raise(code string) string {
	return fmt.Sprintf(`DO $$ BEGIN RAISE 'simulated' USING ERRCODE = '%s'; END $$`, code)
}

func TestOnlyAFaultOfTheStatementCountsAsRolledBack(t *testing.T) {
	db := open(t, pgtest.URL(t))
	for code, cause := range map[string]string{
		"25006": "read-only", "53100": "disk is full", "53200": "out of memory", "53300": "too many connections", "53400": "resources",
		"57014": "statement timeout", "55P03": "lock timeout", "57P01": "shutting down", "58030": "I/O", "40P01": "deadlock", "40001": "conflicted",
	} {
		err := db.Exec(t.Context(), raise(code))
		wantUnavailable(t, err, cause)
	}
	for _, code := range []string{"23505", "22021", "54000", "P0001"} {
		if err := db.Exec(t.Context(), raise(code)); !IsStatementError(err) || fault.Is(err, fault.Unavailable) {
			t.Errorf("%s: err = %v, want rolled back", code, err)
		}
	}
}

func TestADeadlockABadRowOrASlowReportLeavesTheReplicaReady(t *testing.T) {
	db := open(t, pgtest.URL(t))
	_ = db.Exec(t.Context(), raise("40P01"))
	_ = db.Exec(t.Context(), raise("23505"))
	_ = db.AdHoc().Exec(t.Context(), raise("57014"))
	must(t, db.Ready(t.Context(), raise("53100")))
}

func TestAFullDiskFailsReadinessUntilATrialWriteSucceeds(t *testing.T) {
	db := open(t, pgtest.URL(t))
	run(t, db, `CREATE TABLE t (n int);
		CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no space' USING ERRCODE = '53100'; END $$;
		CREATE TRIGGER no_space BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION no_space()`)
	var n int
	wantUnavailable(t, db.Get(t.Context(), &n, `INSERT INTO t VALUES ($1) RETURNING n`, 1), "full")
	wantUnavailable(t, db.Ready(t.Context(), trialWrite), "full")
	skipUnreadyTime(db)
	wantUnavailable(t, db.Ready(t.Context(), trialWrite), "full")

	run(t, db, `DROP TRIGGER no_space ON t`)
	skipUnreadyTime(db)
	must(t, db.Ready(t.Context(), trialWrite))
	if must(t, db.Get(t.Context(), &n, `SELECT count(*) FROM t`)); n != 0 {
		t.Errorf("the trial left %d rows", n)
	}
}

func TestConnectionsOpenedWhileReadOnlyAreReplaced(t *testing.T) {
	url := pgtest.URL(t)
	admin := open(t, url)
	var name string
	must(t, admin.Get(t.Context(), &name, `SELECT current_database()`))
	run(t, admin, `CREATE TABLE t (n int); ALTER DATABASE `+name+` SET default_transaction_read_only = on`)
	db := open(t, url)
	err := db.Exec(t.Context(), trialWrite)
	wantUnavailable(t, err, "read-only")
	skipUnreadyTime(db)
	wantUnavailable(t, db.Ready(t.Context(), trialWrite), "read-only")
	run(t, db.AdHoc(), `TABLE t`)

	run(t, admin, `ALTER DATABASE `+name+` RESET default_transaction_read_only`)
	for deadline := time.Now().Add(time.Minute); db.Ready(t.Context(), trialWrite) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never became ready")
		}
	}
	run(t, db, trialWrite)
	run(t, db.AdHoc(), trialWrite)
}

func TestUnsafeSettingsAreNamed(t *testing.T) {
	url := pgtest.URL(t) // Its server runs without fsync and full_page_writes.
	got, err := open(t, url+"&synchronous_commit=off").UnsafeSettings(t.Context())
	if !slices.Equal(got, []string{"fsync", "full_page_writes"}) {
		t.Errorf("got %q (%v)", got, err)
	}
}
