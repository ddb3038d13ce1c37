package ops

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/spans"
	"github.com/countersign/countersign/ops/store"
)

// Submit takes an intent through intake. One that needs no approval is sent soon after, and its commit may begin the first attempt.
// A refusal stores no operation and sends no write.
// Unless the arrival is Created, nothing was stored, and o is an earlier operation as it now stands.
func (s *Service) Submit(ctx context.Context, caller identity.Caller, in lifecycle.Intent) (o *lifecycle.Operation, arrival Arrival, err error) {
	span := spans.Intake(in.Traceparent)
	defer func() { span.EndIntake(caller.Agent, o, arrival != Created, err) }()
	in.Traceparent = span.Traceparent
	if in, err = lifecycle.Normalize(in); err != nil {
		return nil, Created, s.NoteRefusal(ctx, caller.Actor(), msg.ToSubmitAny, err)
	}
	if s.isRead(in) {
		in.RepeatOf = ""
	}
	request := s.newRequest(caller)
	err = s.retry(func(s *Service) (err error) {
		o, arrival, err = s.findOrCreate(ctx, request, in)
		return err
	})
	if refused := EqualWriteOf(err); refused != nil {
		s.countRepeat(ctx, refused.Earlier)
		return nil, Created, err
	} else if err != nil {
		return nil, Created, s.NoteRefusal(ctx, caller.Actor(), s.submission(in), err)
	}
	if arrival == Repeated {
		s.countRepeat(ctx, o)
	}
	return o, arrival, nil
}

func (s *Service) countRepeat(ctx context.Context, o *lifecycle.Operation) {
	if err := s.store.CountRepeat(ctx, o.ID); err != nil {
		s.log.Warn("a repeat was not counted", "id", o.ID, "error", err)
	}
}

func (s *Service) isRead(in lifecycle.Intent) bool {
	tool := s.Catalog.Tools[in.Tool]
	return tool != nil && tool.IsRead()
}

// submission words an intent for the event log. It quotes the tool's name only if that is one of ours.
func (s *Service) submission(in lifecycle.Intent) msg.Message {
	switch isKnown := s.Catalog.Tools[in.Tool] != nil; {
	case in.OperationID != "" && isKnown:
		return msg.ToSubmitWithTool(in.OperationID, in.Tool)
	case in.OperationID != "":
		return msg.ToSubmit(in.OperationID)
	case isKnown:
		return msg.ToSubmitWithoutID(in.Tool)
	default:
		return msg.ToSubmitAny
	}
}

func (s *Service) findOrCreate(ctx context.Context, caller request, in lifecycle.Intent) (*lifecycle.Operation, Arrival, error) {
	id, err := s.identify(ctx, caller.Caller, in)
	if err != nil || id.existing != nil {
		return id.existing, id.arrival, err
	}
	o, refusal := s.create(ctx, caller, in, id)
	if !fault.IsClientError(refusal) {
		return o, Created, refusal
	}
	// A concurrent duplicate may have got in first, and even caused the refusal.
	if id, err = s.identify(ctx, caller.Caller, in); err != nil || id.existing != nil {
		return id.existing, id.arrival, err
	}
	return nil, Created, refusal
}

func (s *Service) create(ctx context.Context, caller request, in lifecycle.Intent, id identified) (*lifecycle.Operation, error) {
	if err := caller.spendRateLimit(); err != nil {
		return nil, err
	}
	o := s.newOperation(caller.Caller, in, id.operationID, id.found)
	o.SetExplicitRepeatOf(id.insistedOn)
	after, err := s.predecessors(ctx, caller.Caller, in)
	if err != nil {
		return nil, err
	}
	review := s.checker.Review(o, in.Params, s.dispatcher.Sources(ctx))
	if fault.Is(review.Err, fault.UnknownTool) {
		return nil, cmp.Or(s.replica.RequireInCharge(ctx), review.Err) // A newer configuration may have the tool.
	} else if review.Err != nil {
		return nil, s.withIncidentWarning(review.Err, in, id.found.Incident)
	}
	review.Draft.Incident, review.Draft.After = id.found.Incident, after
	if review.Draft.Grants, err = s.findGrants(ctx, caller.Caller, in, review.Draft.Rule.Grant); err != nil {
		return nil, err
	}
	change, err := s.submitEqual(o, review.Draft, id.equal)
	if err != nil {
		return nil, err
	}
	write := store.Admitting(change)
	if id.equal != nil {
		write.Admission.Search = &id.equal.search
	}
	if run := id.found.Run; run.Name != "" {
		agent := agentLimits(s.Catalog.Agents[o.Agent].Limits)
		if err := run.CheckStep(agent, o.Now); err != nil {
			return nil, err
		}
		change.Budget.RunDeadline = run.Deadline(agent)
		write.Admission.Run = run
	}
	return change.Operation, s.dispatcher.CommitAndSend(write)
}

// newOperation starts a submission or an undo from what the store found.
func (s *Service) newOperation(caller identity.Caller, in lifecycle.Intent, operationID string, found store.FindResult) *lifecycle.Operation {
	o := lifecycle.New(caller, in, operationID, found.Now.UTC())
	o.Row.ReadAt = found.ReadAt
	o.TwinInDoubt = found.TwinInDoubt
	o.DeriveIdentifiers(found.Secret, s.checker.StoredNames.Tool(o.Tool))
	return o
}

// withIncidentWarning keeps the refusal of a replay from reading as "nothing happened". Its own forgotten write may be why its object no longer fits.
func (s *Service) withIncidentWarning(refusal error, in lifecycle.Intent, incident lifecycle.Incident) error {
	if !incident.IsOpen() || s.isRead(in) || !fault.IsFinalRefusal(refusal) {
		return refusal
	}
	warned := *fault.From(refusal)
	warned.Message = warned.Message.Then(msg.MayHaveBeenAppliedBefore)
	return &warned
}

// findGrants returns the grants that could approve a new operation, whose tier has these terms.
func (s *Service) findGrants(ctx context.Context, caller identity.Caller, in lifecycle.Intent, terms approvals.GrantTerms) ([]approvals.Delegation, error) {
	if terms.Scope == "" {
		return nil, nil
	}
	grants, err := s.store.DelegationsOf(approvals.GrantHolder(caller.Agent, caller.Person(), terms))
	if len(grants) == 0 {
		return nil, err
	}
	if mayUse, err := s.mayUseGrant(ctx, caller, in); !mayUse {
		return nil, err
	}
	return grants, nil
}

// request is one call of an agent's. It spends one of per_minute at most, however often a conflict makes it start over.
type request struct {
	identity.Caller
	spendRateLimit func() error
}

func (s *Service) newRequest(caller identity.Caller) request {
	return request{caller, sync.OnceValue(func() error { return s.spendRateLimit(caller.Agent) })}
}

// spendRateLimit spends one of the agent's per_minute, which each replica counts for itself.
func (s *Service) spendRateLimit(agent string) error {
	limiter := s.perMinute[agent]
	if limiter.Allow() {
		return nil
	}
	return fault.New(fault.RateLimited, msg.TooManyPerMinute(limiter.Burst())).After(time.Duration(float64(time.Second) / float64(limiter.Limit())))
}
