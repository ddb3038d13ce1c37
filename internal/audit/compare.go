package audit

import (
	"bytes"
	"context"
	"crypto/sha256"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
)

// StubHashSize is how much of its last event's hash stays with an archived operation.
const StubHashSize = sha256.Size / 2

// CompareHeads adds a problem for each chain whose event the database no longer holds, unless it has
// been archived. An archived chain is compared too, if that event was its last.
func (r *Report) CompareHeads(ctx context.Context, db pg.DB, heads []ChainHead) error {
	var chains []string
	for _, head := range heads {
		chains = append(chains, head.Chain)
	}
	sealed, err := loadSealed(ctx, db, chains)
	if err != nil {
		return err
	}
	kept := pg.NewColumns(3)
	for _, head := range heads {
		stored := sealed[head.Chain].whole(Event{Seq: head.Seq})
		if stored.Hash == nil || !bytes.Equal(stored.Hash, head.Hash) {
			kept.Add(chain.Storable(head.Chain), head.Seq, head.Hash)
		}
	}
	var gone []string
	err = db.Select(ctx, &gone, `
		SELECT chain FROM unnest($1::text[], $2::bigint[], $3::bytea[]) AS kept(chain, seq, hash)
		WHERE hash IS DISTINCT FROM (SELECT hash FROM stream_events WHERE chain = kept.chain AND seq = kept.seq)
			AND NOT EXISTS (SELECT FROM archived
				WHERE id = CASE WHEN kept.chain ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
					THEN kept.chain::uuid END
				AND (events > kept.seq OR events = kept.seq
					AND head = substring(kept.hash FOR $4)))`, append(pg.Args(kept), StubHashSize)...)
	for _, name := range gone {
		r.addProblem("%s: the database no longer holds what was exported", name)
	}
	return err
}

// checkStubs holds the number of archived operations to what the log says has left, in one snapshot.
func (r *Report) checkStubs(ctx context.Context, db pg.DB) error {
	type row struct {
		Stubs    int
		Evidence []byte
	}
	logged := 0
	err := pg.Each(ctx, db, `SELECT count(*) AS stubs, NULL::bytea AS evidence FROM archived
		UNION ALL SELECT 0, evidence FROM stream_events
			WHERE chain = $1 AND kind = $2`, []any{ArchiveStream, KindArchived}, func(one row) error {
		var batch ArchivedBatch
		_ = json.Unmarshal(one.Evidence, &batch) // Changed evidence has been reported already.
		r.Archived += one.Stubs
		logged += batch.Operations
		return nil
	})
	if err == nil && r.Archived != logged {
		r.addProblem("%d operations were archived, and %d are marked so: a mark was removed, or an operation was deleted under one",
			logged, r.Archived)
	}
	return err
}
