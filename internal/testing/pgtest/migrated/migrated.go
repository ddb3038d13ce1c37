// Package migrated gives a test a database with our schema. It stands apart from pgtest, which package pg's own tests import.
package migrated

import (
	"testing"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/migrations"
)

// Open returns a new database, which is closed and dropped when the test ends.
func Open(t testing.TB) pg.DB {
	t.Helper()
	db, err := pg.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := db.Migrate(t.Context(), pg.Migrations{Files: migrations.Files}); err != nil {
		t.Fatal(err)
	}
	return db
}
