package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/migrations"
	"github.com/countersign/countersign/ops/lifecycle"
)

// ErrNewerFormat refuses to change an operation that a newer version wrote.
var ErrNewerFormat = fault.New(fault.Unavailable, msg.NewerFormat).After(HeartbeatInterval)

type row struct {
	ID            uuid.UUID      `db:"id"`
	Agent         string         `db:"agent"`
	OperationID   string         `db:"operation_id"`
	Tool          string         `db:"tool"`
	Run           string         `db:"run"`
	CreatedAt     time.Time      `db:"created_at"`
	Version       int            `db:"version"`
	Format        int            `db:"format"`
	State         string         `db:"state"`
	Target        string         `db:"target"`
	Revision      int            `db:"revision"`
	Record        []byte         `db:"record"`
	Now           time.Time      `db:"now"`
	Result        []byte         `db:"result"`
	Content       []byte         `db:"content"`
	Pauses        []byte         `db:"pauses"`
	RunCancelled  bool           `db:"run_cancelled"`
	TurnIsStalled bool           `db:"turn_is_stalled"`
	TwinInDoubt   bool           `db:"twin_in_doubt"`
	Revoked       pq.StringArray `db:"revoked"`
	RevokedKeys   pq.StringArray `db:"revoked_keys"`
	Losses        []byte         `db:"losses"`
}

// operation always returns one, so that a bad row can be listed and reported. Its Row.ReadOnly says what is wrong.
func (r *row) operation() *lifecycle.Operation {
	o := &lifecycle.Operation{
		ID: r.ID, Agent: r.Agent, OperationID: r.OperationID, Tool: r.Tool, Run: r.Run, CreatedAt: r.CreatedAt.UTC(),
		State: lifecycle.State(r.State), Target: r.Target, RevisionNumber: r.Revision, Result: r.Result,
		Now: r.Now.UTC(), RunCancelled: r.RunCancelled, TwinInDoubt: r.TwinInDoubt, TurnIsStalled: r.TurnIsStalled, RevokedKeys: r.RevokedKeys,
		Row: lifecycle.Row{Version: r.Version, Partial: isLeftOut(r.Content) || isLeftOut(r.Result)},
	}
	for _, id := range r.Revoked {
		o.Revoked = append(o.Revoked, uuid.MustParse(id))
	}
	if err := r.decode(o); err != nil {
		o.Record = lifecycle.Record{Summary: msg.RecordUnreadable.String(), Since: o.CreatedAt, Doubt: &lifecycle.Doubt{NeedsOperator: true}}
		o.Revision, o.Row.ReadOnly = nil, fmt.Errorf("decode operation %s: %w", r.ID, err)
	}
	if r.Format > migrations.Format || !slices.Contains(lifecycle.States, o.State) {
		o.Row.ReadOnly = ErrNewerFormat
	}
	return o
}

func isLeftOut(column []byte) bool { return column != nil && len(column) == 0 }

func (r *row) decode(o *lifecycle.Operation) (err error) {
	if o.Row.UnknownMembers, err = jsondata.UnmarshalKeeping(r.Record, &o.Record); err != nil {
		return err
	}
	if o.State == lifecycle.Unknown && o.Doubt == nil || o.State.Sent() && len(o.Attempts) == 0 {
		return errors.New("the record does not fit the state")
	}
	fillFormat1(o)
	if r.Pauses != nil {
		if err := json.Unmarshal(r.Pauses, &o.Pauses); err != nil {
			return err
		}
	}
	if r.Losses != nil {
		if err := json.Unmarshal(r.Losses, &o.Losses); err != nil {
			return err
		}
	}
	if len(r.Content) == 0 {
		return nil
	}
	unknown, err := jsondata.UnmarshalKeeping(r.Content, &o.Revision)
	if unknown != nil && !isKnownRequest(r.Content) {
		o.Row.ReadOnly = ErrNewerFormat // Sending only the known part would not be sending what was approved.
	}
	return err
}

// fillFormat1 derives what storage format 1 did not keep: an attempt's target, and whether its reply accepted the request.
func fillFormat1(o *lifecycle.Operation) {
	for i := range o.Attempts {
		if a := &o.Attempts[i]; a.Target == "" {
			statusAccepts := a.Status/100 == 2 || slices.Contains([]int{301, 302, 303, 409}, a.Status)
			a.Target, a.Accepted = o.Target, a.Accepted || a.Outcome == target.Unknown && statusAccepts
		}
	}
	if o.Doubt != nil {
		o.Doubt.Target = cmp.Or(o.Doubt.Target, o.Target)
	}
}

func isKnownRequest(revision []byte) bool {
	var stored struct {
		Request jsontext.Value `json:"request"`
	}
	return json.Unmarshal(revision, &stored) == nil && json.Unmarshal(stored.Request, new(target.Request), json.RejectUnknownMembers(true)) == nil
}
