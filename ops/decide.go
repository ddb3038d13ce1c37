package ops

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

type Approval struct {
	Comment string
	// InBulk is set for one of several operations that are approved together.
	InBulk bool
	// Grant, if set, is given in the same commit for later operations like this one. If it cannot be, both fail.
	Grant *lifecycle.GrantAsked
	// AllowHost, if set, is the host that their page offered to allow. It is given in the same way.
	AllowHost string
}

// Approve counts v's approval of the revision that they saw, if it still passes
// every check. It may send: the last approval can begin the first attempt in its own commit.
func (s *Service) Approve(ctx context.Context, v history.Viewer, seen lifecycle.Seen, how Approval) error {
	approve := action{seen.ID, msg.ToApprove, decisionOn(seen, msg.KindApproved, how.Comment)}
	if how.Grant != nil {
		approve.leaves = decisionOn(seen, msg.KindGrantGiven, "")
	}
	if how.AllowHost != "" {
		approve.leaves = decisionOn(seen, msg.KindHostAllowed, "")
	}
	return s.decide(ctx, v, approve, func(s *Service, o *lifecycle.Operation) error {
		if err := lifecycle.CheckApprove(&o.Brief, v.Voter(), seen); err != nil {
			return err
		}
		if err := lifecycle.CheckApproveInBulk(&o.Brief); err != nil && how.InBulk {
			return err
		}
		review := s.checker.Review(o, o.Revision.Params, s.dispatcher.Sources(ctx))
		change, err := lifecycle.Approve(o, v.Voter(), seen, how.Comment, review)
		if err == nil && how.Grant != nil && change.Refusal == nil {
			err = lifecycle.GiveGrant(change, v.Person, s.checker.GrantOffer(o, review.Draft.Rule), *how.Grant)
		}
		if err == nil && how.AllowHost != "" && change.Refusal == nil {
			err = lifecycle.AllowHost(change, v.Person, review.Draft.Tool, how.AllowHost)
		}
		if err != nil {
			return err
		}
		if change.RequiresInCharge {
			if err := s.replica.RequireInCharge(ctx); err != nil {
				return err
			}
		}
		_, err = s.dispatcher.CommitAndSend(&store.Write{Change: change})
		if err == nil && change.Grant != nil {
			s.endIfConversationHas(ctx, change.Grant)
		}
		if err == nil && change.HostGrant != nil {
			s.releaseHeld(ctx, change.HostGrant)
		}
		return cmp.Or(err, change.Refusal)
	})
}

// Reject ends the operation. The comment goes to the agent.
func (s *Service) Reject(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	reject := action{seen.ID, msg.ToReject, decisionOn(seen, msg.KindRejected, comment)}
	return s.decide(ctx, v, reject, func(s *Service, o *lifecycle.Operation) error {
		return s.save(lifecycle.Reject(o, v.Voter(), seen, comment))
	})
}

// Edit makes a revision with some editable parameters replaced. A nil value removes one.
func (s *Service) Edit(
	ctx context.Context, v history.Viewer, seen lifecycle.Seen, edits map[string]jsontext.Value,
) error {
	return s.decide(ctx, v, action{id: seen.ID, attempted: msg.ToEdit}, func(s *Service, o *lifecycle.Operation) error {
		err := cmp.Or(v.CheckDecide(&o.Brief), lifecycle.CheckSeen(&o.Brief, seen), lifecycle.CheckEdit(o))
		if err != nil {
			return err
		}
		params, err := s.editedParams(o, edits)
		if err != nil {
			return err
		}
		draft, err := s.draftRevision(ctx, o, params, "")
		if err != nil {
			return err
		}
		return s.save(lifecycle.Edit(o, v.Voter(), draft))
	})
}

func (s *Service) editedParams(o *lifecycle.Operation, edits map[string]jsontext.Value) (jsontext.Value, error) {
	var params map[string]jsontext.Value
	if err := json.Unmarshal(o.Revision.Params, &params); err != nil {
		return nil, err
	}
	for name, value := range edits {
		if tool := s.Catalog.Tools[o.Tool]; tool == nil || !slices.Contains(tool.Editable, name) {
			return nil, fault.New(fault.Forbidden, msg.NotEditable(name))
		}
		params[name] = value
		if value == nil {
			delete(params, name)
		} else if err := jsondata.Check(value); err != nil {
			return nil, fault.Invalid(string(jsontext.Pointer("").AppendToken(name)), fault.From(err).Message)
		}
	}
	canonical, err := jsondata.Canonical(lifecycle.Encode(params))
	if bytes.Equal(canonical, o.Revision.Params) {
		return nil, fault.New(fault.InvalidArguments, msg.NothingEdited)
	}
	return canonical, err
}

// Cancel cancels an operation for an operator, or for the person in whose name it was asked.
func (s *Service) Cancel(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	leaves := expectedEvent{kinds: []string{msg.KindCancelled, msg.KindCancelRequested}, comment: comment}
	return s.act(ctx, v, action{seen.ID, msg.ToCancel, leaves}, func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.CheckCancel(&o.Brief), lifecycle.CheckSeen(&o.Brief, seen)); err != nil {
			return err
		}
		return s.store.Save(lifecycle.Cancel(o, v.Actor(), comment))
	})
}

// InOrderOfDeciding returns those of a batch whose order matters, in that order. Writes that take turns must be queued
// as they were submitted. A chain is refused from its end, or its first refusal would cancel the rest.
func (s *Service) InOrderOfDeciding(batch []*lifecycle.Brief, isApproval bool) (ids []uuid.UUID) {
	for _, o := range slices.SortedFunc(slices.Values(batch), lifecycle.BySubmission) {
		tool := s.Catalog.Tools[o.Tool]
		isInChain := o.AwaitsTurn() || o.IsFollowedByAny(batch)
		if isInChain || tool != nil && tool.WritesInTurn || o.SharesTurnWithAny(batch) {
			ids = append(ids, o.ID)
		}
	}
	if !isApproval {
		slices.Reverse(ids)
	}
	return ids
}
