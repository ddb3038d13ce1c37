package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// ErrNotFound says that there is no such operation.
var ErrNotFound = fault.New(fault.NotFound, msg.NoSuchOperation)

// columns are all of an operation but its content and result, with what other rows
// say about it. A twin is another operation that had the same content in any of its revisions,
// and that is in doubt, or was during this one's life and may take effect.
var columns = `o.id, o.agent, o.operation_id, o.tool, o.run, o.created_at, o.version, o.format, o.state, o.target, o.revision, o.record,
	CASE WHEN ` + notRestored + ` THEN statement_timestamp() END AS now,
	(SELECT json_agg(json_build_object('scope', scope, 'started_at', started_at, 'ended_at', nullif(ended_at, 'infinity')) ORDER BY started_at)
		FROM pauses WHERE ` + pausedScopes + ` AND ended_at > o.created_at) AS pauses,
	o.run <> '' AND (SELECT cancelled_at IS NOT NULL FROM runs WHERE agent = o.agent AND run = o.run) AS run_cancelled,
	CASE WHEN o.delegations IS NOT NULL THEN ARRAY(SELECT id FROM delegations WHERE id = ANY(o.delegations) AND revoked_at IS NOT NULL) END AS revoked,
	CASE WHEN o.` + IsOpen + ` THEN ARRAY(SELECT id FROM agent_keys WHERE agent = o.agent COLLATE "default" AND revoked_at >= o.created_at) END AS revoked_keys,
	CASE WHEN o.` + IsOpen + ` THEN (SELECT json_agg(lost) FROM lost_memberships lost
		WHERE lost_at >= o.created_at AND 'id:' || person = ANY(o.audience)) END AS losses,
	o.state = 'queued' AND (` + isStalled("serial_key") + ` OR ` + isStalled("object_key") + `) AS turn_is_stalled,
	o.state IN ('pending', 'queued') AND (
		EXISTS (SELECT FROM operations twin WHERE twin.fingerprint = o.fingerprint AND twin.in_doubt AND twin.id <> o.id) OR
		EXISTS (SELECT FROM operations twin WHERE twin.fingerprint = o.fingerprint AND ` + twinWasInDoubt + ` AND twin.id <> o.id) OR
		EXISTS (SELECT FROM revisions r WHERE r.replaced_fingerprint = o.fingerprint
			AND (SELECT twin.id <> o.id AND (twin.in_doubt OR ` + twinWasInDoubt + `) FROM operations twin WHERE twin.id = r.operation))) AS twin_in_doubt`

const twinWasInDoubt = `twin.doubt_ended_at >= o.created_at AND twin.state <> ALL('{failed,rejected,denied,expired,cancelled}')`

// pausedScopes chooses the pauses that hold the operation o, as Operation.IsHeldBy does.
const pausedScopes = `scope IN ('target:' || o.target, CASE WHEN NOT o.is_persons_undo THEN 'agent:' || o.agent END)`

// The starts of a query for Select. They differ only in how much of the content and the result they read.
var (
	// SelectBrief reads neither.
	SelectBrief = `SELECT ` + columns + ` FROM operations o`
	// SelectWhole reads both. Their size has no useful bound, so it is for few rows.
	SelectWhole = `SELECT ` + columns + `, o.result,
		(SELECT content FROM revisions WHERE operation = o.id AND number = o.revision) AS content FROM operations o`
	// selectBatch leaves out one that is over 32 KiB, and marks that operation Partial.
	selectBatch = `SELECT ` + columns + `,
		CASE WHEN octet_length(o.result) > 32768 THEN '' ELSE o.result END AS result,
		(SELECT CASE WHEN octet_length(content) > 32768 THEN '' ELSE content END
			FROM revisions WHERE operation = o.id AND number = o.revision) AS content FROM operations o`
)

// These conditions are spelled as the partial indexes spell them, or the planner would not use those.
const (
	openStates = `('pending', 'queued', 'executing', 'unknown')`
	IsOpen     = `state IN ` + openStates
	isFinal    = `state NOT IN ` + openStates
)

// Select runs a query that begins with one of the Select constants.
func Select(ctx context.Context, db pg.DB, query string, args ...any) ([]*lifecycle.Operation, error) {
	var rows []row
	err := db.Select(ctx, &rows, query, args...)
	found := make([]*lifecycle.Operation, len(rows))
	for i := range rows {
		found[i] = rows[i].operation()
	}
	return found, err
}

// Load returns an operation with its content, or its stub if it has been archived.
func (s *Store) Load(id uuid.UUID) (*lifecycle.Operation, error) {
	o, err := s.loads.Do(id)
	if err == nil && o != nil && o.Row.Partial {
		o, err = loadWhole(context.Background(), s.db, id)
	}
	if err == nil && o == nil || errors.Is(err, ErrNotFound) {
		o, err = findStub(context.Background(), s.db, `id = $1`, id)
	}
	switch {
	case err != nil:
		return nil, err
	case o == nil:
		return nil, ErrNotFound
	case o.Digest == "":
		return nil, o.Row.ReadOnly // Its record could not be decoded.
	}
	return o, nil
}

// LoadForChange is Load, and refuses an operation that this replica must not change.
func (s *Store) LoadForChange(id uuid.UUID) (*lifecycle.Operation, error) {
	o, err := s.Load(id)
	if err == nil && o.Row.ReadOnly != nil {
		return nil, o.Row.ReadOnly
	}
	return o, err
}

// WithContent returns o with its revision, if that was too large to come in a batch.
// If the content turns out to be unusable, Row.ReadOnly says so.
func (s *Store) WithContent(ctx context.Context, o *lifecycle.Operation) (*lifecycle.Operation, error) {
	if !o.Row.Partial {
		return o, nil
	}
	whole, err := loadWhole(ctx, s.db, o.ID)
	if err != nil {
		return o, err
	}
	o = new(*o)
	o.Revision, o.Row.Partial, o.Row.ReadOnly = whole.Revision, false, whole.Row.ReadOnly
	return o, o.Row.ReadOnly
}

func loadWhole(ctx context.Context, db pg.DB, id uuid.UUID) (*lifecycle.Operation, error) {
	found, err := Select(ctx, db, SelectWhole+` WHERE o.id = $1`, id)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, ErrNotFound
	}
	return found[0], nil
}

func (s *Store) loadBatch(ctx context.Context, ids []uuid.UUID) ([]*lifecycle.Operation, error) {
	found, err := Select(ctx, s.db, selectBatch+` WHERE o.id = ANY($1::uuid[])`, pg.Array(ids))
	inOrder := make([]*lifecycle.Operation, len(ids))
	for i, id := range ids {
		if at := slices.IndexFunc(found, func(o *lifecycle.Operation) bool { return o.ID == id }); at >= 0 {
			inOrder[i] = found[at]
		}
	}
	return inOrder, err
}

// SubmittedSince yields, oldest first, the operations submitted at t or later, with their content. It reads a page at a time.
func (s *Store) SubmittedSince(ctx context.Context, t time.Time) iter.Seq2[*lifecycle.Operation, error] {
	const pageSize = 200
	return func(yield func(*lifecycle.Operation, error) bool) {
		for after := lifecycle.FirstIDAt(t); ; {
			page, err := Select(ctx, s.db, selectBatch+` WHERE o.id > $1 ORDER BY o.id LIMIT $2`, after, pageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, o := range page {
				if after = o.ID; o.Row.Partial {
					o, err = loadWhole(ctx, s.db, o.ID)
				}
				if !yield(o, err) || err != nil {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// Ended returns those of the operations that are final with no confirmation to come, and those of orWithError whose target has answered with an error.
func (s *Store) Ended(ctx context.Context, ids, orWithError []uuid.UUID) (ended []uuid.UUID, err error) {
	// The record is searched as text, since PostgreSQL's JSON operators fail on a NUL anywhere in it.
	err = s.db.Select(ctx, &ended, `SELECT id FROM operations WHERE id = ANY($1::uuid[])
		AND (`+isFinal+` AND due_at IS NULL OR state = 'unknown' AND id = ANY($2::uuid[]) AND strpos(record::text, $3) > 0)`,
		pg.Array(ids), pg.Array(orWithError), `"code":"`+lifecycle.CodeTargetError+`"`)
	return ended, err
}
