package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/catalog"
)

const (
	// maxNoticeBytes is far above a real notice, which is about 500 bytes.
	maxNoticeBytes = 128 << 10
	// maxBatchBytes bounds the notices that one claim loads.
	maxBatchBytes = 4 << 20
)

// batching says how a channel's notices are grouped into messages.
type batching struct {
	maxRows, perMessage int
	// A batch waits until no notice has come for debounce, but no longer than maxDelay.
	debounce, maxDelay time.Duration
}

var (
	webhookBatching = batching{maxRows: 32, perMessage: 1}
	digestBatching  = batching{maxRows: 5000, perMessage: 5000, debounce: 3 * time.Second, maxDelay: 30 * time.Second}
)

// outboxRow is one notice on its way to one destination.
type outboxRow struct {
	ID uuid.UUID
	// Encoded is nil if the notice is over maxNoticeBytes.
	Encoded       []byte `db:"notice"`
	StoredSummary string `db:"summary"`
	Tries         int
	// Reached lists the mail recipients who need no further try.
	Reached pq.StringArray
	// StateNow and RevisionNow are the operation's, at this try.
	StateNow    string
	RevisionNow int
	Notice      `db:"-"`
}

// outdated reports whether the operation has changed since the notice was made.
func (r outboxRow) outdated() bool { return r.State != r.StateNow || r.Revision != r.RevisionNow }

func (r *outboxRow) decode() error {
	if r.Encoded == nil {
		return fmt.Errorf("the notice is larger than %d bytes", maxNoticeBytes)
	}
	if err := json.Unmarshal(r.Encoded, &r.Notice); err != nil {
		return err
	}
	r.Summary = r.StoredSummary
	if !slices.Contains(byUrgency, r.Event) {
		return fmt.Errorf("the event %.40q is unknown", r.Event)
	}
	return nil
}

// claimSQL leases a channel's due rows. It waits for another replica's claim instead of using
// SKIP LOCKED, so that a burst is not split in two. It replaces NULLs and oversized values,
// since one row that failed to scan would lose the whole batch.
const claimSQL = `
	WITH due AS (
		SELECT id, created_at, due_at, least(octet_length(notice::text), $6) AS size
		FROM outbox WHERE channel = $1 AND due_at <= statement_timestamp() ORDER BY due_at LIMIT $2),
	sized AS (SELECT id, sum(size) OVER (ORDER BY due_at, id) AS total FROM due)
	UPDATE outbox SET due_at = statement_timestamp() + make_interval(secs => $3), tries = least(tries, 1000000) + 1
	WHERE id = ANY(ARRAY(SELECT id FROM sized WHERE total <= $7 ORDER BY id)) AND due_at <= statement_timestamp() AND (
		SELECT max(created_at) <= statement_timestamp() - make_interval(secs => $4)
			OR min(created_at) <= statement_timestamp() - make_interval(secs => $5) FROM due)
	RETURNING id, CASE WHEN octet_length(notice::text) <= $6 THEN notice END AS notice, tries,
		coalesce(left(summary, 1000), '') AS summary,
		ARRAY(SELECT address FROM unnest(reached) AS address WHERE address IS NOT NULL) AS reached,
		coalesce((SELECT state FROM operations o WHERE o.id = operation), '') AS state_now,
		coalesce((SELECT revision FROM operations o WHERE o.id = operation), 0) AS revision_now`

// claim returns the rows to deliver, oldest first. A row that cannot be decoded is postponed
// and not deleted, since a replica of a later release may understand it.
func (o *Outbox) claim(ctx context.Context, channel catalog.Channel, b batching) (readable []outboxRow) {
	var rows, unreadable []outboxRow
	err := o.DB.Select(ctx, &rows, claimSQL, channel.ID, b.maxRows, lease.Seconds(), b.debounce.Seconds(),
		b.maxDelay.Seconds(), maxNoticeBytes, maxBatchBytes)
	if err != nil {
		o.Log.Debug("the outbox could not be read", "channel", channel.Name, "error", err)
		return nil
	}
	for _, row := range rows {
		if err := row.decode(); err != nil {
			o.Log.Error("a notification cannot be read, and is set aside",
				"channel", channel.Name, "outbox_id", row.ID, "error", truncateError(err))
			unreadable = append(unreadable, row)
		} else {
			readable = append(readable, row)
		}
	}
	if len(unreadable) > 0 {
		_ = o.postpone(ctx, unreadable, maxBackoff, nil) // If this fails, they are due again when the lease ends.
	}
	slices.SortFunc(readable, func(a, b outboxRow) int { return a.At.Compare(b.At) })
	return readable
}
