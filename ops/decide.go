package ops

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/checks"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Approve counts v's approval of the revision that they saw, if it still passes
// every check. It may send: the last approval can begin the first attempt in its own commit.
func (s *Service) Approve(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	return s.approve(ctx, v, seen, comment, approving{})
}

// ApproveInBulk is Approve for one of several operations that v approves together.
func (s *Service) ApproveInBulk(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	return s.approve(ctx, v, seen, comment, approving{inBulk: true})
}

// approving is how an approval is given.
type approving struct {
	inBulk bool
	grant  *lifecycle.GrantAsked
}

// ApproveWithGrant is Approve, and in the same commit gives a grant for later operations like this one. If it cannot, nothing is approved.
func (s *Service) ApproveWithGrant(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string, grant lifecycle.GrantAsked) error {
	return s.approve(ctx, v, seen, comment, approving{grant: &grant})
}

func (s *Service) approve(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string, how approving) error {
	grant, done := how.grant, decisionOn(seen, msg.KindApproved, comment)
	if grant != nil {
		done = decisionOn(seen, msg.KindGrantGiven, "")
	}
	return s.decide(ctx, v, seen.ID, msg.ToApprove, done, func(s *Service, o *lifecycle.Operation) error {
		if err := lifecycle.CheckApprove(&o.Brief, v.Voter(), seen); err != nil {
			return err
		}
		if err := lifecycle.CheckApproveInBulk(o); err != nil && how.inBulk {
			return err
		}
		review := s.checker.Review(o, o.Revision.Params, s.dispatcher.Sources(ctx))
		change, err := lifecycle.Approve(o, v.Voter(), seen, comment, review)
		if err == nil && grant != nil && change.Refusal == nil {
			err = lifecycle.GiveGrant(change, v.Person, review.Draft.Rule, *grant)
		}
		if err != nil {
			return err
		}
		if change.RequiresInCharge {
			if err := s.replica.RequireInCharge(ctx); err != nil {
				return err
			}
		}
		return cmp.Or(s.dispatcher.CommitAndSend(&store.Write{Change: change}), change.Refusal)
	})
}

// TierOf returns the tier of the rule that applies to o, which has its content loaded, and what that allows of a grant.
// The tier is nil if o's tool is gone, or its rule cannot be evaluated.
func (s *Service) TierOf(o *lifecycle.Operation) (*catalog.Tier, approvals.GrantTerms) {
	if o.Revision == nil || s.checker.Tool(o) == nil {
		return nil, approvals.GrantTerms{}
	}
	tier, err := s.checker.StoredCall(o).Tier()
	if err != nil {
		return nil, approvals.GrantTerms{}
	}
	return &tier, checks.GrantTerms(tier)
}

// Reject ends the operation. The comment goes to the agent.
func (s *Service) Reject(ctx context.Context, v history.Viewer, seen lifecycle.Seen, comment string) error {
	return s.decide(ctx, v, seen.ID, msg.ToReject, decisionOn(seen, msg.KindRejected, comment), func(s *Service, o *lifecycle.Operation) error {
		return s.save(lifecycle.Reject(o, v.Voter(), seen, comment))
	})
}

// Edit makes a revision with some editable parameters replaced. A nil value removes one.
func (s *Service) Edit(ctx context.Context, v history.Viewer, seen lifecycle.Seen, edits map[string]jsontext.Value) error {
	return s.decide(ctx, v, seen.ID, msg.ToEdit, expectedEvent{}, func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.CheckDecide(&o.Brief), lifecycle.CheckSeen(&o.Brief, seen), lifecycle.CheckEdit(o)); err != nil {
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
	return s.act(ctx, v, seen.ID, msg.ToCancel, cancelling(comment), func(s *Service, o *lifecycle.Operation) error {
		if err := cmp.Or(v.CheckCancel(&o.Brief), lifecycle.CheckSeen(&o.Brief, seen)); err != nil {
			return err
		}
		return s.store.Save(lifecycle.Cancel(o, v.Actor(), comment))
	})
}

// InOrderOfDeciding returns those of a batch whose order matters, in the order in which to decide them. Writes that take
// turns, at a target or on an object, must be queued as they were submitted. A chain is refused from its end, or its first refusal would cancel the rest.
func (s *Service) InOrderOfDeciding(batch []*lifecycle.Brief, isApproval bool) (ids []uuid.UUID) {
	for _, o := range slices.SortedFunc(slices.Values(batch), lifecycle.BySubmission) {
		tool := s.checker.ToolNamed(o.Tool)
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
