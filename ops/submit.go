package ops

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/spans"
	"github.com/countersign/countersign/ops/store"
)

// Submit takes an intent through intake. If it needs no approval, its commit may begin the first attempt.
// A refusal stores no operation and sends no write. Unless the arrival is Created, o is an earlier operation.
func (s *Service) Submit(
	ctx context.Context, caller identity.Caller, intent lifecycle.Intent,
) (o *lifecycle.Operation, arrival Arrival, err error) {
	span := spans.Intake(intent.Traceparent)
	defer func() { span.EndIntake(caller.Agent, o, arrival != Created, err) }()
	intent.Traceparent = span.Traceparent
	intent, err = lifecycle.Normalize(intent)
	if err != nil {
		return nil, Created, s.NoteRefusal(ctx, caller.Actor(), msg.ToSubmitAny, err)
	}
	if s.isRead(intent) {
		intent.RepeatOf = ""
	}
	request := s.newRequest(caller)
	err = s.retry(func(s *Service) (err error) {
		in := &intake{Service: s, caller: caller, intent: intent}
		o, err = in.findOrCreate(ctx, request)
		arrival = in.arrival
		return err
	})
	switch refused := EqualWriteOf(err); {
	case refused != nil:
		s.countRepeat(ctx, refused.Earlier)
		return nil, Created, err
	case fault.Is(err, fault.Unauthenticated): // Whoever holds a revoked key is not the agent.
		return nil, Created, err
	case err != nil:
		err = cmp.Or(s.noteHoldersReply(ctx, caller, err), err)
		return nil, Created, s.NoteRefusal(ctx, caller.Actor(), s.submission(intent), err)
	case arrival == Repeated:
		s.countRepeat(ctx, o)
	}
	return o, arrival, nil
}

// intake is one try at taking in a submission or an undo.
type intake struct {
	*Service
	caller identity.Caller
	intent lifecycle.Intent

	// operationID is what a new operation would be called, and found is what the store has that bears on it.
	operationID string
	found       store.FindResult
	// existing is the stored operation that the intent stands for, if any, and arrival says why it does.
	existing *lifecycle.Operation
	arrival  Arrival
	// equal is set if the intent is known only by its content, and insistedOn if it knowingly repeats another.
	equal      *equalWrites
	insistedOn *lifecycle.Operation
	// followedLinks has the reads that count towards the bound on links, if the intent only follows one.
	followedLinks []uuid.UUID
}

func (in *intake) fingerprint() []byte {
	return in.checker.Fingerprint(in.intent.Tool, in.intent.Params)
}

func (in *intake) find(operationID string) (err error) {
	in.operationID = operationID
	in.found, err = in.store.Find(store.FindQuery{
		Agent: in.caller.Agent, KeyID: in.caller.KeyID, User: in.caller.Person(),
		OperationID: operationID, Run: in.intent.Run, Fingerprint: in.fingerprint(),
	})
	return err
}

func (s *Service) countRepeat(ctx context.Context, o *lifecycle.Operation) {
	if err := s.store.CountRepeat(ctx, o.ID); err != nil {
		s.log.Warn("a repeat was not counted", "id", o.ID, "error", err)
	}
}

func (s *Service) isRead(in lifecycle.Intent) bool {
	tool := s.Catalog.Tools[in.Tool].ForParams(in.Params)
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

func (in *intake) findOrCreate(ctx context.Context, r request) (*lifecycle.Operation, error) {
	if err := in.identify(ctx); err != nil || in.existing != nil {
		return in.existing, err
	}
	o, refusal := in.create(ctx, r)
	if !fault.IsClientError(refusal) {
		return o, refusal
	}
	// A concurrent duplicate may have got in first, and even caused the refusal.
	if err := in.identify(ctx); err != nil || in.existing != nil {
		return in.existing, err
	}
	return nil, refusal
}

func (in *intake) create(ctx context.Context, r request) (*lifecycle.Operation, error) {
	if err := r.spendRateLimit(); err != nil {
		return nil, err
	}
	after, err := in.predecessors(ctx)
	if err != nil {
		return nil, err
	}
	o, draft, err := in.review(ctx, lifecycle.UndoLink{})
	if fault.Is(err, fault.UnknownTool) {
		return nil, cmp.Or(in.replica.RequireInCharge(ctx), err) // A newer configuration may have the tool.
	} else if err != nil {
		return nil, in.withIncidentWarning(err)
	}
	draft.After = after
	draft.Grants, err = in.findGrants(ctx, draft.Rule.Grant)
	if err != nil {
		return nil, err
	}
	change, err := in.submitEqual(o, draft, in.equal)
	if err != nil {
		return nil, err
	}
	write := store.Admitting(change)
	write.Admission.FollowedLinks = in.followedLinks
	if in.equal != nil {
		write.Admission.Search = &in.equal.search
	}
	if run := in.found.Run; run.Name != "" {
		agent := history.AgentLimits(in.Catalog.Agents[o.Agent].Limits)
		if err := run.CheckStep(agent, o.Now); err != nil {
			return nil, err
		}
		change.Budget.RunDeadline = run.Deadline(agent)
		write.Admission.Run = run
	}
	return in.dispatcher.CommitAndSend(write)
}

// review starts the new operation, and takes its content through the tool's checks.
func (in *intake) review(
	ctx context.Context, undoOf lifecycle.UndoLink,
) (*lifecycle.Operation, *lifecycle.Draft, error) {
	o := lifecycle.New(in.caller, in.intent, in.operationID, in.found.Now.UTC())
	o.Row.ReadAt, o.TwinInDoubt, o.UndoOf = in.found.ReadAt, in.found.TwinInDoubt, undoOf
	o.DeriveIdentifiers(in.found.Secret, in.checker.StoredNames.Tool(o.Tool))
	o.SetExplicitRepeatOf(in.insistedOn)
	review := in.checker.Review(o, in.intent.Params, in.sources(ctx))
	if review.Err == nil {
		review.Draft.Incident = in.found.Incident
	}
	return o, review.Draft, review.Err
}

// withIncidentWarning keeps a refusal from reading as "nothing happened", since a forgotten write may have caused it.
func (in *intake) withIncidentWarning(refusal error) error {
	if !in.found.Incident.IsOpen() || in.isRead(in.intent) || !fault.IsFinalRefusal(refusal) {
		return refusal
	}
	warned := *fault.From(refusal)
	warned.Message = warned.Message.Then(msg.MayHaveBeenAppliedBefore)
	return &warned
}

// findGrants returns the grants that could approve a new operation, whose tier has these terms.
func (in *intake) findGrants(ctx context.Context, terms approvals.GrantTerms) ([]approvals.Delegation, error) {
	if terms.Scope == "" {
		return nil, nil
	}
	grants, err := in.store.DelegationsOf(approvals.GrantHolder(in.caller.Agent, in.caller.Person(), terms))
	if len(grants) == 0 {
		return nil, err
	}
	if mayUse, err := in.mayUseGrant(ctx, terms); !mayUse {
		return nil, err
	}
	return grants, nil
}

// request is one call of an agent's. It spends one of per_minute at most, however often it has to start over.
type request struct {
	identity.Caller
	spendRateLimit func() error
}

func (s *Service) newRequest(caller identity.Caller) request {
	return request{caller, sync.OnceValue(func() error {
		limiter := s.perMinute[caller.Agent] // Each replica counts for itself.
		if limiter.Allow() {
			return nil
		}
		wait := time.Duration(float64(time.Second) / float64(limiter.Limit()))
		return fault.New(fault.RateLimited, msg.TooManyPerMinute(limiter.Burst())).After(wait)
	})}
}
