package lifecycle

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
)

// Intent is what an agent asks for.
type Intent struct {
	// OperationID may be empty. The call is then known by its content, and gets an ID from us.
	OperationID string         `json:"operation_id"`
	Tool        string         `json:"tool"`
	Params      jsontext.Value `json:"params"`
	Reason      string         `json:"reason"`
	Run         string         `json:"run"`
	// Traceparent is passed on to the target if it is well formed.
	Traceparent string `json:"-"`
	// RepeatOf names an equal operation, to ask for another on purpose.
	RepeatOf string `json:"repeat_of,omitzero"`
	// After names an operation that must succeed before this one is sent.
	After string `json:"after,omitzero"`
	// CallName is a client's random name for one call without an ID, which it may post several times.
	CallName string `json:"-"`
}

// IDPattern is the form of an operation's ID and of a run's name. It has no
// slash or percent sign, because proxies differ in how they pass those on in a path.
const IDPattern = `^[A-Za-z0-9_.:|@+=~-]{1,128}$`

const maxCallName = 256

var (
	validID          = regexp.MustCompile(IDPattern)
	validTraceparent = regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)
)

func IsID(text string) bool { return validID.MatchString(text) }

// Normalize checks an intent's form, and returns it with canonical parameters.
func Normalize(in Intent) (_ Intent, err error) {
	malformedID := cmp.Or(CheckID("operation_id", in.OperationID), CheckID("run", in.Run),
		CheckID("repeat_of", in.RepeatOf), CheckID("after", in.After))
	switch {
	case malformedID != nil:
		return in, malformedID
	case len(in.CallName) > maxCallName:
		return in, fault.New(fault.InvalidRequest, msg.CallNameTooLong(maxCallName))
	case in.Tool == "":
		return in, fault.New(fault.InvalidRequest, msg.ToolRequired)
	case len(in.Params) == 0:
		in.Params = jsontext.Value(`{}`)
	}
	if !validTraceparent.MatchString(in.Traceparent) {
		in.Traceparent = ""
	}
	in.Params, err = jsondata.Canonical(in.Params)
	return in, err
}

// CheckID checks the form of an ID, if one is given.
func CheckID(field, id string) error {
	switch {
	case id == "." || id == "..":
		return fault.New(fault.InvalidRequest, msg.IDIsDots(field))
	case id != "" && !IsID(id):
		return fault.New(fault.InvalidRequest, msg.IDMalformed(field))
	default:
		return nil
	}
}

// New returns an operation that has no state yet. Its Revision holds only what the checks start from.
// operationID is the intent's, or ours if it has none.
func New(caller identity.Caller, in Intent, operationID string, now time.Time) *Operation {
	o := &Operation{Revision: &Revision{Reason: in.Reason, User: caller.User}}
	o.ID, o.CreatedAt, o.Now = NewID(now), now, now
	o.Agent, o.OperationID = caller.Agent, operationID
	o.Tool, o.Run, o.Traceparent, o.RepeatOf = in.Tool, in.Run, in.Traceparent, in.RepeatOf
	o.Identifiers = Identifiers{Marker: rand.Text(), IdempotencyKey: rand.Text(), HasOurID: in.OperationID == ""}
	o.recordAgentKey(caller)
	o.IsTracked = caller.IsMCP
	o.HasDerivedID = o.HasOurID && in.RepeatOf != "" && !caller.IsMCP
	if caller.Conversation != "" {
		o.Conversation = ConversationOf(caller)
	}
	if caller.User != nil {
		o.User = new(caller.User.Person)
		o.User.Groups = nil // They are in the revision, which retention erases.
	}
	return o
}
