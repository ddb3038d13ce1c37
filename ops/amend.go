package ops

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Amend replaces the parameters of the revision that digest names.
func (s *Service) Amend(
	ctx context.Context, caller identity.Caller, operationID, digest string, params jsontext.Value,
) (o *lifecycle.Operation, err error) {
	id, err := s.idOf(caller, operationID)
	if err != nil {
		return nil, err
	}
	request := s.newRequest(caller)
	err = s.retry(func(s *Service) (err error) {
		o, err = s.amend(ctx, request, id, digest, params)
		return err
	})
	return o, s.NoteRefusal(ctx, caller.Actor(), msg.ToAmend(operationID), err)
}

func (s *Service) amend(
	ctx context.Context, caller request, id uuid.UUID, digest string, params jsontext.Value,
) (*lifecycle.Operation, error) {
	if digest == "" || len(params) == 0 {
		return nil, fault.New(fault.InvalidRequest, msg.AmendmentIncomplete)
	}
	o, err := s.store.LoadForChange(id)
	if err != nil {
		return nil, err
	}
	o, err = s.applyExpiry(o)
	if err != nil {
		return nil, err
	}
	if err := lifecycle.CheckAmend(o, caller.Caller, digest); err != nil {
		return nil, err
	}
	params, err = jsondata.Canonical(params)
	if err != nil || bytes.Equal(params, o.Revision.Params) {
		return o, err
	}
	if err := caller.spendRateLimit(); err != nil {
		return nil, err
	}
	draft, err := s.draftRevision(ctx, o, params, caller.KeyID)
	if err != nil {
		return nil, err
	}
	change, err := lifecycle.Amend(o, caller.Caller, draft)
	if err != nil {
		return nil, err
	}
	addsPending := change.State == lifecycle.Pending && o.State != lifecycle.Pending
	admission := &store.Admission{KeyIDs: []string{caller.KeyID}, AddsPending: addsPending}
	return change.Operation, s.store.Commit(&store.Write{Change: change, Admission: admission})
}

// draftRevision takes the content of a revision that someone asks for through the checks of intake.
// keyID is empty unless an agent asks with a key.
func (s *Service) draftRevision(
	ctx context.Context, o *lifecycle.Operation, params jsontext.Value, keyID string,
) (*lifecycle.Draft, error) {
	if err := lifecycle.CheckRoomForRevision(o); err != nil {
		return nil, err
	}
	if err := s.replica.RequireInCharge(ctx); err != nil {
		return nil, err
	}
	content := s.checker.Fingerprint(o.Tool, params)
	found, err := s.store.Find(store.FindQuery{Agent: o.Agent, KeyID: keyID, User: o.User, Fingerprint: content})
	if err != nil {
		return nil, err
	}
	review := s.checker.Review(o, params, s.sourcesWithHosts(ctx))
	if review.Err != nil {
		return nil, review.Err
	}
	review.Draft.TwinInDoubt = found.TwinInDoubt
	return review.Draft, nil
}
