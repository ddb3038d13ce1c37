package pg_test

import (
	"testing"
	"testing/fstest"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

func TestAMigrationThatLosesADeadlockIsRunAgain(t *testing.T) {
	db, err := pg.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// A sequence is not rolled back, so only the first try fails.
	files := fstest.MapFS{
		"00001_count.sql": {Data: []byte("-- +goose Up\nCREATE SEQUENCE tries;")},
		"00002_lose.sql":  {Data: []byte("-- +goose Up\nDO $$ BEGIN IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; END $$;")},
	}

	err = db.Migrate(t.Context(), pg.Migrations{Files: files})

	var tries int
	if err != nil || db.Get(t.Context(), &tries, `SELECT last_value FROM tries`) != nil || tries != 2 {
		t.Errorf("after %d tries: %v", tries, err)
	}
}
