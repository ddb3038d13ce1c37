package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Window chooses the latest calls of a trail that had ended before a time, up to a number and a size in bytes.
type Window struct {
	Before       time.Time
	Calls, Bytes int
}

// EarlierCall is one in a Window. It stays sealed until Reply is called, so that several can be opened at once.
type EarlierCall struct {
	ID uuid.UUID
	// IsLeftOut is set if its content has been erased, or would not fit in the window.
	IsLeftOut      bool
	Record, Result []byte
}

// earlierCallsSQL looks at a bounded number of rows, however long the history. It finds the caller's other
// conversations among the agent's latest calls, and its run among the latest of that name.
const earlierCallsSQL = `
	WITH candidates AS (
		(SELECT id, since, size FROM (SELECT id, since, size, agent FROM operations
				WHERE run = $2 AND run <> '' AND id < $3 ORDER BY id DESC LIMIT 10 * $4) AS latest
			WHERE agent = $1 LIMIT $4)
		UNION
		(SELECT id, since, size FROM operations
			WHERE conversation = $5 AND id >= $6 AND id < $3 ORDER BY id DESC LIMIT $4)
		UNION
		(SELECT id, since, size FROM (SELECT id, since, size, audience FROM operations
				WHERE agent = $1 AND version <> 0 AND id >= $7 AND id < $3 ORDER BY id DESC LIMIT 10 * $4) AS latest
			WHERE audience @> $8::text[] LIMIT $4)),
	latest AS (SELECT id, sum(size) OVER (ORDER BY id DESC) <= $9 AS fits FROM candidates
		WHERE id <> $10 AND since < $11 ORDER BY id DESC LIMIT $4)
	SELECT o.id, erased OR NOT fits AS is_left_out,
		CASE WHEN fits THEN record END AS record, CASE WHEN fits THEN result END AS result
	FROM latest, LATERAL (SELECT * FROM operations WHERE id = latest.id OFFSET 0) AS o`

// EarlierCalls returns the calls in a window of o's trail, oldest first. Some may turn out to be other people's.
func (s *Store) EarlierCalls(ctx context.Context, o *lifecycle.Brief, w Window) (calls []EarlierCall, err error) {
	since := func(d time.Duration) uuid.UUID { return lifecycle.FirstIDAt(o.CreatedAt.Add(-d)) }
	conversationFrom := since(approvals.TrailOfConversation)
	if o.Conversation == uuid.Nil {
		conversationFrom = since(approvals.TrailOfCaller)
	}
	err = s.db.Select(ctx, &calls, earlierCallsSQL, o.Agent, o.Run, lifecycle.FirstIDAt(w.Before), w.Calls,
		o.ListedConversation(), conversationFrom, since(approvals.TrailOfCaller),
		pq.StringArray(approvals.RequesterTags(o.User)), w.Bytes, o.ID, w.Before)
	slices.SortFunc(calls, func(a, b EarlierCall) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	return calls, err
}

// Reply returns what the call's target answered, as JSON. isOwn is false if the call was not for o's user. Another's
// reply is never given, even in a run that they share: a call could otherwise test guesses at what it holds.
func (c EarlierCall) Reply(o *lifecycle.Brief) (reply jsontext.Value, isOwn bool, err error) {
	if c.Record == nil {
		return nil, true, nil
	}
	var record, events, content, result []byte
	var known struct {
		User  *identity.Person   `json:"user"`
		Error *lifecycle.Failure `json:"error"`
	}
	if err := errors.Join(seal.Open(c.Record, &record, &events, &content, &result),
		json.Unmarshal(record, &known)); err != nil {
		return nil, false, err
	}
	if !o.IsFor(known.User) {
		return nil, false, nil
	}
	err = seal.Open(c.Result, &result)
	if result == nil && known.Error != nil {
		result = lifecycle.Encode(known.Error.Reply)
	}
	return result, true, err
}
