package lifecycle

import (
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

// Seen is what a page showed when a person acted on it.
type Seen struct {
	ID      uuid.UUID
	Digest  string
	Attempt int
	// At is when the page was drawn.
	At time.Time
}

// Seen is what a page drawn from o shows.
func (o *Operation) Seen() Seen {
	return Seen{ID: o.ID, Digest: o.Digest, Attempt: len(o.Attempts), At: o.Now}
}

// CheckSeen refuses an action from a page that showed another revision.
func CheckSeen(o *Operation, seen Seen) error { return o.checkDigest(seen.Digest) }

func (o *Operation) checkAttempt(seen Seen) error {
	if seen.Attempt != len(o.Attempts) {
		return fault.New(fault.StaleDigest, msg.StaleAttempt)
	}
	return o.checkDigest(seen.Digest)
}

func (o *Operation) checkDigest(digest string) error {
	if digest != o.Digest {
		return fault.New(fault.StaleDigest, msg.StaleDigest(o.RevisionNumber))
	}
	return nil
}

func (o *Operation) wrongState(cannot func(state msg.Message) msg.Message) error {
	return fault.New(fault.WrongState, cannot(msg.State(string(o.State))))
}
