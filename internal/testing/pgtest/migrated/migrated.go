// Package migrated gives a test a database with our schema. It stands apart from pgtest, which package pg's own tests import.
package migrated

import (
	"database/sql"
	"errors"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/migrations"
)

// template is migrated once for each server. Copying it is far quicker than migrating.
const template = "migrated"

var makeTemplate sync.Once

// URL returns the address of a new database, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	makeTemplate.Do(func() { must(t, createTemplate(t)) })
	url := pgtest.CopyOf(t, template)
	db, err := sql.Open("postgres", url)
	must(t, err)
	defer db.Close()
	// With the template's row, the copy would be taken for a restored backup.
	_, err = db.Exec(`DELETE FROM lineage; INSERT INTO lineage (cluster, timeline, tables, folder) SELECT * FROM database_place()`)
	must(t, err)
	return url
}

// Open is URL, opened. It is closed when the test ends.
func Open(t testing.TB) pg.DB {
	t.Helper()
	db, err := pg.Open(t.Context(), URL(t))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// createTemplate holds a lock, since several test binaries may share the server.
func createTemplate(t testing.TB) error {
	server, err := sql.Open("postgres", pgtest.URLOf(t, "postgres"))
	if err != nil {
		return err
	}
	defer server.Close()
	server.SetMaxOpenConns(1) // The lock is the session's.
	if _, err := server.Exec(`SELECT pg_advisory_lock(0)`); err != nil {
		return err
	}
	var exists bool
	if err := server.QueryRow(`SELECT count(*) > 0 FROM pg_database WHERE datname = $1`, template).Scan(&exists); err != nil || exists {
		return err
	}
	if _, err := server.Exec(`CREATE DATABASE ` + template + ` TEMPLATE template0`); err != nil {
		return err
	}
	db, err := pg.Open(t.Context(), pgtest.URLOf(t, template))
	if err != nil {
		return err
	}
	return errors.Join(db.Migrate(t.Context(), pg.Migrations{Files: migrations.Files}), db.Close())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
