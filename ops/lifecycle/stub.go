package lifecycle

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
)

// ContentHashSize is how much of each fingerprint a Stub keeps. It is only compared with calls under the same ID.
const ContentHashSize = 8

// Stub is what stays of an archived operation's content: enough to tell a replay from a conflict.
type Stub struct {
	// Requester and Run are as ShortHash gives them, and Contents has the start of each revision's fingerprint.
	Requester, Run int64
	Contents       []byte
}

// ShortHash is 0 for an empty text.
func ShortHash(text string) int64 {
	if text == "" {
		return 0
	}
	return int64(binary.BigEndian.Uint64(Fingerprint(text, nil)))
}

func RequesterHash(user *identity.Person) int64 { return ShortHash(userKey(user)) }

// StubName is what a stub is found by, in place of its agent and ID.
func StubName(agent, operationID string) uuid.UUID {
	return uuid.UUID(Fingerprint(agent, []byte(operationID))[:len(uuid.Nil)])
}

func (s *Stub) HadContent(fingerprint []byte) bool {
	for kept := range slices.Chunk(s.Contents, ContentHashSize) {
		if bytes.HasPrefix(fingerprint, kept) {
			return true
		}
	}
	return false
}

// BarsGrantOnceArchived is BarsGrant for a write that is about to be archived. One that
// errored bars a grant too, since its twin needs a person and will no longer be seen as one.
func (e EarlierWrite) BarsGrantOnceArchived(fingerprint []byte) bool {
	return !e.IsRead && (e.State == Errored || !MayBeAskedAgain(e.Brief) && e.BarsGrant(fingerprint))
}

// IsInRun reports whether o belongs to the run with that name, or to none if it is empty.
func (o *Brief) IsInRun(name string) bool {
	if o.Stub != nil {
		return o.Stub.Run == ShortHash(name)
	}
	return o.Run == name
}
