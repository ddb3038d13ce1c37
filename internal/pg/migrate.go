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

// Migrate applies the goose migrations in files. Replicas that start together are serialized by a
// transaction-level advisory lock, which works behind a pooler and is freed at once if its holder dies.
func (db DB) Migrate(ctx context.Context, files fs.FS) error {
	return db.MigrateAndLog(ctx, files, slog.New(slog.DiscardHandler))
}

// MigrateAndLog is Migrate, and logs each step of an upgrade. Each is one transaction, so an interrupted upgrade goes on where it stopped.
func (db DB) MigrateAndLog(ctx context.Context, files fs.FS, log *slog.Logger) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, db.adHoc.DB, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	ctx = WithStatementTimeout(ctx, migrationTimeout)
	for {
		err := db.Tx(ctx, func(tx DB) error { return migrateLocked(ctx, tx, provider, log) })
		// A migration locks several tables, and may deadlock with a replica that is still serving. It is one transaction, so it can be run again.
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

func migrateLocked(ctx context.Context, tx DB, provider *goose.Provider, log *slog.Logger) error {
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
	if err := applyPending(ctx, provider, log); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

func applyPending(ctx context.Context, provider *goose.Provider, log *slog.Logger) error {
	current, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(provider.ListSources(), func(s *goose.Source) bool { return s.Version <= current })
	for i, source := range pending {
		if current > 0 { // A new database takes no time.
			log.Info("migrating the database", "step", i+1, "of", len(pending), "file", source.Path)
		}
		if _, err := provider.UpTo(ctx, source.Version); err != nil {
			return err
		}
	}
	return nil
}
