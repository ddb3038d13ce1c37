package lifecycle

import (
	"cmp"
	"crypto/sha256"
	"strings"

	"github.com/countersign/countersign/internal/target"
)

// Input is what a tool's templates and its target's client see of o, with r as its revision.
func (o *Operation) Input(r *Revision) target.Input {
	return target.Input{
		Params: r.Params, Agent: o.Agent, User: r.User, Session: o.Session(), Connection: o.Connection,
		ID: o.ID.String(), OperationID: o.OperationID, Marker: o.Marker, Attempt: o.AttemptBase + len(o.Attempts),
		CreatedAt: o.CreatedAt, RevisedAt: r.CreatedAt, Now: o.Now, IsStored: o.Row.Version > 0,
	}
}

// templates applies the tool's templates to the current revision, as it was stored.
func (o *Operation) templates(tool *target.Tool) target.Templates {
	templates := tool.Apply(o.Input(o.Revision))
	templates.Bind(o.Revision.Resource, o.Revision.Object)
	return templates
}

// CarriesMarker reports whether o's request has the marker in it. tool may be nil.
func (o *Operation) CarriesMarker(tool *target.Tool) bool {
	switch {
	case o.Revision == nil:
		return false
	case tool == nil:
		return strings.Contains(o.Revision.Request.String(), o.Marker)
	default:
		return tool.HasReceipts || o.templates(tool).CarriesMarker(o.Revision.Request)
	}
}

// WasSentTo reports whether o went to the address and the account that tool has now. o has been sent, and has content.
func (o *Operation) WasSentTo(tool *target.Tool) bool {
	last := o.lastAttempt() // The first release stored neither its base nor its account.
	isSameBase := last.BaseLength == 0 || last.BaseLength == len(tool.URL)
	return o.isAddressedTo(tool) && isSameBase && (last.Account == "" || last.Account == tool.Account)
}

func (o *Operation) isAddressedTo(tool *target.Tool) bool {
	return strings.HasPrefix(o.Revision.Request.URL+"/", tool.URL+"/")
}

// copyToolSettings takes over those settings of the tool that apply without a new revision.
func (c *Change) copyToolSettings(tool *target.Tool) {
	c.Target, c.IsRead, c.Labels = tool.Target, tool.IsRead(), tool.Labels
	c.Budget.Attempts, c.Budget.Millis = tool.Budget.Attempts, tool.Budget.Deadline.Milliseconds()
	c.Confirmation = Confirmation{}
	if tool.Confirm != nil {
		c.Confirmation.Status = ToConfirm
	}
	c.Turn = Turn{}
	c.setTurnKeys(tool, tool.Target)
}

// Subjects are short hashes of what a write changes: its resource, and its bound object. Each is 0 if it has none.
type Subjects struct{ Resource, Object int64 }

func (o *Operation) subjects(tool *target.Tool) (s Subjects) {
	if o.IsRead {
		return s
	}
	if o.Revision.Resource != "" {
		s.Resource = ShortHash(tool.AccountHash + o.Revision.Resource)
	}
	if tool.Object != nil {
		s.Object = ShortHash(tool.AccountHash + o.templates(tool).NameObject())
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
