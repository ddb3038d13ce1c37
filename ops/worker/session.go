package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// A target may keep state between calls, as a browser does. Each conversation then has a session of its own,
// in the process of one replica, and only that replica claims the conversation's work.

// sessionsOf returns nil for a target at which calls have no sessions of their own.
func sessionsOf(t *catalog.Target) target.SessionPool {
	if stateful, ok := t.Client.(target.Stateful); ok {
		return stateful.Sessions()
	}
	return nil
}

// hasOverdueWrite reports whether a write that timed out may still be running in one of this replica's servers.
func (l *lane) hasOverdueWrite() bool {
	stateful, ok := l.Client.(target.Stateful)
	return ok && l.WritesInTurn && stateful.MayBeWriting()
}

// room says which sessions this replica could serve. It is nil if calls have no sessions of their own.
func (l *lane) room() *store.Room {
	if l.sessions == nil {
		return nil
	}
	room := &store.Room{IsFull: l.sessions.IsFull()}
	if room.IsFull {
		room.Sessions = l.sessionIDs()
	}
	return room
}

func (l *lane) sessionIDs() (ids []uuid.UUID) {
	for id := range l.sessions.IdleTimes() {
		ids = append(ids, uuid.MustParse(id))
	}
	return ids
}

// takeSessions returns which of these sessions this replica has, after taking those that it can.
func (l *lane) takeSessions(
	ctx context.Context, locked *store.Locked, wanted ...target.Session,
) (isOurs map[uuid.UUID]bool, err error) {
	byID := map[uuid.UUID]target.Session{}
	ids := make([]uuid.UUID, len(wanted))
	for i, session := range wanted {
		ids[i] = uuid.MustParse(session.ID)
		byID[ids[i]] = session
	}
	return locked.TakeSessions(ctx, ids, func(id uuid.UUID) bool { return l.sessions.Reserve(byID[id]) })
}

// served returns those of the operations whose requests this replica may make.
func (l *lane) served(
	ctx context.Context, locked *store.Locked, operations []*lifecycle.Operation,
) ([]*lifecycle.Operation, error) {
	if l.sessions == nil || len(operations) == 0 || !locked.Gate.InCharge {
		return operations, nil
	}
	wanted := make([]target.Session, len(operations))
	for i, o := range operations {
		wanted[i] = o.Session()
	}
	isOurs, err := l.takeSessions(ctx, locked, wanted...)
	return slices.DeleteFunc(slices.Clone(operations),
		func(o *lifecycle.Operation) bool { return !isOurs[o.SessionID()] }), err
}

// EndIdleSessions closes the sessions that this replica no longer needs.
func (d *Dispatcher) EndIdleSessions(ctx context.Context) (err error) {
	for _, l := range d.lanes {
		if l.sessions != nil {
			err = errors.Join(err, d.endIdleSessionsOf(ctx, l))
		}
	}
	return err
}

func (d *Dispatcher) endIdleSessionsOf(ctx context.Context, l *lane) error {
	ids := l.sessionIDs()
	if len(ids) == 0 {
		return nil
	}
	statuses, err := d.store.At(l.Name).SessionStatuses(ctx, ids)
	if err != nil {
		return err
	}
	if len(l.sessionsToEnd(statuses)) == 0 {
		if l.sessions.IsFull() {
			d.log.Warn("a target has as many sessions as it may, all in use; the calls of other conversations wait",
				"target", l.Name)
		}
		return nil
	}
	// Work may have come meanwhile. Under the lock, none can be claimed between the look and the giving up.
	var ending []uuid.UUID
	_, err = d.store.WithTargetLock(ctx, l.Name, func(locked *store.Locked) ([]*lifecycle.Change, error) {
		statuses, err := locked.SessionStatuses(ctx, ids)
		if err != nil {
			return nil, err
		}
		ending = l.sessionsToEnd(statuses)
		return nil, locked.GiveUpSessions(ctx, ending)
	})
	if err != nil {
		return err
	}
	var closing sync.WaitGroup
	for _, id := range ending {
		closing.Go(func() { l.sessions.End(id.String()) })
	}
	closing.Wait()
	d.Wake(l.Name)
	return nil
}

// sessionsToEnd goes through the sessions from the longest idle one on.
func (l *lane) sessionsToEnd(statuses []store.SessionStatus) (ending []uuid.UUID) {
	idleTimes, isFull := l.sessions.IdleTimes(), l.sessions.IsFull()
	slices.SortFunc(statuses, func(a, b store.SessionStatus) int {
		return cmp.Compare(idleTimes[b.ID.String()], idleTimes[a.ID.String()])
	})
	for _, s := range statuses {
		use := lifecycle.SessionUse{
			IdleFor: idleTimes[s.ID.String()], IsLost: s.IsLost, HasEnded: s.HasEnded, HasOpenWork: s.HasOpenWork,
		}
		if use.ShouldEnd(isFull && len(ending) == 0) {
			ending = append(ending, s.ID)
		}
	}
	return ending
}

// hasSessionOf reports whether o needs no session, or this replica seems to have it. That counts as a use of it.
func (l *lane) hasSessionOf(o *lifecycle.Operation) bool {
	if l.sessions == nil {
		return true
	}
	_, has := l.sessions.IdleTimes()[o.Session().ID]
	return has && l.sessions.Reserve(o.Session())
}
