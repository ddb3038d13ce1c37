package store

import (
	"context"

	"github.com/countersign/countersign/internal/pg"
)

// trialWrite writes to the two tables that every change needs, and is always rolled back.
// Its evidence is 16 kB that do not compress, so that it needs new pages on the disk.
const trialWrite = `
	UPDATE operations SET version = version WHERE id = (SELECT id FROM operations ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);
	INSERT INTO events (chain, seq, at, kind, actor, state, digest, note, hash, evidence)
	SELECT 'trial:' || pg_backend_pid(), 1, now(), 'trial', '', '', '', '', '', string_agg(sha256(int4send(n)), '') FROM generate_series(1, 512) AS n`

// Ready says why the database cannot take changes now, or returns nil.
func Ready(ctx context.Context, db pg.DB) error { return db.Ready(ctx, trialWrite) }
