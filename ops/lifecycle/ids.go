package lifecycle

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// ourIDPrefix starts the IDs that we give. Twenty characters of base 32 follow, which a model can copy.
const ourIDPrefix, ourIDLength = "op_", 20

// Identifiers say how a write is recognized when it comes again, here and at its target.
type Identifiers struct {
	// HasOurID is set when the call came without an ID, so that we chose OperationID.
	HasOurID bool `json:"has_our_id,omitzero"`
	// Marker is an unguessable string that a request can carry, for a lookup to find.
	Marker         string `json:"marker"`
	IdempotencyKey string `json:"key"`
}

func NewOperationID() string { return ourIDPrefix + strings.ToLower(rand.Text()[:ourIDLength]) }

// ExplicitRepeatID returns the ID for a call that insists on a second write. It depends only on the call, which is
// therefore safe to send again. try counts the earlier operations of this call that ended with nothing done.
func ExplicitRepeatID(in Intent, try int) string {
	return derivedID(in, in.RepeatOf, strconv.Itoa(try))
}

// NamedCallOperationID returns the ID for a call that its client has named, and may post again.
func NamedCallOperationID(in Intent) string { return derivedID(in, "/named", in.CallName) }

func derivedID(in Intent, parts ...string) string {
	sum := Fingerprint(strings.Join(append(parts, in.Tool), "\x00"), in.Params)
	return ourIDPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum)[:ourIDLength])
}

// DeriveIdentifiers gives a new operation the marker and the key that its ID stands for, so that a replay gets the same
// ones after the database has forgotten it. Without the secret, nobody can know them. storedTool is as in Draft.
func (o *Brief) DeriveIdentifiers(secret []byte, storedTool string) {
	user := userKey(o.User) // Someone else's call under the same ID must not get the forgotten one's result.
	o.Marker = derived(secret, "marker", o.Agent, o.OperationID, storedTool, user)
	o.IdempotencyKey = derived(secret, "key", o.Agent, o.OperationID, storedTool, user)
}

// derived has the form of rand.Text.
func derived(secret []byte, parts ...string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26]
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
