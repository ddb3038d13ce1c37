package lifecycle

import (
	"crypto/rand"
	"encoding/base32"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/identity"
)

// ourIDPrefix starts the IDs that we give. Twenty characters of base 32 follow, which a model can copy.
const ourIDPrefix, ourIDLength = "op_", 20

// NewOperationID returns an ID for a call that came without one.
func NewOperationID() string { return ourIDPrefix + strings.ToLower(rand.Text()[:ourIDLength]) }

// InsistedOperationID returns the ID for a call that insists on a second write. It
// depends only on the call, which is therefore safe to send again. try counts
// the earlier operations of this call that ended with nothing done.
func InsistedOperationID(in Intent, try int) string {
	return derivedID(in, in.RepeatOf, strconv.Itoa(try))
}

// NamedCallOperationID returns the ID for a call that its client has named, and may post again.
func NamedCallOperationID(in Intent) string { return derivedID(in, "/named", in.CallName) }

func derivedID(in Intent, parts ...string) string {
	sum := Fingerprint(strings.Join(append(parts, in.Tool), "\x00"), in.Params)
	return ourIDPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum)[:ourIDLength])
}

// IsFor reports whether o was asked for this person, or for nobody if user is nil.
func (o *Operation) IsFor(user *identity.Person) bool {
	if o.Stub != nil {
		return o.Stub.Requester == RequesterHash(user)
	} else if o.User == nil || user == nil {
		return o.User == user
	}
	return o.User.Key() == user.Key()
}

// MayBeAskedAgain reports whether o has ended without being applied, and without anybody saying no.
func MayBeAskedAgain(o *Operation) bool {
	return o.State == Errored || o.State.Final() && o.Effect() == EffectNone && !o.WasRefused()
}
