package store

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

// The worst history for the search: every operation has the same content, and half of them had other content first. Some of those are recent.
const equalHistory = `
	INSERT INTO history (id, agent, operation_id, tool, run, created_at, since, version, state, target, revision, record, size,
		fingerprint, audience, attempts, is_read, erased, has_our_id, search_text)
	SELECT gen_random_uuid(), 'helper', n::text, 'open', '', at, at, 1, (ARRAY['succeeded', 'rejected', 'failed'])[1 + n % 3], 'desk', 1 + n % 2, '', 0,
		'same', '{}', 1, false, false, true, ''
	FROM generate_series(1, 30000) AS n, LATERAL (SELECT now() - make_interval(hours => 2, secs => n) AS at) AS t;
	INSERT INTO revisions SELECT id, 1, 0, true, uuid_send(id) FROM history WHERE revision > 1;
	UPDATE history SET since = now(), fingerprint = 'other' WHERE operation_id LIKE '%01';
	ANALYZE`

func TestSearchForARepeatReadsNoHistory(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, db := t.Context(), migrated.Open(t)
	err := db.Exec(pg.WithStatementTimeout(ctx, time.Minute), equalHistory)
	must(err)

	for _, mode := range []string{"force_custom_plan", "force_generic_plan"} {
		var explained []byte
		must(db.AdHoc().Tx(ctx, func(tx pg.DB) error {
			if err := tx.Exec(ctx, `SET LOCAL plan_cache_mode = `+mode+`; PREPARE `+mode+` AS `+(&EqualSearch{}).sql()); err != nil {
				return err
			}
			explain := `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) EXECUTE ` + mode + `('helper', 'same', 3600000, '{}')`
			return errors.Join(tx.Get(ctx, &explained, explain), tx.Get(ctx, &explained, explain)) // The first also reads the catalog.
		}))
		var plans []struct {
			Plan struct {
				Hit  int `json:"Shared Hit Blocks"`
				Read int `json:"Shared Read Blocks"`
			}
		}
		must(json.Unmarshal(explained, &plans))
		if pages := plans[0].Plan.Hit + plans[0].Plan.Read; pages == 0 || pages > 70 { // History has ten times as many. Planning reads most of these.
			t.Errorf("with %s it read %d pages:\n%s", mode, pages, explained)
		}
	}
}
