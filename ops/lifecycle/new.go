package lifecycle

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/identity"
)

// New returns an operation that has no state yet. Its Revision holds only what the checks start from.
// operationID is the intent's, or ours if it has none.
func New(caller identity.Caller, in Intent, operationID string, now time.Time) *Operation {
	o := &Operation{
		ID: NewID(now), Agent: caller.Agent, OperationID: operationID, Tool: in.Tool, Run: in.Run, CreatedAt: now, Now: now,
		Record:   Record{Marker: rand.Text(), IdempotencyKey: rand.Text(), Traceparent: in.Traceparent, HasOurID: in.OperationID == "", RepeatOf: in.RepeatOf},
		Revision: &Revision{Reason: in.Reason, User: caller.User},
	}
	o.noteKey(caller)
	o.IsTracked = caller.IsMCP
	o.HasInsistedID = o.HasOurID && in.RepeatOf != "" && !caller.IsMCP
	if caller.Conversation != "" {
		o.Conversation = ConversationOf(caller)
	}
	if caller.User != nil {
		o.User = new(caller.User.Person)
		o.User.Groups = nil // They are in the revision, which retention erases.
	}
	return o
}

// Derive gives a new operation the marker and the key that its ID stands for, so that a replay gets the same ones
// after the database has forgotten it. Without the secret, nobody can know them. storedTool is as in Draft.
func (o *Operation) Derive(secret []byte, storedTool string) {
	user := "" // Someone else's call under the same ID must not be given the forgotten one's result.
	if o.User != nil {
		user = o.User.Key()
	}
	o.Marker = derived(secret, "marker", o.Agent, o.OperationID, storedTool, user)
	o.IdempotencyKey = derived(secret, "key", o.Agent, o.OperationID, storedTool, user)
}

// derived has the form of rand.Text.
func derived(secret []byte, parts ...string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26]
}

// noteKey remembers the key that caller used, if any, so that revoking it can cancel the operation.
func (o *Operation) noteKey(caller identity.Caller) {
	if caller.KeyID != "" && !slices.Contains(o.AgentKeys, caller.KeyID) {
		o.AgentKeys = append(slices.Clip(o.AgentKeys), caller.KeyID)
	}
}

// NewID returns a UUIDv7 of the database's time, so that IDs sort by submission on every replica.
func NewID(now time.Time) uuid.UUID {
	id := FirstIDAt(now)
	rand.Read(id[8:])
	id[8] = id[8]&0x3F | 0x80
	return id
}

// FirstIDAt is below the ID of every operation submitted at t or later, and above the rest.
func FirstIDAt(t time.Time) (id uuid.UUID) {
	micros := uint64(max(t.UnixMicro(), 0))
	binary.BigEndian.PutUint64(id[:], micros/1000<<16|0x7000|micros%1000<<2)
	return id
}
