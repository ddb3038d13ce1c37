package pgtest_test

import (
	"database/sql"
	"net/url"
	"os"
	"testing"

	"github.com/countersign/countersign/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func open(t *testing.T, address string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestEachCallGivesAnEmptyDatabaseOverLoopback(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := pgtest.URL(t)
			if u, err := url.Parse(address); err != nil || u.Hostname() != "127.0.0.1" {
				t.Fatalf("URL = %q (%v), want one on 127.0.0.1", address, err)
			}
			if _, err := open(t, address).Exec("CREATE TABLE only_once ()"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestTheDatabaseIsDroppedEvenWithAConnectionLeftOpen(t *testing.T) {
	var leaked *sql.DB
	outer := t
	t.Run("leaks", func(t *testing.T) {
		leaked = open(outer, pgtest.URL(t))
		if err := leaked.Ping(); err != nil {
			t.Fatal(err)
		}
	})
	if _, err := leaked.Exec("SELECT 1"); err == nil {
		t.Fatal("the database outlived its test")
	}
}
