package ops

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Get returns an operation that v may see, with its content.
func (s *Service) Get(v Viewer, id uuid.UUID) (*lifecycle.Operation, error) {
	o, err := s.store.Load(id)
	if err == nil && !v.reader().Sees(o) {
		err = s.checkSeesAnUndo(v, o)
	}
	if err != nil {
		return nil, err
	}
	if o.Stub != nil {
		return nil, fault.New(fault.NotFound, msg.WasArchived)
	}
	return o, nil
}

// checkSeesAnUndo lets whoever is asked about an undo read the write that it takes back.
func (s *Service) checkSeesAnUndo(v Viewer, o *lifecycle.Operation) error {
	for _, link := range slices.Backward(o.Undos) {
		undo, err := s.loadNamed(link.ID, o.Agent, link.OperationID)
		if err != nil || v.reader().Sees(undo) {
			return err
		}
	}
	return v.outOfSight(o)
}

// Detail returns an operation that v may see, with what holds it up, what looks like it, and the earlier
// revisions that v needs to compare it with. seenDigest is the one that v's form or link carried, or empty.
func (s *Service) Detail(ctx context.Context, v Viewer, id uuid.UUID, seenDigest string) (history.Detail, error) {
	o, err := s.Get(v, id)
	if err != nil {
		return history.Detail{}, err
	}
	d, err := s.reports.Detail(ctx, v.reader(), o)
	if err != nil {
		return d, err
	}
	if o.State == lifecycle.Pending {
		d.UndoingTool = s.checker.UndoingTool(o)
	}
	return s.reports.WithChanges(ctx, v.reader(), d, seenDigest)
}

// WithTimeline adds to d one page of events, which ends with the one numbered last. If that is 0, it ends with the latest.
func (s *Service) WithTimeline(ctx context.Context, d history.Detail, last int) (history.Detail, error) {
	return s.reports.WithTimeline(ctx, d, last)
}

// Compare returns two revisions of an operation that v may see. If to is 0, it is the current one; if from is 0, it is the first.
func (s *Service) Compare(ctx context.Context, v Viewer, id uuid.UUID, from, to int) (history.Comparison, error) {
	o, err := s.Get(v, id)
	if err != nil {
		return history.Comparison{}, err
	}
	return s.reports.Compare(ctx, v.reader(), o, from, to)
}

// GetRevision returns one revision of an operation that v may see.
func (s *Service) GetRevision(ctx context.Context, v Viewer, id uuid.UUID, number int) (*lifecycle.Revision, error) {
	o, err := s.Get(v, id)
	if err != nil {
		return nil, err
	}
	return s.reports.Revision(ctx, o, number)
}

// List returns the operations that v may see, without their content.
func (s *Service) List(ctx context.Context, v Viewer, f history.Filter) (history.Page, error) {
	return s.reports.List(ctx, v.reader(), f)
}

// GetBriefs returns those of the operations that v may see, without their content.
func (s *Service) GetBriefs(ctx context.Context, v Viewer, ids []uuid.UUID) (map[uuid.UUID]*lifecycle.Operation, error) {
	return s.reports.Briefs(ctx, v.reader(), ids)
}

// Sizes returns the most bytes that loading each operation's Detail takes.
func (s *Service) Sizes(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]int, error) {
	return s.reports.Sizes(ctx, ids)
}

// Counts counts what waits for v.
func (s *Service) Counts(ctx context.Context, v Viewer) (history.Counts, error) {
	return s.reports.Counts(ctx, v.reader())
}

// Inbox returns up to limit of each of v's queues.
func (s *Service) Inbox(ctx context.Context, v Viewer, limit int) (history.Inbox, error) {
	return s.reports.Inbox(ctx, v.reader(), limit)
}

// Stats returns what is open across all replicas, for metrics.
func (s *Service) Stats(ctx context.Context) (history.Stats, error) { return s.reports.Stats(ctx) }

// Overview is Stats with each target's last day, for operators and auditors.
func (s *Service) Overview(ctx context.Context, v Viewer) (history.Stats, error) {
	if err := v.requireSeesAll(); err != nil {
		return history.Stats{}, err
	}
	return s.reports.Overview(ctx)
}

// Duplicates returns the latest operations that v may see, of which a lookup has lately found more than one object.
// It leaves out those whose extra objects have been undone.
func (s *Service) Duplicates(ctx context.Context, v Viewer) ([]*lifecycle.Operation, error) {
	found, err := s.reports.RecentlyReached(ctx, v.reader(), lifecycle.HadDuplicate)
	return slices.DeleteFunc(found, func(o *lifecycle.Operation) bool { return o.CopiesLeft() <= 1 }), err
}

// NotConfirmed returns the latest writes that v may see, which a check has lately found not to have done what was asked.
func (s *Service) NotConfirmed(ctx context.Context, v Viewer) ([]*lifecycle.Operation, error) {
	found, err := s.reports.RecentlyReached(ctx, v.reader(), lifecycle.WasNotConfirmed)
	return slices.DeleteFunc(found, (*lifecycle.Operation).IsUndone), err
}

// NotDone returns the latest writes that v decided or asked for, which were approved and then did not succeed.
func (s *Service) NotDone(ctx context.Context, v Viewer) ([]*lifecycle.Operation, error) {
	return s.reports.NotDone(ctx, v.reader())
}

// Trends counts what came of the last count hours or days, for operators and auditors.
func (s *Service) Trends(ctx context.Context, v Viewer, span time.Duration, count int) (history.Trends, error) {
	if err := v.requireSeesAll(); err != nil {
		return history.Trends{}, err
	}
	return s.reports.Trends(ctx, span, count)
}

// Events returns part of the event log, for operators and auditors.
func (s *Service) Events(ctx context.Context, v Viewer, f audit.Filter, limit int) (history.Log, error) {
	if err := v.requireSeesAll(); err != nil {
		return history.Log{}, err
	}
	return s.reports.Events(ctx, f, limit)
}

// Actors lists who may be in the event log, for operators and auditors: Countersign, the agents, and the latest people to sign in.
func (s *Service) Actors(ctx context.Context, v Viewer) ([]string, error) {
	if err := v.requireSeesAll(); err != nil {
		return nil, err
	}
	actors := []string{chain.System}
	for _, name := range catalog.Names(s.Catalog.Agents) {
		actors = append(actors, identity.AgentActor(name))
	}
	people, err := s.reports.People(ctx)
	return append(actors, people...), err
}

// EvidenceOf decodes an event's evidence. An erased one is empty.
func EvidenceOf(e audit.Event) (evidence lifecycle.Evidence) {
	_ = json.Unmarshal(e.Evidence, &evidence) // Only nil fails to decode.
	return evidence
}

// Rules returns the configuration's tools and their rules, for anyone with a role.
func (s *Service) Rules(v Viewer) (*catalog.Catalog, error) {
	if !v.HasRole() {
		return nil, fault.New(fault.Forbidden, msg.OnlyWithRole)
	}
	return s.Catalog, nil
}
