package store

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// EqualSearch is a search for the writes that a call is equal to.
type EqualSearch struct {
	Agent       string
	User        *identity.Person
	Fingerprint []byte
	// Reach is how long ago one may have ended.
	Reach time.Duration
	// Found is set by FindEqual. If more turn up before the call's own operation is stored, the call is judged again.
	Found []uuid.UUID
}

// repeatable is spelled as the indexes spell it.
const repeatable = `o.agent = $1 AND repeatable_as_of(o.state, o.since) > statement_timestamp() - make_interval(secs => $3)
	AND o.tool <> '' AND o.state <> ALL('{errored,failed,denied,expired}')`

// hadContent is a table of the operations, as o, whose parameters had that fingerprint before they were amended or edited.
// OFFSET keeps the planner from starting at the operations.
func hadContent(fingerprint string) string {
	return `revisions replaced JOIN LATERAL (SELECT * FROM operations WHERE id = replaced.operation OFFSET 0) AS o
		ON replaced.replaced_fingerprint = ` + fingerprint
}

// equalSQL finds the candidates, newest first: by their current revision, and by an
// earlier one. Each is one lookup in an index, so that the cost does not grow with
// history. The audience only narrows them; it also has people who decided.
var equalSQL = `
	WITH candidates AS MATERIALIZED (
		SELECT o.id, o.audience FROM operations o WHERE o.fingerprint = $2 AND ` + repeatable + `
		UNION ALL
		SELECT o.id, o.audience FROM ` + hadContent("$2") + ` WHERE ` + repeatable + `)
	SELECT DISTINCT id FROM candidates WHERE audience @> $4::text[] ORDER BY id DESC`

func (search *EqualSearch) candidates(ctx context.Context, db pg.DB) (ids []uuid.UUID, err error) {
	err = db.Select(ctx, &ids, equalSQL, search.Agent, search.Fingerprint, search.Reach.Seconds(), search.requesterTags())
	return ids, err
}

func (search *EqualSearch) requesterTags() pq.StringArray {
	return approvals.RequesterTags(search.User)
}

// FindEqual returns the latest equal write within reach that counts, without its content, or nil.
func (s *Store) FindEqual(ctx context.Context, search *EqualSearch, counts func(*lifecycle.Operation) bool) (_ *lifecycle.Operation, err error) {
	if search.Found, err = search.candidates(ctx, s.db); err != nil {
		return nil, err
	}
	return s.firstThatCounts(ctx, search.Found, search.User, counts)
}

// FindEqualOfAnyAge is FindEqual among the last hundred equal writes, however long ago they ended.
func (s *Store) FindEqualOfAnyAge(ctx context.Context, search *EqualSearch, counts func(*lifecycle.Operation) bool) (*lifecycle.Operation, error) {
	var ids []uuid.UUID
	err := s.db.Select(ctx, &ids, `
		SELECT r.operation FROM revisions r WHERE r.fingerprint = $1
			AND (SELECT o.agent = $2 AND o.audience @> $3::text[] FROM operations o WHERE o.id = r.operation)
		ORDER BY r.operation DESC LIMIT 100`, search.Fingerprint, search.Agent, search.requesterTags())
	if err != nil {
		return nil, err
	}
	return s.firstThatCounts(ctx, ids, search.User, counts)
}

func (s *Store) firstThatCounts(ctx context.Context, ids []uuid.UUID, user *identity.Person, counts func(*lifecycle.Operation) bool) (*lifecycle.Operation, error) {
	for chunk := range slices.Chunk(ids, 20) {
		candidates, err := Select(ctx, s.db, SelectBrief+` WHERE o.id = ANY($1::uuid[]) ORDER BY o.id DESC`, pg.Array(chunk))
		if err != nil {
			return nil, err
		}
		for _, o := range candidates {
			if o.Digest == "" {
				return nil, o.Row.ReadOnly // Its record cannot be read, so it may well be the caller's.
			}
			if o.IsFor(user) && counts(o) {
				return o, nil
			}
		}
	}
	return nil, nil
}

// isOutdated repeats a search under its agent's lock. It reports whether an equal write has come since, or goes in the same statement.
func (search *EqualSearch) isOutdated(ctx context.Context, tx pg.DB, admitted []*lifecycle.Change) (bool, error) {
	if slices.ContainsFunc(admitted, func(c *lifecycle.Change) bool {
		return bytes.Equal(c.Fingerprint, search.Fingerprint) && c.IsFor(search.User)
	}) {
		return true, nil
	}
	ids, err := search.candidates(ctx, tx)
	return slices.ContainsFunc(ids, func(id uuid.UUID) bool { return !slices.Contains(search.Found, id) }), err
}

// wroteSince is true if the conversation of the row w has made another write since it met w's.
const wroteSince = `EXISTS (SELECT FROM conversation_writes later
	WHERE later.is_own AND later.conversation = w.conversation AND later.met_at > w.met_at)`

// overwrittenIn is true if another write with the same value in that column of revisions was asked for after the operation e, or
// was applied after it. Only the latest few can be, unless they ended with no effect.
func overwrittenIn(column string) string {
	return `EXISTS (SELECT FROM (SELECT operation, number FROM revisions WHERE ` + column + ` = own.` + column + ` ORDER BY operation DESC LIMIT 100) AS r
		JOIN operations o ON o.id = r.operation AND o.revision = r.number
		WHERE o.id <> e.id AND o.state <> ALL('{failed,rejected,denied,expired,cancelled}')
			AND (o.id > e.id OR e.state = 'succeeded' AND o.state = 'succeeded' AND o.since > e.since))`
}

var aftermathSQL = `
	SELECT coalesce(bool_or(w.outcome_given), false) AS was_fetched,
		coalesce(bool_or(w.outcome_given AND w.conversation = $2), false) AS was_given_to_caller,
		coalesce(bool_or(w.is_own AND ` + wroteSince + `), false) AS maker_wrote_since,
		EXISTS (SELECT FROM conversation_writes later WHERE later.is_own AND later.conversation = $2 AND later.met_at > coalesce(
			(SELECT met_at FROM conversation_writes WHERE operation = $1 AND conversation = $2),
			(SELECT created_at FROM operations WHERE id = $1))) AS caller_wrote_since,
		EXISTS (SELECT FROM operations e JOIN revisions own ON own.operation = e.id AND own.number = e.revision
			WHERE e.id = $1 AND (` + overwrittenIn("resource_hash") + ` OR ` + overwrittenIn("object_hash") + `)) AS is_overwritten
	FROM conversation_writes w WHERE w.operation = $1`

// Aftermath returns what has happened since a write, as seen from a conversation.
func (s *Store) Aftermath(ctx context.Context, id, conversation uuid.UUID) (aftermath lifecycle.Aftermath, err error) {
	err = s.db.Get(ctx, &aftermath, aftermathSQL, id, conversation)
	return aftermath, err
}

// CountRepeat notes that an operation was asked for again.
func (s *Store) CountRepeat(ctx context.Context, id uuid.UUID) error {
	_, err := s.db.Exec(ctx, `INSERT INTO repeats VALUES ($1, 1, statement_timestamp())
		ON CONFLICT (operation) DO UPDATE SET count = repeats.count + 1, last_at = excluded.last_at`, id)
	return err
}
