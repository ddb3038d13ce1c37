package pg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/countersign/countersign/internal/msg"
)

// migrationTimeout allows for a migration that rewrites a large table.
const migrationTimeout = time.Hour

var errLockTaken = errors.New("another replica is migrating")

// Migrations are the goose migrations in Files.
type Migrations struct {
	Files fs.FS
	// Before has work to do just before the migration with that number. It must be safe to interrupt and repeat.
	Before map[int64]func(context.Context) error
	// Log is told of each step of an upgrade.
	Log *slog.Logger
}

// Migrate applies those that are pending, each in one transaction, so an interrupted upgrade goes on where it stopped.
// It refuses a database that has had a later one. Replicas that start together are serialized by a
// transaction-level advisory lock, which works behind a pooler and is freed at once if its holder dies.
func (db DB) Migrate(ctx context.Context, m Migrations) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, db.adHoc.DB, m.Files,
		goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	ctx = WithStatementTimeout(ctx, migrationTimeout)
	for {
		err := db.Tx(ctx, func(tx DB) error { return migrateLocked(ctx, tx, provider, m) })
		// A migration may deadlock with a replica that is still serving. It is one transaction, so it can run again.
		if !errors.Is(err, errLockTaken) && !showed(err, msg.DatabaseDeadlock) {
			return err
		}
		// Wait outside the transaction, so as not to use up the pooled connections that the lock's holder needs.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func migrateLocked(ctx context.Context, tx DB, provider *goose.Provider, m Migrations) error {
	var locked bool
	err := tx.Get(ctx, &locked, `
		SELECT pg_try_advisory_xact_lock(hashtextextended('migrations', 0))
		FROM set_config('idle_in_transaction_session_timeout', '0', true)`)
	if err != nil {
		return err
	}
	if !locked {
		return errLockTaken
	}
	if err := m.applyPending(ctx, provider); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

func (m Migrations) applyPending(ctx context.Context, provider *goose.Provider) error {
	current, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	if current > sources[len(sources)-1].Version {
		return errors.New("a newer version of Countersign has upgraded this database, and this one cannot run on it")
	}
	pending := slices.DeleteFunc(sources, func(s *goose.Source) bool { return s.Version <= current })
	for i, source := range pending {
		if current > 0 && m.Log != nil { // A new database takes no time.
			m.Log.Info("migrating the database", "step", i+1, "of", len(pending), "file", source.Path)
		}
		if before := m.Before[source.Version]; before != nil {
			if err := before(ctx); err != nil {
				return err
			}
		}
		if _, err := provider.UpTo(ctx, source.Version); err != nil {
			return err
		}
	}
	return nil
}
