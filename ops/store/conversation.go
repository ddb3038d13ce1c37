package store

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

func noteOwnWrites(q *statement) string {
	shape := pg.Shape{"operation uuid", "conversation uuid", "met_at timestamptz"}
	rows := q.rows(shape, func(rows *pg.Columns, w *Write) {
		if w.Row.Version == 0 && w.IsTracked {
			rows.Add(w.ID, w.ConversationID(), w.CreatedAt)
		}
	})
	return around(`INSERT INTO conversation_writes (`+shape.Names()+`, is_own) SELECT *, true FROM`, rows, ifStored)
}

// Telling is one answer about a write.
type Telling struct {
	Operation, Conversation uuid.UUID
	Told                    lifecycle.Told
}

// NoteTelling stores what a conversation is about to be told.
func (s *Store) NoteTelling(t Telling) error {
	_, err := s.tellings.Do(t)
	return err
}

var tellingShape = pg.Shape{"operation uuid", "conversation uuid", "is_waiting bool", "is_outcome bool"}

// tellingSQL writes its rows in one order on every replica, so that it cannot deadlock.
var tellingSQL = `
	INSERT INTO conversation_writes AS w (operation, conversation, is_own, met_at, waiting_at, outcome_given)
	SELECT operation, conversation, false, statement_timestamp(), CASE WHEN bool_and(is_waiting)
		THEN statement_timestamp() END, bool_or(is_outcome)
	FROM ` + tellingShape.Unnest(1) + ` AS t GROUP BY 1, 2 ORDER BY 1, 2
	ON CONFLICT (operation, conversation) DO UPDATE
	SET waiting_at = excluded.waiting_at, outcome_given = excluded.outcome_given
	WHERE NOT w.outcome_given`

func (s *Store) tellingBatch(ctx context.Context, tellings []Telling) ([]struct{}, error) {
	rows := pg.NewColumns(len(tellingShape))
	for _, t := range tellings {
		rows.Add(t.Operation, t.Conversation, t.Told == lifecycle.ToldWaiting, t.Told == lifecycle.ToldOutcome)
	}
	err := s.db.Exec(ctx, tellingSQL, pg.Args(rows)...)
	return make([]struct{}, len(tellings)), err
}

// ToldWaiting returns the writes of which a conversation has lately been told that they still wait, and nothing since.
// They come in the order of submission, without their content.
func (s *Store) ToldWaiting(ctx context.Context, conversation uuid.UUID) ([]*lifecycle.Brief, error) {
	return SelectBriefs(ctx, s.db, `WHERE o.id = ANY(ARRAY(SELECT operation FROM conversation_writes
		WHERE conversation = $1 AND waiting_at > statement_timestamp() - make_interval(secs => $2))) ORDER BY o.id`,
		conversation, lifecycle.ImpliedFor.Seconds())
}

// followerDue is true of an operation o that awaits one which has ended, has been archived, or needs an operator.
const followerDue = `o.awaited IS NOT NULL AND cardinality(o.awaited) > (
	SELECT count(*) FROM open_operations p WHERE p.id = ANY(o.awaited) AND NOT p.needs_operator)`

// DueFollowers returns operations that must learn what has become of one that they follow.
func (s *Store) DueFollowers(ctx context.Context, limit int) ([]*lifecycle.Operation, error) {
	return selectBatch(ctx, s.db, `open_operations o WHERE `+followerDue+` AND `+notSetAside+`
		ORDER BY o.id LIMIT $1`, limit)
}

// Predecessors returns the operations that o awaits, without their content. An archived one is its stub.
func (s *Store) Predecessors(ctx context.Context, o *lifecycle.Operation) ([]*lifecycle.Brief, error) {
	found, err := SelectBriefs(ctx, s.db, `WHERE o.id = ANY($1::uuid[]) ORDER BY o.id`, pg.Array(o.Awaited()))
	if err != nil {
		return nil, err
	}
	for _, id := range o.Awaited() {
		if slices.ContainsFunc(found, func(p *lifecycle.Brief) bool { return p.ID == id }) {
			continue
		}
		stub, err := findStub(ctx, s.db, `id = $1`, id)
		if err != nil {
			return nil, err
		} else if stub != nil {
			found = append(found, &stub.Brief)
		}
	}
	return found, nil
}
