// Package pg is the way to PostgreSQL: a pool on which no statement runs twice
// and none blocks for ever, transactions, and migrations.
//
// It uses no LISTEN and no session locks, so it works behind a pooler in
// transaction mode. It keeps session state only on the main pool's direct
// connections: prepared statements and six planner settings, both for speed
// (see session.go). The SQL function database_has_moved also keeps a cache, which any session can share.
package pg

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

const (
	// statementTimeout bounds a statement, including its wait for a connection. It is
	// how long a caller can hang on a database that has gone silent.
	statementTimeout = 5 * time.Second
	// The pools are small because the busy paths batch their statements (package batch).
	poolSize, adHocPoolSize = 12, 4
)

// DB runs statements on a pool or, inside Tx, on that transaction.
type DB struct {
	pool, adHoc *sqlx.DB
	querier     sqlx.ExtContext
	server      *server
}

// Open connects to the database that url names, and checks that it answers.
func Open(ctx context.Context, url string) (DB, error) {
	parsed, err := parseSettings(url)
	if err != nil {
		return DB{}, fmt.Errorf("database_url: %w", err)
	}
	s := &server{settings: parsed}
	pool, adHoc := newPool(connector{server: s}, poolSize), newPool(connector{server: s, adHoc: true}, adHocPoolSize)
	db := DB{pool: pool, adHoc: adHoc, querier: pool, server: s}
	if _, err := db.Now(ctx); err != nil {
		failed := *fault.From(err)
		advice := " " + msg.SafeToRepeat.String() // There is no request yet that could be repeated.
		failed.Message = msg.Verbatim(strings.TrimSuffix(failed.Message.String(), advice))
		return DB{}, errors.Join(fmt.Errorf("connect to PostgreSQL: %w", &failed), db.Close())
	}
	return db, nil
}

var startOfWord = regexp.MustCompile(`([a-z])([A-Z])`)

// columnOf names the column that a field with no `db` tag is read from: operation_id for OperationID.
func columnOf(field string) string {
	return strings.ToLower(startOfWord.ReplaceAllString(field, "${1}_$2"))
}

func newPool(c connector, size int) *sqlx.DB {
	pool := sqlx.NewDb(sql.OpenDB(c), "postgres")
	pool.MapperFunc(columnOf)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return pool
}

// AdHoc is for lists and reports, whose best plan depends on their arguments.
// They are planned each time, on connections of their own, so a slow one holds up no operation.
func (db DB) AdHoc() DB {
	return DB{pool: db.adHoc, adHoc: db.adHoc, querier: db.adHoc, server: db.server}
}

func (db DB) Close() error { return errors.Join(db.pool.Close(), db.adHoc.Close()) }

// Now reads the database's clock, the only one that replicas share.
func (db DB) Now(ctx context.Context) (time.Time, error) {
	var now time.Time
	err := db.Get(ctx, &now, `SELECT statement_timestamp()`)
	return now.UTC(), err
}

// Get scans one row into dest, or returns sql.ErrNoRows.
func (db DB) Get(ctx context.Context, dest any, query string, args ...any) error {
	return read(ctx, dest, func(ctx context.Context) error {
		return sqlx.GetContext(ctx, db.querier, dest, query, args...)
	})
}

// Select scans every row into the slice that dest points to.
func (db DB) Select(ctx context.Context, dest any, query string, args ...any) error {
	return read(ctx, dest, func(ctx context.Context) error {
		return sqlx.SelectContext(ctx, db.querier, dest, query, args...)
	})
}

// read clears dest if scan fails. Rows arrive before their statement commits, so they may tell of what never happened.
func read(ctx context.Context, dest any, scan func(context.Context) error) error {
	err := withTimeout(ctx, scan)
	if err != nil {
		reflect.ValueOf(dest).Elem().SetZero()
	}
	return err
}

// Each is Stream for one long query, and so for one snapshot of all history.
func Each[Row any](ctx context.Context, db DB, query string, args []any, fn func(Row) error) error {
	return Stream(WithStatementTimeout(ctx, 24*time.Hour), db.AdHoc(), query, args, fn)
}

// Stream hands each row of a query to fn as it arrives.
func Stream[Row any](ctx context.Context, db DB, query string, args []any, fn func(Row) error) error {
	return withTimeout(ctx, func(ctx context.Context) error {
		rows, err := db.querier.QueryxContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var row Row
			if err := rows.StructScan(&row); err != nil {
				return err
			}
			if err := fn(row); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// Exec runs a statement that gives no rows.
func (db DB) Exec(ctx context.Context, query string, args ...any) error {
	_, err := db.Affect(ctx, query, args...)
	return err
}

// Affect is Exec, and returns how many rows the statement changed.
func (db DB) Affect(ctx context.Context, query string, args ...any) (rows int64, err error) {
	err = withTimeout(ctx, func(ctx context.Context) error {
		result, err := db.querier.ExecContext(ctx, query, args...)
		if err == nil {
			rows, _ = result.RowsAffected() // Statements without a count touch none.
		}
		return err
	})
	return rows, err
}

// Tx runs fn in a transaction. fn must use only tx: waiting for a second
// connection while holding one can hang the pool. After an Unavailable error
// the transaction may or may not have committed.
//
// The wait for a connection and each statement have a time limit, but the whole has none. Under one,
// everyone in a long queue for a lock would run out of time just after getting it, and nobody would commit.
func (db DB) Tx(ctx context.Context, fn func(tx DB) error) error {
	var connection *sqlx.Conn
	err := withTimeout(ctx, func(ctx context.Context) (err error) {
		connection, err = db.pool.Connx(ctx)
		return err
	})
	if err != nil {
		return err
	}
	defer connection.Close()
	// If the caller gives up, its next statement fails. database/sql would roll back in the middle of one.
	tx, err := connection.BeginTxx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // A no-op after Commit; otherwise fn's error is the one to report.
	if err := fn(DB{querier: tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// Locked is Tx under the advisory lock of that name, which it takes in the same round trip as BEGIN.
func (db DB) Locked(ctx context.Context, name string, fn func(tx DB) error) error {
	return db.Tx(context.WithValue(ctx, lockKey{}, name), fn)
}

type lockKey struct{}

func lockSQL(name string) string {
	return `SELECT pg_advisory_xact_lock(hashtextextended(` + name + `, 0))`
}

// Lock waits for the advisory lock of that name, and holds it until the transaction
// ends. Later statements see all that earlier holders committed.
func (db DB) Lock(ctx context.Context, name string) error {
	return db.Exec(ctx, lockSQL("$1"), name)
}

type timeoutKey struct{}

// WithStatementTimeout gives statements under ctx this time limit in place of statementTimeout.
func WithStatementTimeout(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, timeoutKey{}, limit)
}

func timeoutOf(ctx context.Context) time.Duration {
	if limit, ok := ctx.Value(timeoutKey{}).(time.Duration); ok {
		return limit
	}
	return statementTimeout
}

// withTimeout runs fn under the statement timeout, and reports running out of it as Unavailable.
func withTimeout(ctx context.Context, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeoutOf(ctx))
	defer cancel()
	err := fn(ctx)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return notAnswering.unavailable(err)
	}
	return err
}
