package main

import (
	"context"
	"fmt"
	"time"
)

const copiesAtOnce = 50_000

// copyHistory copies one real, finished operation $2 - $1 + 1 times, with its
// revision and events, a second apart into the past. One in a hundred has failed. Each summary gets two words and
// four Chinese characters of its own. The copies are of storage format 1, so the gateway indexes them as after an upgrade.
var copyHistory = `
	WITH model AS (SELECT * FROM operations WHERE operation_id = 'op-1'),
	copies AS MATERIALIZED (
		SELECT n, at, sha256(int8send(n)) AS fingerprint,
			(lpad(to_hex((date_part('epoch', at) * 1000)::bigint), 12, '0') || '7000' || substr(md5(n::text), 1, 16))::uuid AS id
		FROM model, generate_series($2::bigint, $1::bigint, -1) AS n, LATERAL (SELECT created_at - make_interval(secs => n) AS at) AS t),
	revised AS (
		INSERT INTO revisions SELECT c.id, r.number, c.fingerprint, r.content FROM copies c, revisions r WHERE r.operation = (SELECT id FROM model)),
	reached AS (
		INSERT INTO milestones SELECT m.milestone, c.id, m.tool, c.at, n % 5000 FROM copies c, milestones m WHERE m.operation = (SELECT id FROM model)),
	logged AS (
		INSERT INTO events SELECT c.id::text, e.seq, c.at, e.kind, e.actor, e.state, e.digest, e.note, e.evidence, e.evidence_hash, e.prev, e.hash
		FROM copies c, events e WHERE e.chain = (SELECT id::text FROM model))
	INSERT INTO operations (id, agent, operation_id, tool, run, created_at, version, state, target, revision, result, record,
		fingerprint, audience, attempts, needs_operator, erased, since)
	SELECT c.id, agent, 'old-' || n, tool, run, at, version, CASE n % 100 WHEN 0 THEN 'failed' ELSE state END, target, revision, result,
		replace(record::text, '"summary":"', '"summary":"' || ` + word("n % 50") + ` || ' ' || ` + word("n % 20011") + ` || ' ' || ` + chinese("n") + ` || ' ')::json,
		c.fingerprint, audience, attempts, needs_operator, erased, at
	FROM copies c, model`

// word and chinese return the SQL for some text that depends on a number.
func word(number string) string {
	return `translate(left(md5((` + number + `)::text), 7), '0123456789abcdef', 'etaoinshrdlucmwp')`
}

func chinese(n string) string {
	return fmt.Sprintf(`chr(19968 + (%[1]s %% 499)::int) || chr(20480 + (%[1]s %% 503)::int) || chr(21000 + (%[1]s %% 29)::int) || chr(22000 + (%[1]s %% 31)::int)`, n)
}

// storeHistory stores size finished operations. It builds the search index at the end, which is
// several times quicker than adding to it.
func (g *gateway) storeHistory(ctx context.Context, r *rig, size int) error {
	var createIndex string
	if err := g.db.QueryRowContext(ctx, `SELECT pg_get_indexdef('search_entries_by_gram'::regclass)`).Scan(&createIndex); err != nil {
		return err
	}
	if _, err := g.db.ExecContext(ctx, `DROP INDEX search_entries_by_gram`); err != nil {
		return err
	}
	if err := drive(ctx, r, g.engine, 0, 1); err != nil {
		return err
	}
	for last := size - 1; last > 0; last -= copiesAtOnce {
		if _, err := g.db.ExecContext(ctx, copyHistory, max(last-copiesAtOnce+1, 1), last); err != nil {
			return err
		}
	}
	if err := g.awaitIndexed(ctx); err != nil {
		return err
	}
	_, err := g.db.ExecContext(ctx, `SET LOCAL maintenance_work_mem = '1GB'; `+createIndex)
	return err
}

func (g *gateway) awaitIndexed(ctx context.Context) (err error) {
	for left := true; left && err == nil; time.Sleep(time.Second) {
		err = g.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM search_entries WHERE text IS NULL ORDER BY operation OFFSET 0)`).Scan(&left)
	}
	return err
}
