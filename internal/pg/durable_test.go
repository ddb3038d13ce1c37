package pg

import (
	"testing"

	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/migrations"
)

func TestEveryWriteTurnsSynchronousCommitOnAndLowersNoOtherLevel(t *testing.T) {
	url := pgtest.URL(t)
	admin := open(t, url)
	must(t, admin.Migrate(t.Context(), Migrations{Files: migrations.Files}))
	var lacking []string
	must(t, admin.Select(t.Context(), &lacking, `
		SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT IN ('goose_db_version', 'read_slots')
			AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tablename::regclass AND tgname = 'commits_durably')`))
	if len(lacking) > 0 {
		t.Errorf("the migrations that create %v must call make_commits_durable for them", lacking)
	}

	for server, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		db := open(t, url+"&pgbouncer=true&synchronous_commit="+server)
		var during, after string
		must(t, db.Get(t.Context(), &during, `INSERT INTO gone_channels VALUES ($1) RETURNING current_setting('synchronous_commit')`, server))
		must(t, db.Get(t.Context(), &after, `SHOW synchronous_commit`))
		if during != want || after != server {
			t.Errorf("with %s, the write had %s and left the session with %s", server, during, after)
		}
	}
}
