package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/ops/lifecycle"
)

type row struct {
	ID                                           uuid.UUID
	Agent, OperationID, Tool, Run, State, Target string
	CreatedAt                                    time.Time
	Version, Revision, Size                      int
	Milestones                                   pq.StringArray
	Waited                                       sql.NullInt64
	Record, Content, Result                      []byte
	IsWhole                                      bool

	Now, readAt                              time.Time
	Pauses, Losses                           []byte
	RunCancelled, TurnIsStalled, TwinInDoubt bool
	Revoked, RevokedKeys                     pq.StringArray
}

// operation always returns one, so that a bad row can be listed and reported. Row.Unreadable then says what is wrong.
func (r *row) operation() *lifecycle.Operation {
	o := r.withoutRecord()
	values, err := r.open()
	o.Row.Events = values.events
	if err == nil {
		err = errors.Join(decodeRecord(o, values.record), decodeIfAny(r.Pauses, &o.Pauses),
			decodeIfAny(r.Losses, &o.Losses))
	}
	if err == nil && r.IsWhole {
		o.Result = values.result
		o.Row.SmallContent, _ = bySize(values.content)
		o.Row.ContentSize = len(values.content)
		err = decodeIfAny(values.content, &o.Revision)
	}
	if err != nil {
		markUnreadable(o, err)
	}
	o.Row.InHistory = o.IsDone()
	return o
}

// opened has what is sealed in a row.
type opened struct{ record, events, content, result []byte }

func (r *row) open() (v opened, err error) {
	err = errors.Join(
		seal.Open(r.Record, &v.record, &v.events, &v.content, &v.result), seal.Open(r.Content, &v.content),
		seal.Open(r.Result, &v.result))
	return v, err
}

func (r *row) withoutRecord() *lifecycle.Operation {
	o := &lifecycle.Operation{Brief: lifecycle.Brief{
		ID: r.ID, Agent: r.Agent, OperationID: r.OperationID, Tool: r.Tool, Run: r.Run, CreatedAt: r.CreatedAt.UTC(),
		State: lifecycle.State(r.State), Target: r.Target, RevisionNumber: r.Revision, Now: r.Now.UTC(),
		RunCancelled: r.RunCancelled, TwinInDoubt: r.TwinInDoubt, TurnIsStalled: r.TurnIsStalled,
		RevokedKeys: r.RevokedKeys,
		Row:         lifecycle.Row{Version: r.Version, Size: r.Size, ReadAt: r.readAt},
	}}
	for _, id := range r.Revoked {
		o.Revoked = append(o.Revoked, uuid.MustParse(id))
	}
	for _, name := range r.Milestones {
		o.Milestones = append(o.Milestones, lifecycle.Milestone(name))
	}
	if r.Waited.Valid {
		o.Milestones = append(o.Milestones, lifecycle.WasApproved)
		o.WaitedSeconds = int(r.Waited.Int64)
	}
	return o
}

func decodeRecord(o *lifecycle.Operation, record []byte) error {
	if err := json.Unmarshal(record, &o.Record); err != nil {
		return err
	}
	if o.Digest == "" || o.State == lifecycle.Unknown && o.Doubt == nil || o.State.Sent() && len(o.Attempts) == 0 {
		return errors.New("the record does not fit the state")
	}
	return nil
}

func decodeIfAny(encoded []byte, into any) error {
	if encoded == nil {
		return nil
	}
	return json.Unmarshal(encoded, into)
}

func markUnreadable(o *lifecycle.Operation, cause error) {
	o.Record = lifecycle.Record{}
	o.Summary = msg.RecordUnreadable.String()
	o.Since = o.CreatedAt
	o.Doubt = &lifecycle.Doubt{NeedsOperator: true}
	o.Revision = nil
	o.Row.Unreadable = fmt.Errorf("decode operation %s: %w", o.ID, cause)
}

// Revision returns a revision that a later one has replaced. It is nil if there is none, or its content was erased.
func (s *Store) Revision(ctx context.Context, id uuid.UUID, number int) (revision *lifecycle.Revision, err error) {
	var sealed, content []byte
	err = s.db.Get(ctx, &sealed, `SELECT (SELECT content FROM revisions
		WHERE operation = $1 AND number = $2)`, id, number)
	if err != nil {
		return nil, err
	}
	if err := seal.Open(sealed, &content); err != nil {
		return nil, err
	}
	err = decodeIfAny(content, &revision)
	return revision, err
}
