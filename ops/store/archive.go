package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/seal"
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

// Archivable returns, in order, the next operations after that ID that may go. One stays if a rule still needs it: it
// was abandoned, is being confirmed, has a waiting twin or an open undo that would free its key, or had no ID and is
// within the repeat window. So does one that retention is going to erase, since retention cannot reach a file.
func (s *Store) Archivable(
	ctx context.Context, rules ArchiveRules, after uuid.UUID, limit int,
) (ids []uuid.UUID, err error) {
	err = s.db.Select(pg.WithStatementTimeout(ctx, archiveTimeout), &ids, `
		SELECT id FROM history o WHERE id > $1 AND since < $2 AND doubted_until IS DISTINCT FROM 'infinity'
			AND (NOT has_our_id OR state <> ALL('{succeeded,errored,rejected,cancelled}')
				OR since < statement_timestamp() - make_interval(secs => $3))
			AND (doubted_until IS NULL OR NOT EXISTS (
				SELECT FROM open_operations
					WHERE fingerprint = o.fingerprint AND NOT is_read AND state IN ('pending', 'queued')))
			AND (business_key IS NULL OR id <> ALL(ARRAY(
				SELECT undo_of FROM open_operations WHERE undo_of IS NOT NULL)))
			AND NOT `+awaitsErasure("$5")+` AND `+notRestored+` ORDER BY id LIMIT $4`,
		after, rules.Before, rules.RepeatWindow.Seconds(), limit, pg.Array(rules.ToolsWithRetain))
	return ids, err
}

// CountAwaitingErasure counts the operations that are old enough for an archive, and that retention has yet to erase.
func (s *Store) CountAwaitingErasure(ctx context.Context, rules ArchiveRules) (count int, err error) {
	err = s.db.AdHoc().Get(pg.WithStatementTimeout(ctx, archiveTimeout), &count,
		`SELECT count(*) FROM history o
			WHERE since < $1 AND `+awaitsErasure("$2"), rules.Before, pg.Array(rules.ToolsWithRetain))
	return count, err
}

// archivedRow is an operation's row, with one of its replaced revisions if it has any.
type archivedRow struct {
	row
	ReplacedNumber  int
	ReplacedContent []byte
}

// WriteArchive streams these operations to w, from one snapshot.
func (s *Store) WriteArchive(ctx context.Context, w *audit.ArchiveWriter, ids []uuid.UUID) error {
	return pg.Each(ctx, s.db, `
		SELECT o.id, agent, operation_id, tool, target, run, created_at, state, revision, record, o.content, result,
			coalesce(r.number, 0) AS replaced_number, r.content AS replaced_content
		FROM history o LEFT JOIN revisions r ON r.operation = o.id WHERE o.id = ANY($1::uuid[])
			ORDER BY o.id, r.number`,
		[]any{pg.Array(ids)}, func(r archivedRow) error { return r.writeTo(w) })
}

// writeTo writes the operation's own line before its first replaced revision, and the rest of it after its last.
func (r archivedRow) writeTo(w *audit.ArchiveWriter) error {
	var replaced []byte
	values, err := r.open()
	err = errors.Join(err, seal.Open(r.ReplacedContent, &replaced))
	if err != nil {
		return fmt.Errorf("operation %s: %w", r.ID, err)
	}
	if r.ReplacedNumber <= 1 {
		err = w.Operation(audit.ArchivedOperation{
			ID: r.ID.String(), Agent: r.Agent, OperationID: r.OperationID, Tool: r.Tool, Target: r.Target, Run: r.Run,
			CreatedAt: r.CreatedAt.UTC(), State: r.State, Result: values.result, Record: values.record,
		})
	}
	if err == nil && r.ReplacedNumber > 0 {
		err = w.Revision(audit.ArchivedRevision{Number: r.ReplacedNumber, Content: replaced})
	}
	if err != nil || r.ReplacedNumber < r.Revision-1 {
		return err
	}
	events, err := audit.Unpack(r.ID, values.events)
	err = cmp.Or(err, w.Revision(audit.ArchivedRevision{Number: r.Revision, Content: values.content}))
	for _, e := range events {
		err = cmp.Or(err, w.Event(e))
	}
	return err
}

// CountUnknown counts the chains that have neither an operation nor a stub, as after a restore of an older backup.
func (s *Store) CountUnknown(ctx context.Context, heads []audit.ChainHead) (count int, err error) {
	ids := make([]uuid.UUID, len(heads))
	for i, head := range heads {
		ids[i], _ = uuid.Parse(head.Chain) // The zero ID names none.
	}
	err = s.db.Get(ctx, &count, `SELECT count(*) FROM unnest($1::uuid[]) AS asked(id)
		WHERE NOT EXISTS (SELECT FROM operations WHERE id = asked.id)
			AND NOT EXISTS (SELECT FROM archived WHERE id = asked.id)`, pg.Array(ids))
	return count, err
}

// RemoveArchived replaces operations by their stubs, and logs the event for their number, in one commit.
// It leaves one that has changed since it had that head, or is gone, and returns how many it removed.
func (s *Store) RemoveArchived(
	ctx context.Context, heads []audit.ChainHead, event func(count int) audit.Event,
) (removed int, err error) {
	ctx = pg.WithStatementTimeout(ctx, archiveTimeout)
	archived, asked := map[uuid.UUID][]byte{}, []uuid.UUID{}
	for _, head := range heads {
		id, _ := uuid.Parse(head.Chain) // The zero ID names none.
		archived[id] = head.Hash
		asked = append(asked, id)
	}
	err = s.db.Tx(ctx, func(tx pg.DB) error {
		if err := tx.Exec(ctx, `SELECT FROM history WHERE id = ANY($1::uuid[])
			ORDER BY id FOR UPDATE`, pg.Array(asked)); err != nil {
			return err
		}
		found, err := SelectBriefs(ctx, tx, `WHERE o.id = ANY($1::uuid[]) ORDER BY o.id`, pg.Array(asked))
		found = slices.DeleteFunc(found, func(o *lifecycle.Brief) bool {
			return o.Row.Unreadable != nil || !o.IsDone() || !bytes.Equal(o.Head.Hash, archived[o.ID])
		})
		removed = len(found)
		if err != nil || removed == 0 {
			return err
		}
		ids, err := insertStubs(ctx, tx, found)
		if err != nil {
			return err
		}
		if err := insertRefusals(ctx, tx, found); err != nil {
			return err
		}
		if err := deleteFromHistory(ctx, tx, found, ids); err != nil {
			return err
		}
		return audit.Write(ctx, tx, event(removed))
	})
	return removed, err
}

func deleteFromHistory(ctx context.Context, tx pg.DB, operations []*lifecycle.Brief, ids []uuid.UUID) error {
	var times []time.Time // An operation's events are indexed only by their times.
	for _, o := range operations {
		events, err := audit.Unpack(o.ID, o.Row.Events)
		if err != nil {
			return err
		}
		for _, e := range events {
			times = append(times, e.At)
		}
	}
	return tx.Exec(ctx, `
		WITH a AS (DELETE FROM operation_events WHERE at = ANY($2::timestamptz[]) AND operation = ANY($1::uuid[])),
			b AS (DELETE FROM revisions WHERE operation = ANY($1::uuid[])),
			c AS (DELETE FROM repeats WHERE operation = ANY($1::uuid[])),
			d AS (DELETE FROM set_aside WHERE operation = ANY($1::uuid[])),
			e AS (DELETE FROM conversation_writes WHERE operation = ANY($1::uuid[])),
			f AS (`+noteLeaving(`id = ANY($1::uuid[])`)+`)
		DELETE FROM history WHERE id = ANY($1::uuid[])`, pg.Array(ids), pg.Array(times))
}
