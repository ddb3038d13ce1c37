package lifecycle

import (
	"bytes"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// BusinessKey names the real-world effect of a write, as its tool's `once` renders it.
// Among one target's operations, only one at a time holds a key.
type BusinessKey struct {
	// Hash covers the key, and the name under which its target's keys are stored. Unlike Text, it outlives retention.
	Hash []byte `json:"hash"`
	// Text is the start of the key, for people.
	Text string `json:"text,omitzero"`
	// Millis is how long the key stays held after the write succeeds. 0 is for ever.
	Millis int64 `json:"millis,omitzero"`
	// IsFreed is set once the write has been undone.
	IsFreed bool `json:"freed,omitzero"`
}

func (k BusinessKey) Equal(other BusinessKey) bool { return bytes.Equal(k.Hash, other.Hash) }

// HeldKey returns the hash of the key that o holds, or nil. until is zero unless the hold runs out.
func HeldKey(o *Operation) (hash []byte, until time.Time) {
	switch {
	case !o.mayHaveEffect(), o.BusinessKey.IsFreed:
		return nil, time.Time{}
	case o.State == Succeeded && o.BusinessKey.Millis > 0:
		return o.BusinessKey.Hash, o.Since.Add(time.Duration(o.BusinessKey.Millis) * time.Millisecond)
	default:
		return o.BusinessKey.Hash, time.Time{}
	}
}

// FreeKeyIfUndone frees o's key if the undos that worked have taken back every object that it made. If not, it is nil.
func FreeKeyIfUndone(o *Operation, worked []UndoLink) *Change {
	isGone := map[int]bool{}
	for _, link := range worked {
		isGone[link.Copy] = true
	}
	key, _ := HeldKey(o)
	if key == nil || len(isGone) < max(o.Copies, 1) {
		return nil
	}
	c := newChange(o)
	c.BusinessKey.IsFreed = true
	c.log(event{kind: msg.KindKeyFreed, message: msg.KeyFreedByUndo})
	return c
}

// RefuseTakenKey refuses o, because holder has its key. It names the holder only if o's caller may see it.
func RefuseTakenKey(o, holder *Operation) error {
	refusal := fault.New(fault.AlreadyTaken, msg.AlreadyTaken(holder.State.message()))
	refusal.Holder = &fault.Holder{State: string(holder.State), Effect: string(holder.Effect())}
	if holder.Agent == o.Agent && holder.IsFor(o.User) && !holder.UndoOf.ShowsObject {
		refusal.Holder.OperationID, refusal.Holder.Result = holder.OperationID, holder.SuccessResult()
	}
	return refusal
}
