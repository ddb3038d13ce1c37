package history

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/ops/store"
)

const (
	// twinsFor is how long a finished operation still is shown as a twin.
	twinsFor = 7 * 24 * time.Hour
	// maxTwins is enough to warn; more would only be noise.
	maxTwins = 5
	// timelineSize is the most events on one page of a timeline.
	timelineSize = 200
)

// Detail is what a page shows of one operation.
type Detail struct {
	*lifecycle.Operation
	// These are set for a revised operation. LastSeen and LastApproved are
	// earlier revisions that the viewer saw and approved. If there is neither, they may have seen
	// any: Original is then the first, and Previous the one before the current, unless that is the same.
	LastSeen, LastApproved, Original, Previous *lifecycle.Revision
	History                                    History
	// Events is part of the timeline, oldest first. WithTimeline sets it.
	Events []audit.Event
	Twins  []Twin
	Order
	Task
	// Origins is set by WithOrigins.
	Origins Origins
	// Undone is the write that it takes back, if it is an undo and that has not been archived.
	Undone *lifecycle.Brief
	// UndoingTool names the tool that could take it back, while it is pending.
	UndoingTool string
	// Undeclared has the paths of the parameters that its tool's schema does not declare, while it is open.
	Undeclared []string
	// CapsNow has its charges, while it is open.
	CapsNow []ChargeNow
	Repetition
	// Health is its target's, while it is open.
	limits.Health
	// OpenPauses are those that hold it now, with who made them.
	OpenPauses []*limits.Pause
}

// Repetition counts the calls without an ID that were answered with an operation.
type Repetition struct {
	Repeats      int       `db:"count"`
	LastRepeatAt time.Time `db:"last_at"`
}

// NextStepAt is the earliest that the next request for the operation can go. It may be past.
func (d Detail) NextStepAt() time.Time {
	if !d.LeaseUntil.IsZero() {
		return d.Now
	}
	return slices.MaxFunc([]time.Time{d.DueAt, d.HeldUntil}, time.Time.Compare)
}

// Twin is another operation that a page names, usually one with the same content.
type Twin struct {
	*lifecycle.Brief
	// Visible is false when the viewer may know only that it exists, and its state.
	Visible bool
}

// ShowsErrorOf reports whether the page has the target's error for a twin. Whoever decides on the same caller's
// next try must know how the last one went, even if that one needed no approval and so had no audience.
func (d Detail) ShowsErrorOf(twin Twin) bool {
	isSameCaller := twin.Agent == d.Agent && twin.IsFor(d.User)
	return (twin.Visible || isSameCaller) && twin.HasTargetError() && twin.Error.Reply != ""
}

// Get returns an operation that v may see, with its content.
func (r *Reader) Get(v Viewer, id uuid.UUID) (*lifecycle.Operation, error) {
	o, err := r.store.LoadOrStub(id)
	if err == nil && !v.Sees(&o.Brief) {
		err = r.checkSeesAnUndo(v, o)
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
func (r *Reader) checkSeesAnUndo(v Viewer, o *lifecycle.Operation) error {
	for _, link := range slices.Backward(o.Undos) {
		undo, err := r.store.LoadNamed(link.ID, o.Agent, link.OperationID)
		if err != nil || v.Sees(&undo.Brief) {
			return err
		}
	}
	return v.CheckSees(&o.Brief)
}

// Detail returns an operation that v may see, with what holds it up, what looks like it, and the earlier
// revisions that v needs to compare it with. seenDigest is the one that v's form or link carried, or empty.
func (r *Reader) Detail(ctx context.Context, v Viewer, id uuid.UUID, seenDigest string) (Detail, error) {
	o, err := r.Get(v, id)
	if err != nil {
		return Detail{}, err
	}
	d := Detail{Operation: new(*o)}
	if o.State == lifecycle.Pending {
		d.UndoingTool = r.undoingTool(o)
	}
	if tool := r.catalog.Tools[o.Tool]; tool != nil && o.Revision != nil && !o.State.Final() {
		d.Undeclared, _ = tool.Call(o.Input(o.Revision)).Undeclared() // What no longer fits cannot be approved.
	}
	if err := r.addSurroundings(ctx, v, &d); err != nil {
		return d, err
	}
	d.Task, err = r.task(ctx, v, d)
	if err != nil {
		return d, err
	}
	err = r.addChanges(ctx, v, &d, seenDigest)
	return d, err
}

func (r *Reader) addSurroundings(ctx context.Context, v Viewer, d *Detail) error {
	if err := r.markUndone(&d.Brief); err != nil {
		return err
	}
	err := r.db.Get(ctx, &d.Repetition, `
		SELECT coalesce(max(count), 0) AS count, coalesce(max(last_at), 'epoch') AS last_at
		FROM repeats WHERE operation = $1`, d.ID)
	if err != nil {
		return err
	}
	if d.IsUndo() { // Whoever sees an undo may see that write too.
		undone, err := r.findBrief(ctx, selectListed+` WHERE o.id = $1`, d.UndoOf.ID)
		if err != nil {
			return err
		} else if len(undone) > 0 {
			d.Undone = undone[0]
		}
	}
	d.Order, err = r.order(ctx, v, &d.Brief)
	if err != nil || d.State.Final() {
		return err
	}
	d.OpenPauses, err = r.openPauses(ctx, &d.Brief)
	if err != nil {
		return err
	}
	d.Health, _, err = r.store.At(d.Target).Health(ctx)
	if err != nil || d.IsRead {
		return err
	}
	d.CapsNow, err = r.chargesNow(ctx, d.Operation)
	if err != nil {
		return err
	}
	d.Twins, err = r.twins(ctx, v, d.Operation)
	return err
}

func (r *Reader) openPauses(ctx context.Context, o *lifecycle.Brief) (open []*limits.Pause, err error) {
	if !o.Paused() {
		return nil, nil
	}
	err = r.db.Select(ctx, &open, store.SelectOpenPauses)
	return slices.DeleteFunc(open, func(p *limits.Pause) bool {
		return !slices.ContainsFunc(o.Pauses, func(own limits.Pause) bool { return own.Scope == p.Scope })
	}), err
}

// WithTimeline adds one page of events. It ends with the one numbered last, or with the latest if that is 0.
func (d Detail) WithTimeline(last int) (Detail, error) {
	events, err := audit.Unpack(d.ID, d.Row.Events)
	if last > 0 && last < len(events) {
		events = events[:last]
	}
	d.Events = audit.Latest(events, timelineSize)
	return d, err
}

// twins looks at those in doubt however old, and at the latest others.
func (r *Reader) twins(ctx context.Context, v Viewer, o *lifecycle.Operation) (twins []Twin, err error) {
	var candidates []listed
	err = r.db.Select(ctx, &candidates, selectListed+`
		WHERE o.id = ANY(
				ARRAY(SELECT id FROM operations WHERE fingerprint = $1 AND doubted_until = 'infinity' LIMIT 100) ||
				ARRAY(SELECT id FROM contents WHERE `+store.HasContent+` ORDER BY counts_from DESC LIMIT 100))
			AND o.id <> $2
			AND CASE WHEN o.state IN ('succeeded', 'rejected', 'cancelled') THEN o.since > $3
				ELSE o.state NOT IN ('failed', 'denied', 'expired') END
		ORDER BY o.doubted_until IS NOT DISTINCT FROM 'infinity' DESC, o.since DESC`,
		o.Fingerprint, o.ID, o.Now.Add(-twinsFor))
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(candidates, 2*maxTwins) {
		found, err := r.loadBrief(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, twin := range found {
			if twin.State == lifecycle.Cancelled && !twin.WasRefused() {
				continue
			}
			// What an approver edited is still the agent's same intent. What the agent amended is not.
			isAlike := twin.Edited || bytes.Equal(twin.Fingerprint, o.Fingerprint)
			isShownAsFirst := o.IsSecondTime() && twin.ID == o.SecondTimeOf.ID
			if isAlike && !isShownAsFirst {
				twins = append(twins, Twin{twin, v.Sees(twin)})
			}
			if len(twins) == maxTwins {
				return twins, nil
			}
		}
	}
	return twins, nil
}
