package lifecycle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// Tool has the settings of a tool and its target that the rules read. This package cannot import the catalog, which
// does I/O, so checks.Settings copies them here. A nil Tool is one that has been removed.
type Tool struct {
	// URL is the target's address.
	Target, URL string
	// Account and Contract are hashes. They change when another account would be asked, or in another way.
	Account, Contract string

	IsRead, Serialize, HasObject, HasOnce bool
	// WritesInTurn is set if its target gets one write at a time.
	WritesInTurn bool
	// Timeout bounds a request. Quiet is how long after that it may still land.
	Timeout, Quiet time.Duration

	// The operation's budget.
	Attempts          int
	Deadline, Backoff time.Duration

	// HasKey is set when the target takes an idempotency key. A resend under it is safe for ResendWindow after the
	// first send.
	HasKey       bool
	ResendWindow time.Duration

	HasLookup bool
	// ByMarker is set when a match identifies this very operation, and Conclusive when the lookup lists everything.
	ByMarker, Conclusive bool
	// LookupDiffersOnReplay is set when what the lookup asks or matches depends on the bound object or on our own ID.
	LookupDiffersOnReplay bool
	// HasReceipts is set when each write commits with a receipt. A lookup finds that, or fences the write out.
	HasReceipts bool
	// PollFor is how long a job is followed before an operator is asked. It is 0 if the tool has no `poll`.
	PollFor    time.Duration
	HasConfirm bool

	// These evaluate the tool's templates on an operation's revision, and do no I/O.
	NameResource func(*Operation) string
	SendsMarker  func(*Operation) bool
	// NameObject gives the request that reads the bound object, as text. It is nil if there is none.
	NameObject func(*Operation) string
	// NameTurn is the same for all the ways of reading one object that we can tell to be the same.
	NameTurn func(*Operation) string
}

// CarriesMarker reports whether o's request has the marker in it. tool may be nil.
func (o *Operation) CarriesMarker(tool *Tool) bool {
	switch {
	case o.Revision == nil:
		return false
	case tool == nil:
		return strings.Contains(o.Revision.Request.String(), o.Marker)
	default:
		return tool.HasReceipts || tool.SendsMarker(o)
	}
}

func (t *Tool) AccountHash() string {
	return hex.EncodeToString(Fingerprint(t.URL, []byte(t.Account))[:12])
}

// WasSentTo reports whether o went to the address and the account that tool has now. o has been sent, and has content.
func (o *Operation) WasSentTo(tool *Tool) bool {
	last := o.lastAttempt() // The first release stored neither its base nor its account.
	isSameBase := last.BaseLength == 0 || last.BaseLength == len(tool.URL)
	return o.isAddressedTo(tool) && isSameBase && (last.Account == "" || last.Account == tool.Account)
}

func (o *Operation) isAddressedTo(tool *Tool) bool {
	return strings.HasPrefix(o.Revision.Request.URL+"/", tool.URL+"/")
}

// copyToolSettings takes over those settings of the tool that apply without a new revision.
func (c *Change) copyToolSettings(tool *Tool) {
	c.Target, c.IsRead = tool.Target, tool.IsRead
	c.Budget.Attempts, c.Budget.Millis = tool.Attempts, tool.Deadline.Milliseconds()
	c.Confirmation = Confirmation{}
	if tool.HasConfirm {
		c.Confirmation.Status = ToConfirm
	}
	c.Turn = Turn{}
	c.setTurnKeys(tool, tool.Target)
}

// Subjects are short hashes of what a write changes: its resource, and its bound object. Each is 0 if it has none.
type Subjects struct{ Resource, Object int64 }

func (o *Operation) subjects(tool *Tool) (s Subjects) {
	if o.IsRead {
		return s
	}
	if o.Revision.Resource != "" {
		s.Resource = ShortHash(tool.AccountHash() + o.Revision.Resource)
	}
	if tool.NameObject != nil {
		s.Object = ShortHash(tool.AccountHash() + tool.NameObject(o))
	}
	return s
}

func (o *Brief) fingerprintOf(d *Draft) []byte {
	return Fingerprint(cmp.Or(d.StoredTool, o.Tool), d.Params)
}

// Fingerprint identifies content under a name: canonical parameters of a tool, or a resource of a target.
func Fingerprint(name string, content []byte) []byte {
	sum := sha256.Sum256(append([]byte(name+"\x00"), content...))
	return sum[:]
}
