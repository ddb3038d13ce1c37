package store

import (
	"context"
	"fmt"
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
	// IsRead makes it a search among the reads that have needed a person.
	IsRead bool
	// Reach is how long ago one may have ended.
	Reach time.Duration
	// Found is set by FindEqual. If more turn up before the call's own operation is stored, the call is judged again.
	Found []uuid.UUID
}

func (search *EqualSearch) sql() string {
	if search.IsRead {
		return `SELECT unnest(equal_reads($1, $2, $3, $4))`
	}
	return `SELECT unnest(equal_writes($1, $2, $3, $4))`
}

func (search *EqualSearch) requesterTags() pq.StringArray {
	return approvals.RequesterTags(search.User)
}

// FindEqual returns the latest equal write within reach that counts, without its content, or nil.
func (s *Store) FindEqual(
	ctx context.Context, search *EqualSearch, counts func(*lifecycle.Brief) bool,
) (_ *lifecycle.Brief, err error) {
	search.Found = nil
	err = s.db.Select(ctx, &search.Found, search.sql(), search.Agent, search.Fingerprint, search.Reach.Milliseconds(),
		search.requesterTags())
	if err != nil {
		return nil, err
	}
	return s.firstThatCounts(ctx, search.Found, search.User, counts)
}

// HasContent chooses the writes in the view `contents` that had the fingerprint $1, spelled as in the indexes.
const HasContent = `fingerprint = $1 AND NOT is_read AND tool <> ''`

// FindEqualOfAnyAge is FindEqual among the last hundred equal writes, however long ago they ended.
func (s *Store) FindEqualOfAnyAge(
	ctx context.Context, search *EqualSearch, counts func(*lifecycle.Brief) bool,
) (*lifecycle.Brief, error) {
	var ids []uuid.UUID
	err := s.db.Select(ctx, &ids, `
		SELECT DISTINCT id FROM (SELECT id FROM contents
			WHERE `+HasContent+` AND agent || '' = $2 AND audience @> $3::text[]
			ORDER BY counts_from DESC LIMIT 100) AS latest
				ORDER BY id DESC`, search.Fingerprint, search.Agent, search.requesterTags())
	if err != nil {
		return nil, err
	}
	return s.firstThatCounts(ctx, ids, search.User, counts)
}

func (s *Store) firstThatCounts(
	ctx context.Context, ids []uuid.UUID, user *identity.Person, counts func(*lifecycle.Brief) bool,
) (*lifecycle.Brief, error) {
	for chunk := range slices.Chunk(ids, 20) {
		candidates, err := SelectBriefs(ctx, s.db, `WHERE o.id = ANY($1::uuid[]) ORDER BY o.id DESC`, pg.Array(chunk))
		if err != nil {
			return nil, err
		}
		for _, o := range candidates {
			if o.Row.Unreadable != nil {
				return nil, o.Row.Unreadable // Its record cannot be read, so it may well be the caller's.
			}
			if o.IsFor(user) && counts(o) {
				return o, nil
			}
		}
	}
	return nil, nil
}

// wroteSince is true if the conversation of the row w has made another write since it met w's.
const wroteSince = `EXISTS (SELECT FROM conversation_writes later
	WHERE later.is_own AND later.conversation = w.conversation AND later.met_at > w.met_at)`

// overwrittenIn is true if another write with the same value in that column was asked for after the operation e, or
// was applied after it. Of those that are done, only the latest few can be, unless they ended with no effect.
func overwrittenIn(column string) string {
	alike := `SELECT id, state, since FROM %[1]s WHERE %[2]s = e.%[2]s`
	return `e.` + column + ` IS NOT NULL AND EXISTS (SELECT FROM (` + fmt.Sprintf(alike, openTable, column) + `
			UNION ALL (` + fmt.Sprintf(alike, historyTable, column) + ` ORDER BY id DESC LIMIT 100)) AS o
		WHERE o.id <> e.id AND o.state <> ALL('{failed,rejected,denied,expired,cancelled}')
			AND (o.id > e.id OR e.state = 'succeeded' AND o.state = 'succeeded' AND o.since > e.since))`
}

var aftermathSQL = `
	SELECT coalesce(bool_or(w.outcome_given), false) AS was_fetched,
		coalesce(bool_or(w.outcome_given AND w.conversation = $2), false) AS was_given_to_caller,
		coalesce(bool_or(w.is_own AND ` + wroteSince + `), false) AS maker_wrote_since,
		EXISTS (SELECT FROM conversation_writes later
			WHERE later.is_own AND later.conversation = $2 AND later.met_at > coalesce(
			(SELECT met_at FROM conversation_writes WHERE operation = $1 AND conversation = $2),
			(SELECT created_at FROM operations WHERE id = $1))) AS caller_wrote_since,
		EXISTS (SELECT FROM operations e
			WHERE e.id = $1 AND (` + overwrittenIn("resource_hash") + `
				OR ` + overwrittenIn("object_hash") + `)) AS is_overwritten
	FROM conversation_writes w WHERE w.operation = $1`

// Aftermath returns what has happened since a write, as seen from a conversation.
func (s *Store) Aftermath(ctx context.Context, id, conversation uuid.UUID) (aftermath lifecycle.Aftermath, err error) {
	err = s.db.Get(ctx, &aftermath, aftermathSQL, id, conversation)
	return aftermath, err
}

// CountRepeat notes that an operation was asked for again.
func (s *Store) CountRepeat(ctx context.Context, id uuid.UUID) error {
	return s.db.Exec(ctx, `INSERT INTO repeats VALUES ($1, 1, statement_timestamp())
		ON CONFLICT (operation) DO UPDATE SET count = repeats.count + 1, last_at = excluded.last_at`, id)
}
