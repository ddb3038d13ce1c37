package store

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// FindQuery is what Find looks for. Any part but the agent may be left empty.
type FindQuery struct {
	Agent, KeyID, OperationID, Run string
	Fingerprint                    []byte
	// User is whom the agent acts for, if anyone.
	User *identity.Person
}

// FindResult is what intake must know before it starts.
type FindResult struct {
	// Now is the database's time, and ReadAt our own from just before.
	Now    time.Time
	ReadAt time.Time `db:"-"`
	// Existing is the agent's operation with that ID.
	Existing uuid.NullUUID
	// TwinInDoubt is set when an operation that had that fingerprint in any revision has an unknown outcome,
	// or errored and none has succeeded since.
	TwinInDoubt bool
	// Run starts now if this is its first step.
	Run          limits.Run
	KeyIsRevoked bool
	// Secret is what markers and keys derive from.
	Secret []byte
	lifecycle.Incident
}

// Find is the one read of a submission. It refuses a key that has been revoked.
func (s *Store) Find(query FindQuery) (FindResult, error) {
	found, err := s.finds.Do(query)
	if found.KeyIsRevoked {
		return FindResult{}, fault.New(fault.Unauthenticated, msg.KeyRevoked(query.KeyID))
	}
	return found, err
}

var askedShape = pg.Shape{
	"n bigint", "agent text", "key_id text", "operation_id text", "stub uuid",
	"run text", "fingerprint bytea", "requester text",
}

var findSQL = `
	SELECT statement_timestamp() AS now, secret, ` + IncidentColumns + `,
		coalesce((SELECT id FROM operations WHERE operation_id = asked.operation_id AND agent = asked.agent),
			(SELECT id FROM archived WHERE name = asked.stub)) AS existing,
		asked.key_id <> '' AND NOT EXISTS (SELECT FROM agent_keys
			WHERE id = asked.key_id AND revoked_at IS NULL OFFSET 0) AS key_is_revoked,
		CASE WHEN EXISTS (SELECT FROM open_operations
			WHERE fingerprint = asked.fingerprint AND NOT is_read AND doubted_until = 'infinity' OFFSET 0)
				OR EXISTS (SELECT FROM history
					WHERE fingerprint = asked.fingerprint AND doubted_until = 'infinity' OFFSET 0)
				OR EXISTS (SELECT FROM history WHERE fingerprint = asked.fingerprint AND state = 'errored' OFFSET 0)
				OR EXISTS (SELECT FROM revisions WHERE fingerprint = asked.fingerprint AND has_other_params OFFSET 0)
			THEN twin_is_in_doubt(asked.agent, asked.fingerprint, asked.requester) ELSE false END AS twin_in_doubt,
		asked.run AS "run.name", coalesce(r.steps, 0) AS "run.steps", r.cancelled_at IS NOT NULL AS "run.cancelled",
		coalesce(r.started_at, statement_timestamp()) AS "run.started_at"
	FROM lineage, ` + askedShape.Unnest(1) + ` AS asked
		LEFT JOIN LATERAL (SELECT * FROM runs
			WHERE asked.run <> '' AND agent = asked.agent AND run = asked.run OFFSET 0) AS r ON true
	WHERE lineage.id = 1 ORDER BY n`

func (s *Store) findBatch(ctx context.Context, queries []FindQuery) (found []FindResult, err error) {
	asked := pg.NewColumns(len(askedShape))
	for n, q := range queries {
		requester := strings.Join(approvals.RequesterTags(q.User), "")
		asked.Add(n, q.Agent, q.KeyID, q.OperationID, lifecycle.StubName(q.Agent, q.OperationID), q.Run, q.Fingerprint,
			requester)
	}
	readAt := time.Now()
	err = s.db.Select(ctx, &found, findSQL, pg.Args(asked)...)
	for i := range found {
		found[i].ReadAt = readAt
		found[i].Operators = s.config.Operators
	}
	return found, err
}

// HadContent reports whether a replaced revision of an operation had this fingerprint.
func (s *Store) HadContent(ctx context.Context, id uuid.UUID, fingerprint []byte) (had bool, err error) {
	err = s.db.Get(ctx, &had, `SELECT EXISTS (SELECT FROM revisions
		WHERE operation = $1 AND fingerprint = $2)`, id, fingerprint)
	return had, err
}

// OpenOf lists an agent's open operations, once those that are being admitted have been.
func (s *Store) OpenOf(ctx context.Context, agent string) (ids []uuid.UUID, err error) {
	err = s.db.Locked(ctx, agentLock(agent), func(tx pg.DB) error {
		return tx.Select(ctx, &ids, `SELECT id FROM open_operations WHERE agent = $1 AND `+IsOpen, agent)
	})
	return ids, err
}

// PendingOf returns an agent's pending operations that user, who may be nil, has a part in.
func (s *Store) PendingOf(ctx context.Context, agent string, user *identity.Person) ([]*lifecycle.Brief, error) {
	return SelectBriefs(ctx, s.db, `WHERE o.id = ANY(ARRAY(SELECT id FROM open_operations
		WHERE state = 'pending' AND agent = $1 AND audience @> $2::text[])) ORDER BY o.id`,
		agent, pq.StringArray(approvals.RequesterTags(user)))
}

// agentLock is named as in the SQL function agent_admits.
func agentLock(agent string) string { return "agent " + agent }
