package store

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/seal"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/limits"
)

// Write is a change, with what its rules relied on beyond its operation's version. Its statement checks that again.
type Write struct {
	*lifecycle.Change
	// Admission is set if it draws on its agent's limits.
	Admission *Admission
	// Slot is set if it begins an attempt without the target's lock.
	Slot *Slot
	// HasReadSlot is set if it stores a read that has held a slot since TakeReadSlot.
	HasReadSlot bool
	// takesOnlySlot is set if nothing of the change is to be stored.
	takesOnlySlot bool

	sealed sealedRow
}

// Admission is what a new operation or an amendment needs of its agent's limits.
type Admission struct {
	// KeyIDs must not have been revoked.
	KeyIDs []string
	// AddsPending is set if it makes one more of the agent's operations pending.
	AddsPending bool
	// Run is the one of which it takes a step, if it has a name.
	Run limits.Run
	// Search is set if the call is known only by its content.
	Search *EqualSearch
	// FollowedLinks has the reads whose links were counted, if it follows one too.
	FollowedLinks []uuid.UUID
}

// Slot is what a first attempt needs of its target's gate, beside that being open.
type Slot struct {
	// Slack is how far the database's time may be from the attempt's start, once the lock is taken.
	Slack time.Duration
	// NeedsSession is set if this process must have the operation's session.
	NeedsSession bool
}

// route is where a change takes its operation.
type route struct{ from, to table }

func (w *Write) route() route {
	r := route{openTable, openTable}
	if w.Row.Version == 0 {
		r.from = ""
	} else if w.Row.InHistory {
		r.from = historyTable
	}
	if w.IsDone() {
		r.to = historyTable
	} else if w.takesOnlySlot {
		r.to = slotTable
	}
	return r
}

func (w *Write) erases() bool {
	return slices.ContainsFunc(w.Events, func(e chain.Event) bool { return e.Kind == chain.Erased })
}

func (w *Write) replacesContent() bool { return w.Revised || w.erases() }

// sealedRow has the values that take work to make, so that this is not done in a batch's turn.
type sealedRow struct {
	record, content, result []byte
	businessKey             []byte
	keyHeldUntil            time.Time
	// row is the operation's once the write is stored.
	row lifecycle.Row
}

// seal fills in w.sealed. A panic in it becomes an error.
func (w *Write) seal() error {
	return fault.Catch(func() error {
		events, err := w.packedEvents()
		var content []byte
		if w.Revised {
			content = lifecycle.Encode(w.Revision)
		}
		w.sealAs(lifecycle.Encode(&w.Record), events, content)
		return err
	})
}

// smallOpenRow is the size up to which open work is not compressed. Such a row fits in a page, and is soon rewritten.
const smallOpenRow = 6 << 10

// sealAs ignores content unless the change replaces it.
func (w *Write) sealAs(record, events, content []byte) {
	row := w.Row
	row.Version++
	row.InHistory = w.IsDone()
	row.Events = events
	smallContent, largeContent := bySize(content)
	smallResult, largeResult := bySize(w.Result)
	if w.replacesContent() {
		row.SmallContent, row.ContentSize = smallContent, len(content)
	}
	row.Size = len(record) + len(events) + len(w.Result) + row.ContentSize
	pack := seal.Seal
	if !row.InHistory && row.Size < smallOpenRow {
		pack = seal.Wrap
	}
	w.sealed = sealedRow{
		record:  pack(record, events, row.SmallContent, smallResult),
		content: seal.Seal(largeContent), result: seal.Seal(largeResult), row: row,
	}
	w.sealed.businessKey, w.sealed.keyHeldUntil = lifecycle.HeldKey(w.Operation)
}

// bySize says where a value goes. A small one is sealed with the record, with which it has much in common.
// A large one stands apart, so that lists do not read it and changes do not write it again.
func bySize(value []byte) (small, large []byte) {
	if len(value) > 4<<10 {
		return nil, value
	}
	return value, nil
}

// packedEvents returns the stored events with the change's own. An erasure takes the evidence out of the stored ones.
func (w *Write) packedEvents() ([]byte, error) {
	packed := slices.Clip(w.Row.Events)
	if w.erases() {
		stored, err := audit.Unpack(w.ID, packed)
		if err != nil {
			return nil, err
		}
		for i := range stored {
			stored[i].Evidence = nil
		}
		packed = audit.Pack(nil, nil, stored)
	}
	if len(w.Events) == 0 {
		return packed, nil
	}
	return audit.Pack(packed, w.Events[0].Prev, w.Events), nil
}

// size is about how many bytes of a statement the write takes.
func (w *Write) size() int {
	return len(w.sealed.record) + len(w.sealed.content) + len(w.sealed.result)
}
