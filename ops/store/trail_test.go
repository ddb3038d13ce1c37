package store

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
	"github.com/countersign/countersign/ops/lifecycle"
)

// The worst history for a trail's queries: in the last hour, one agent has made many equal reads, half of them in one run and
// one conversation. Older ones had waited for a person. Many other scopes have trails and followed links.
const longTrails = `
	INSERT INTO history (id, agent, operation_id, tool, run, conversation, created_at, since, version, state, target, revision,
		record, size, fingerprint, audience, attempts, is_read, erased, has_our_id, search_text, waited)
	SELECT (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || '7000' || lpad(to_hex(n), 16, '0'))::uuid,
		'helper', n::text, 'fetch', CASE WHEN n % 2 = 0 THEN 'long' ELSE n::text END,
		CASE WHEN n % 2 = 0 THEN '00000000-0000-0000-0000-000000000001' ELSE gen_random_uuid() END, at, at, 1, 'succeeded', 'web', 1,
		repeat('x', 500)::bytea, 500, 'same', '{}', 1, true, false, true, '', CASE WHEN n > 20000 THEN 5 END
	FROM generate_series(1, 24000) AS n,
		LATERAL (SELECT now() - n * interval '100 ms' - CASE WHEN n > 20000 THEN interval '1 hour' ELSE '0' END AS at) AS t;
	INSERT INTO trails SELECT id, id, now(), now() + interval '1 hour', 'fetch', 'untrusted' FROM history;
	INSERT INTO followed_links SELECT id, id, now() + interval '1 hour', 2, 'hash' FROM history;
	ANALYZE`

// rowsRead counts the rows and index entries that fn reads.
func rowsRead(ctx context.Context, db pg.DB, fn func(*Store) error) (rows int, err error) {
	const readSoFar = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace`
	err = db.Tx(ctx, func(tx pg.DB) error {
		var before, after int
		err := errors.Join(
			tx.Exec(ctx, `SET LOCAL max_parallel_workers_per_gather = 0`),
			tx.Get(ctx, &before, readSoFar),
			fn(&Store{db: tx}),
			tx.Get(ctx, &after, readSoFar),
		)
		rows = after - before
		return err
	})
	return rows, err
}

func TestATrailsQueriesReadFewRowsOfALongHistory(t *testing.T) {
	ctx, db := t.Context(), migrated.Open(t)
	if err := db.Exec(pg.WithStatementTimeout(ctx, time.Minute), longTrails); err != nil {
		t.Fatal(err)
	}
	now, err := db.Now(ctx)
	if err != nil {
		t.Fatal(err)
	}
	o := &lifecycle.New(identity.Caller{Agent: "helper"}, lifecycle.Intent{Tool: "fetch", Run: "long"}, "next", now).Brief
	o.Conversation, o.Labels = uuid.UUID{15: 1}, []string{"untrusted"}
	const window = 50
	earlierCalls := func(o *lifecycle.Brief, before time.Time, want int) func(*Store) error {
		return func(s *Store) error {
			calls, err := s.EarlierCalls(ctx, o, Window{Before: before, Calls: window, Bytes: 1 << 20})
			if err == nil && len(calls) != want {
				return fmt.Errorf("it found %d calls, want %d", len(calls), want)
			}
			return err
		}
	}
	forSomeone := &lifecycle.New(identity.Caller{Agent: "helper", User: &identity.User{}}, lifecycle.Intent{}, "next", now).Brief

	for name, c := range map[string]struct {
		most int
		run  func(*Store) error
	}{
		"noting a reply":    {20, func(s *Store) error { return s.NoteRetold(ctx, []lifecycle.Brief{*o}) }},
		"reading the trail": {20, func(s *Store) error { return errorOf(s.Trail(ctx, o)) }},
		"forgetting":        {20, func(s *Store) error { return s.ForgetOldTrails(ctx) }},
		"followed links":    {20, func(s *Store) error { return errorOf(s.FollowedLinks(ctx, o)) }},
		"the guard on links": {20, func(s *Store) error {
			return s.db.Exec(ctx, `SELECT links_followed_in($1::uuid[])`, pg.Array(scopeIDs(o)))
		}},
		"equal reads": {20, func(s *Store) error {
			search := &EqualSearch{Agent: "helper", Fingerprint: []byte("same"), IsRead: true, Reach: time.Hour}
			return errorOf(s.FindEqual(ctx, search, nil))
		}},
		"the latest calls":        {15 * window, earlierCalls(o, now, window)},
		"calls before an old one": {15 * window, earlierCalls(o, now.Add(-15*time.Minute), window)},
		"a quiet person's calls":  {15 * window, earlierCalls(forSomeone, now, 0)},
	} {
		// Behind a pooler, every statement is planned as those of AdHoc are.
		for planned, pool := range map[string]pg.DB{"once": db, "each time": db.AdHoc()} {
			rows, err := rowsRead(ctx, pool, c.run)
			if err != nil || rows > c.most {
				t.Errorf("%s, planned %s, read %d rows: %v", name, planned, rows, err)
			}
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
