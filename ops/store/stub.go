package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// ErrArchived refuses to change an operation of which only a stub is left.
var ErrArchived = fault.New(fault.WrongState, msg.WasArchived)

const digestPrefix = "sha256:"

var stubShape = pg.Shape{
	"id uuid", "name uuid", "requester bigint", "run bigint", "events bigint", "is_read bool",
	"confirmation text", "digest text", "head bytea",
}

// insertStubs returns the operations' IDs. A business key whose hold has run out is not kept.
func insertStubs(ctx context.Context, tx pg.DB, operations []*lifecycle.Brief) (ids []uuid.UUID, err error) {
	rows := pg.NewColumns(len(stubShape))
	for _, o := range operations {
		rows.Add(o.ID, lifecycle.StubName(o.Agent, o.OperationID), int(lifecycle.RequesterHash(o.User)),
			int(lifecycle.ShortHash(o.Run)), o.Head.Seq, o.IsRead, string(o.Confirmation.Status),
			strings.TrimPrefix(o.Digest, digestPrefix), o.Head.Hash[:audit.StubHashSize])
		ids = append(ids, o.ID)
	}
	err = tx.Exec(ctx, fmt.Sprintf(`
		INSERT INTO archived
		SELECT o.id, s.name, nullif(s.requester, 0), nullif(s.run, 0),
			CASE WHEN coalesce(o.key_held_until, 'infinity') > statement_timestamp()
				THEN first_64_bits(o.business_key) END,
			CASE WHEN o.key_held_until > statement_timestamp() THEN o.key_held_until END,
			s.events, s.is_read, CASE s.confirmation WHEN '%s' THEN true WHEN '%s'
				THEN false END, o.state, o.tool, decode(s.digest, 'hex'),
			(SELECT coalesce(string_agg(substring(fingerprint FOR %[3]d), '' ORDER BY number), '') FROM revisions
				WHERE operation = o.id)
				|| substring(o.fingerprint FOR %[3]d), s.head
		FROM %[4]s AS s JOIN history o USING (id) ORDER BY o.id`,
		lifecycle.Confirmed, lifecycle.NotConfirmed, lifecycle.ContentHashSize, stubShape.Unnest(1)), pg.Args(rows)...)
	return ids, err
}

// findStub returns the archived operation that meets a condition, or nil. It has no Agent, OperationID or content.
func findStub(ctx context.Context, db pg.DB, condition string, args ...any) (*lifecycle.Operation, error) {
	var found []struct {
		ID               uuid.UUID
		Requester, Run   int64
		IsRead           bool
		Confirmed        sql.NullBool
		State            lifecycle.State
		Tool             string
		Digest, Contents []byte
		Now              time.Time
	}
	err := db.Select(ctx, &found, `SELECT id, coalesce(requester, 0) AS requester, coalesce(run, 0) AS run, is_read,
		confirmed, state, tool, digest, contents, statement_timestamp() AS now
		FROM archived WHERE `+condition+` LIMIT 1`, args...)
	if len(found) == 0 {
		return nil, err
	}
	r := found[0]
	createdAt := time.Unix(r.ID.Time().UnixTime()).UTC()
	digest := digestPrefix + hex.EncodeToString(r.Digest)
	o := &lifecycle.Operation{Brief: lifecycle.Brief{
		ID: r.ID, Tool: r.Tool, State: r.State, CreatedAt: createdAt, Now: r.Now.UTC(),
		RevisionNumber: len(r.Contents) / lifecycle.ContentHashSize,
		Record:         lifecycle.Record{Digest: digest, IsRead: r.IsRead, Erased: true, Since: createdAt},
		Stub:           &lifecycle.Stub{Requester: r.Requester, Run: r.Run, Contents: r.Contents},
	}}
	switch {
	case r.State != lifecycle.Succeeded:
		o.Error = &lifecycle.Failure{Code: string(r.State), Message: msg.WasArchived.String()}
	case r.Confirmed.Bool:
		o.Confirmation.Status = lifecycle.Confirmed
	case r.Confirmed.Valid:
		o.Confirmation.Status = lifecycle.NotConfirmed
	}
	return o, nil
}
