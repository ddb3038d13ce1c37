package store

import (
	"context"

	"github.com/countersign/countersign/internal/pg"
)

// trialWrite writes to the table that every change needs, and to one that grows. It is always rolled back.
// Its content is 16 kB that do not compress, so that it needs new pages on the disk.
const trialWrite = `
	UPDATE open_operations SET version = version
		WHERE id = (SELECT id FROM open_operations ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);
	INSERT INTO revisions SELECT gen_random_uuid(), 1, 0, false, '', string_agg(sha256(int4send(n)), '')
		FROM generate_series(1, 512) AS n`

// Ready says why the database cannot take changes now, or returns nil.
func Ready(ctx context.Context, db pg.DB) error { return db.Ready(ctx, trialWrite) }
