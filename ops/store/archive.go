package store

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/migrations"
	"github.com/countersign/countersign/ops/lifecycle"
)

// archiveTimeout bounds one statement of archiving, which may have to pass over many operations that stay.
const archiveTimeout = 10 * time.Minute

// ArchiveRules say which operations may go to an archive.
type ArchiveRules struct {
	// Before is the time before which they must have ended.
	Before time.Time
	// RepeatWindow is the longest that any tool has, and ToolsWithRetain are those that have a `retain`.
	RepeatWindow    time.Duration
	ToolsWithRetain []string
}

// Archivable returns, in order, the next operations after that ID that may go. It leaves out those that a rule still needs: one that was
// abandoned, is being confirmed, has a waiting twin or an open undo that would free its key, or had no ID and is within the repeat window. It also leaves out
// those that retention is going to erase, since it could not reach them in a file.
func (s *Store) Archivable(ctx context.Context, rules ArchiveRules, after uuid.UUID, limit int) (ids []uuid.UUID, err error) {
	err = s.db.Select(pg.WithStatementTimeout(ctx, archiveTimeout), &ids, `
		SELECT id FROM operations o WHERE id > $1 AND since < $2 AND `+isFinal+` AND NOT in_doubt AND due_at IS NULL AND format <= $3
			AND (state <> ALL('{succeeded,errored,rejected,cancelled}') OR since < statement_timestamp() - make_interval(secs => $4)
				OR strpos(record::text, '"has_our_id":true') = 0)
			AND (doubt_ended_at IS NULL OR NOT EXISTS (SELECT FROM operations WHERE state IN ('pending', 'queued') AND fingerprint = o.fingerprint))
			AND (business_key IS NULL OR id <> ALL(ARRAY(SELECT undone_operation(record) FROM operations
				WHERE (`+IsOpen+` OR due_at IS NOT NULL) AND undone_operation(record) IS NOT NULL)))
			AND NOT `+awaitsErasure("$6")+` AND `+notRestored+` ORDER BY id LIMIT $5`,
		after, rules.Before, migrations.Format, rules.RepeatWindow.Seconds(), limit, pg.Array(rules.ToolsWithRetain))
	return ids, err
}

// CountAwaitingErasure counts the operations that are old enough for an archive, and that retention has yet to erase.
func (s *Store) CountAwaitingErasure(ctx context.Context, rules ArchiveRules) (count int, err error) {
	err = s.db.AdHoc().Get(pg.WithStatementTimeout(ctx, archiveTimeout), &count,
		`SELECT count(*) FROM operations o WHERE since < $1 AND `+isFinal+` AND `+awaitsErasure("$2"), rules.Before, pg.Array(rules.ToolsWithRetain))
	return count, err
}

// The parts of an operation, in the order of an archive.
const partOperation, partRevision = 0, 1

// WriteArchive streams these operations to w, from one snapshot.
func (s *Store) WriteArchive(ctx context.Context, w *audit.ArchiveWriter, ids []uuid.UUID) error {
	type row struct {
		audit.Event
		Part        int    `db:"part"`
		Agent       string `db:"agent"`
		OperationID string `db:"operation_id"`
		Tool        string `db:"tool"`
		Target      string `db:"target"`
		Run         string `db:"run"`
		Record      []byte `db:"record"`
		Content     []byte `db:"content"`
	}
	const noEvent, noNames = `'', '', NULL, NULL, NULL, NULL, NULL`, `'', '', '', '', ''`
	return pg.Each(ctx, s.db, `
		SELECT 2 AS part, `+audit.Shape.Names()+`,
				'' AS agent, '' AS operation_id, '' AS tool, '' AS target, '' AS run, NULL::text AS record, NULL::bytea AS content
			FROM events WHERE chain = ANY($1::uuid[]::text[])
		UNION ALL SELECT 1, operation::text, number, 'epoch', '', '', '', `+noEvent+`, `+noNames+`, NULL, content
			FROM revisions WHERE operation = ANY($1::uuid[])
		UNION ALL SELECT 0, id::text, 0, created_at, '', '', state, `+noEvent+`, agent, operation_id, tool, target, run, record::text, result
			FROM operations WHERE id = ANY($1::uuid[])
		ORDER BY chain, part, seq`, []any{pg.Array(ids)}, func(r row) error {
		switch r.Part {
		case partOperation:
			return w.Operation(audit.ArchivedOperation{
				ID: r.Chain, Agent: r.Agent, OperationID: r.OperationID, Tool: r.Tool, Target: r.Target, Run: r.Run,
				CreatedAt: r.At.UTC(), State: r.State, Result: r.Content, Record: r.Record,
			})
		case partRevision:
			return w.Revision(audit.ArchivedRevision{Number: r.Seq, Content: r.Content})
		default:
			return w.Event(r.Event)
		}
	})
}

// CountUnknown counts the chains that have neither an operation nor a stub, as after a restore of an older backup.
func (s *Store) CountUnknown(ctx context.Context, heads []audit.ChainHead) (count int, err error) {
	ids := make([]uuid.UUID, len(heads))
	for i, head := range heads {
		ids[i], _ = uuid.Parse(head.Chain) // The zero ID names none.
	}
	err = s.db.Get(ctx, &count, `SELECT count(*) FROM unnest($1::uuid[]) AS asked(id)
		WHERE NOT EXISTS (SELECT FROM operations WHERE id = asked.id) AND NOT EXISTS (SELECT FROM archived WHERE id = asked.id)`, pg.Array(ids))
	return count, err
}

// RemoveArchived replaces operations by their stubs, and logs the event for their number, in one commit.
// It leaves one that has changed since it had that head, or is gone, and returns how many it removed.
func (s *Store) RemoveArchived(ctx context.Context, heads []audit.ChainHead, event func(count int) audit.Event) (removed int, err error) {
	ctx = pg.WithStatementTimeout(ctx, archiveTimeout)
	archived, asked := map[uuid.UUID][]byte{}, []uuid.UUID{}
	for _, head := range heads {
		id, _ := uuid.Parse(head.Chain) // The zero ID names none.
		archived[id], asked = head.Hash, append(asked, id)
	}
	err = s.db.Tx(ctx, func(tx pg.DB) error {
		found, err := Select(ctx, tx, SelectBrief+` WHERE o.id = ANY($1::uuid[]) ORDER BY o.id FOR UPDATE OF o`, pg.Array(asked))
		found = slices.DeleteFunc(found, func(o *lifecycle.Operation) bool {
			return o.Row.ReadOnly != nil || !o.IsDone() || !bytes.Equal(o.Head.Hash, archived[o.ID])
		})
		if removed = len(found); err != nil || removed == 0 {
			return err
		}
		ids, err := insertStubs(ctx, tx, found)
		if err != nil {
			return err
		}
		if err := insertRefusals(ctx, tx, found); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH a AS (DELETE FROM events WHERE chain = ANY($1::uuid[]::text[])),
				b AS (DELETE FROM revisions WHERE operation = ANY($1::uuid[])),
				c AS (DELETE FROM search_entries WHERE operation = ANY($1::uuid[])),
				d AS (DELETE FROM milestones WHERE milestone = ANY($2::text[]) AND operation = ANY($1::uuid[])),
				e AS (DELETE FROM repeats WHERE operation = ANY($1::uuid[])),
				f AS (DELETE FROM set_aside WHERE operation = ANY($1::uuid[])),
				g AS (DELETE FROM conversation_writes WHERE operation = ANY($1::uuid[]))
			DELETE FROM operations WHERE id = ANY($1::uuid[])`, pg.Array(ids), pg.Array(lifecycle.MilestoneNames()))
		if err != nil {
			return err
		}
		return audit.Write(ctx, tx, event(removed))
	})
	return removed, err
}
