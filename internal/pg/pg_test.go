package pg

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) DB {
	t.Helper()
	db, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// relay stands before PostgreSQL, and can lose its next reply or all of them.
type relay struct{ cutNext, silent atomic.Bool }

func openThroughRelay(t *testing.T) (DB, *relay) {
	t.Helper()
	target, err := url.Parse(pgtest.URL(t))
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r, server := &relay{}, target.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client, server)
		}
	}()
	target.Host = listener.Addr().String()
	return open(t, target.String()), r
}

func (r *relay) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := server.Read(buffer)
		if err != nil || r.cutNext.Swap(false) {
			return
		}
		if !r.silent.Load() {
			_, _ = client.Write(buffer[:n])
		}
	}
}

func TestAWriteWhoseReplyIsLostRunsOnce(t *testing.T) {
	db, relay := openThroughRelay(t)
	err := db.Exec(t.Context(), `CREATE TABLE t (n int)`)
	must(t, err)
	err = db.Exec(t.Context(), `INSERT INTO t VALUES ($1)`, 0)
	must(t, err)

	relay.cutNext.Store(true)
	if err := db.Exec(t.Context(), `INSERT INTO t VALUES ($1)`, 1); !fault.Is(err, fault.Unavailable) || IsStatementError(err) {
		t.Errorf("err = %v, want unavailable", err)
	}
	var rows int
	must(t, db.Get(t.Context(), &rows, `SELECT count(*) FROM t WHERE n = 1`))
	if rows != 1 {
		t.Errorf("the statement ran %d times", rows)
	}
}

func TestASilentDatabaseFailsTheCallAndThePoolRecovers(t *testing.T) {
	db, relay := openThroughRelay(t)
	relay.silent.Store(true)
	if _, err := db.Now(WithStatementTimeout(t.Context(), 200*time.Millisecond)); !fault.Is(err, fault.Unavailable) {
		t.Errorf("err = %v, want unavailable", err)
	}
	relay.silent.Store(false)
	_, err := db.Now(t.Context())
	must(t, err)
}

// fillPool leaves that many idle connections, and returns their server processes.
func fillPool(t *testing.T, db DB, count int) (processes []int) {
	t.Helper()
	if count == 0 {
		return nil
	}
	must(t, db.Tx(t.Context(), func(tx DB) error {
		processes = append(fillPool(t, db, count-1), 0)
		return tx.Get(t.Context(), &processes[count-1], `SELECT pg_backend_pid()`)
	}))
	return processes
}

func TestASlowStatementCostsOnlyItsOwnConnection(t *testing.T) {
	db := open(t, pgtest.URL(t))
	before := fillPool(t, db, 4)
	err := db.Exec(WithStatementTimeout(t.Context(), 100*time.Millisecond), `SELECT pg_sleep(1)`)
	if !fault.Is(err, fault.Unavailable) {
		t.Errorf("err = %v, want unavailable", err)
	}
	after := fillPool(t, db, 4)
	replaced := slices.DeleteFunc(after, func(process int) bool { return slices.Contains(before, process) })
	if len(replaced) != 1 {
		t.Errorf("%d connections were replaced", len(replaced))
	}
}

func TestOneSilentPingDiscardsTheIdleConnections(t *testing.T) {
	db, relay := openThroughRelay(t)
	fillPool(t, db, 6)
	relay.silent.Store(true)
	for range 2 {
		_, _ = db.Now(WithStatementTimeout(t.Context(), 100*time.Millisecond))
	}
	if db.server.generation.Load() != 1 || db.server.timeouts.Load() != 2 {
		t.Errorf("after %d timeouts the generation is %d", db.server.timeouts.Load(), db.server.generation.Load())
	}
}

func TestThePoolRecoversFromAnErrorReplyAndADroppedSocket(t *testing.T) {
	db := open(t, pgtest.URL(t))
	if err := db.Exec(t.Context(), `SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep($1)`, 5); !fault.Is(err, fault.Unavailable) {
		t.Errorf("err = %v, want unavailable", err)
	}
	_, err := db.Now(t.Context())
	must(t, err)
}

func TestStatementsArePreparedOnADirectConnection(t *testing.T) {
	db := open(t, pgtest.URL(t))
	var prepared int
	must(t, db.Get(t.Context(), &prepared, `SELECT count(*) FROM pg_prepared_statements WHERE $1`, true))
	if prepared != 1 {
		t.Errorf("%d statements are prepared", prepared)
	}
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	db, stop := open(t, pgtest.URL(t)), errors.New("stop")
	err := db.Tx(t.Context(), func(tx DB) error {
		err := tx.Exec(t.Context(), `CREATE TABLE t (n int)`)
		return errors.Join(err, stop)
	})
	if missing := db.Exec(t.Context(), `TABLE t`); !errors.Is(err, stop) || !IsStatementError(missing) {
		t.Errorf("Tx = %v; reading its table = %v", err, missing)
	}
}

func TestAStatementThatFailsToCommitGivesNoRows(t *testing.T) {
	db, ctx := open(t, pgtest.URL(t)), t.Context()
	must(t, db.Exec(ctx, `CREATE TABLE once (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO once VALUES (7)`))
	const again = `INSERT INTO once VALUES ($1) RETURNING n`
	var all []int
	if err := db.Select(ctx, &all, again, 7); err == nil || all != nil {
		t.Errorf("Select gave %v, and %v", all, err)
	}
	var one int
	if err := db.Get(ctx, &one, again, 7); err == nil || one != 0 {
		t.Errorf("Get gave %v, and %v", one, err)
	}
}

func TestWaitingForALockDoesNotUseUpATransactionsTime(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, pgtest.URL(t)), WithStatementTimeout(t.Context(), 2*time.Second)
	// Neither the wait nor any statement takes a second, but together they take three.
	work := func(tx DB) (err error) {
		for i := 0; i < 5 && err == nil; i++ {
			err = tx.Exec(ctx, `SELECT pg_sleep(0.5)`)
		}
		return err
	}
	waiter := make(chan error)
	must(t, db.Locked(ctx, "busy", func(tx DB) error {
		go func() { waiter <- db.Locked(ctx, "busy", work) }()
		return tx.Exec(ctx, `SELECT pg_sleep(0.5)`)
	}))
	must(t, <-waiter)
}

func TestACommitHasItsOwnTime(t *testing.T) {
	t.Parallel()
	db, ctx := open(t, pgtest.URL(t)), WithStatementTimeout(t.Context(), 2*time.Second)
	must(t, db.Tx(ctx, func(tx DB) error {
		err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`)
		time.Sleep(2 * time.Second) // What was left of that statement's time runs out.
		return err
	}))
}

func TestColumnsCarryEveryTypeAndNull(t *testing.T) {
	db, id, at := open(t, pgtest.URL(t)), uuid.New(), time.Date(2026, 3, 1, 2, 3, 4, 5000, time.UTC)
	columns := NewColumns(6)
	columns.Add(`政"\{`, []byte{0, 255}, -7, true, id, at)
	columns.Add("", []byte(nil), 0, false, uuid.Nil, time.Time{})
	var got []string
	must(t, db.Select(t.Context(), &got, `SELECT concat_ws('|', a, b, c, d, e, f AT TIME ZONE 'UTC') FROM `+
		Shape{"a text", "b bytea", "c bigint", "d bool", "e uuid", "f timestamptz"}.Unnest(1)+` AS r`, Args(columns)...))
	if len(got) != 2 || got[0] != `政"\{|\x00ff|-7|t|`+id.String()+`|2026-03-01 02:03:04.000005` || got[1] != `|0|f|`+uuid.Nil.String() {
		t.Errorf("got %q", got)
	}
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.URL(t)
	var replicas sync.WaitGroup
	for range 4 {
		db := open(t, url)
		replicas.Go(func() {
			if err := db.Migrate(t.Context(), Migrations{Files: migrations.Files}); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	var applied int
	must(t, open(t, url).Get(t.Context(), &applied, `SELECT count(*) FROM goose_db_version WHERE version_id = 1`))
	if applied != 1 {
		t.Errorf("the first migration was applied %d times", applied)
	}
}
