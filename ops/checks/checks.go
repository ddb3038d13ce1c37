// Package checks puts an operation's content through the checks of intake, under
// the configuration now in force. The same code runs at submission, at each
// approval, before each send, after a deploy and for `countersign check`. It changes nothing.
package checks

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/connections"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/renames"
)

type Step string

// The checks, in order.
const (
	StepTool       Step = "tool list"
	StepSchema     Step = "parameter schema"
	StepTrail      Step = "trail"
	StepAllow      Step = "allow"
	StepConnection Step = "connection"
	StepObject     Step = "bound object"
	StepOnce       Step = "business key"
	StepRequire    Step = "require"
	StepApproval   Step = "approval rule"
	StepEgress     Step = "egress"
	StepCaps       Step = "caps"
	StepRequest    Step = "request"
)

var steps = []struct {
	Step
	run func(*Trial) error
}{
	{StepTool, (*Trial).tool}, {StepSchema, (*Trial).schema}, {StepTrail, (*Trial).trail}, {StepAllow, (*Trial).allow},
	{StepConnection, (*Trial).connection}, {StepObject, (*Trial).object}, {StepOnce, (*Trial).once},
	{StepRequire, (*Trial).require}, {StepApproval, (*Trial).approval}, {StepEgress, (*Trial).egress},
	{StepCaps, (*Trial).caps}, {StepRequest, (*Trial).request},
}

// Sources are what the checks must ask. If one is nil, a review that needs it ends with lifecycle.ErrSlowReview.
type Sources struct {
	// ReadObject gets the object that a call is bound to.
	ReadObject func(*catalog.Call) (*target.Object, error)
	// Connection returns an owner's connection to a service, or nil.
	Connection func(at *connections.Service, owner string) (*connections.Connection, error)
	// KeyHolder returns the operation that holds a business key, other than except, or nil.
	KeyHolder func(hash []byte, except uuid.UUID) (*lifecycle.Operation, error)
	// CapTotal returns the total that a charge counts towards, without the operation except.
	CapTotal func(charge approvals.Charge, except uuid.UUID) (decimal.Decimal, error)
	// Trail returns the replies that the operation's agent may have read by now.
	Trail func(*lifecycle.Brief) (approvals.Trail, error)

	// These two find a pass past the rule on egress. If they are nil, the review goes on without a new one.
	HostGrants func(holder string) ([]approvals.Delegation, error)
	FollowLink func(o *lifecycle.Brief, trail approvals.Trail, link string) (approvals.Pass, error)
}

// NoKeyHolder is the KeyHolder of a trial that takes every business key as free.
func NoKeyHolder([]byte, uuid.UUID) (*lifecycle.Operation, error) { return nil, nil }

// Review checks o as it would be with these parameters.
func (c *Checker) Review(o *lifecycle.Operation, params jsontext.Value, sources Sources) lifecycle.Review {
	t := c.Try(o, params, sources, StepRequest)
	if t.Refusal != nil {
		return lifecycle.Review{Err: t.Refusal}
	}
	return lifecycle.Review{Draft: &lifecycle.Draft{
		Revision: t.Revision, BusinessKey: t.BusinessKey, Rule: t.Rule(), Charges: t.Charges,
		Tool: t.Call.Compiled(), StoredTool: c.StoredNames.Tool(o.Tool),
		Trail: t.Trail, Egress: t.Egress, ConfigHash: c.catalog.Hash, TwinInDoubt: o.TwinInDoubt,
		Describe: func() target.Description {
			description, _ := t.Call.Describe() // Its problems are for `countersign check`.
			return description
		},
	}}
}

// IsAuthorized reports whether o's caller may still ask for it. It reads nothing from the target.
func (c *Checker) IsAuthorized(o *lifecycle.Operation) bool {
	return c.Try(o, o.Revision.Params, Sources{Trail: NoNewReplies}, StepAllow).Refusal == nil
}

// Trial is one run through the checks, and what they made of the content.
type Trial struct {
	// Passed lists the checks that passed. If Refusal is set, Failed is the one that did not, and no later one ran.
	Passed  []Step
	Failed  Step
	Refusal error

	lifecycle.Revision
	Call        *catalog.Call
	Tier        catalog.Tier
	BusinessKey lifecycle.BusinessKey
	Charges     approvals.Charges
	Trail       approvals.Trail
	Egress      approvals.Egress

	catalog     *catalog.Catalog
	storedNames *renames.StoredNames
	op          *lifecycle.Operation
	sources     Sources
}

// Try runs the checks up to and including last.
func (c *Checker) Try(o *lifecycle.Operation, params jsontext.Value, sources Sources, last Step) *Trial {
	t := &Trial{
		Passed:   make([]Step, 0, len(steps)),
		Revision: lifecycle.Revision{Params: params, Reason: o.Revision.Reason, User: o.Revision.User},
		catalog:  c.catalog, storedNames: c.StoredNames, op: o, sources: sources,
	}
	for _, step := range steps {
		t.Refusal = step.run(t)
		if t.Refusal != nil {
			t.Failed = step.Step
			break
		}
		t.Passed = append(t.Passed, step.Step)
		if step.Step == last {
			break
		}
	}
	return t
}

// UnknownTool refuses a tool that is not on the agent's list, whether or not it exists.
func UnknownTool(name string) error { return fault.New(fault.UnknownTool, msg.UnknownTool(name)) }

func (t *Trial) tool() error {
	tool, agent := t.catalog.ToolOf(t.op.Agent, t.op.Tool), t.catalog.Agents[t.op.Agent]
	if t.op.UndoOf.ByPerson {
		tool = t.catalog.Tools[t.op.Tool]
	}
	switch {
	case tool == nil:
		return UnknownTool(t.op.Tool)
	case t.op.UndoOf.AccountHash != "" && t.op.UndoOf.AccountHash != tool.AccountHash:
		return fault.New(fault.Forbidden, msg.UndoElsewhere)
	case agent.RequireUser && t.User == nil:
		return fault.New(fault.Forbidden, msg.UserRequired)
	case agent.RequireRun && t.op.Run == "" && !t.op.IsUndo(): // The first one's run may have closed.
		return fault.New(fault.Forbidden, msg.RunRequired)
	}
	if !t.op.IsUndo() { // An undo is meant to change something, so it is always a write.
		tool = tool.ForParams(t.Params)
	}
	t.Call = tool.Call(t.op.Input(&t.Revision))
	return nil
}

func (t *Trial) schema() error { return t.Call.Validate() }

func (t *Trial) allow() (err error) {
	t.Resource, err = t.Call.Authorize()
	return err
}

func (t *Trial) object() (err error) {
	if t.Call.Object == nil {
		return nil
	}
	if t.sources.ReadObject == nil {
		return lifecycle.ErrSlowReview
	}
	t.Object, err = t.sources.ReadObject(t.Call)
	if err != nil {
		return cmp.Or(t.connection(), err) // The read may have been the first to find its token refused.
	}
	t.Call.Bind(t.Resource, t.Object)
	return nil
}

// maxKeyShown is how many characters of a business key are kept for people to read.
const maxKeyShown = 200

// once refuses content whose business key another operation holds. The store checks again as it commits.
func (t *Trial) once() error {
	text, err := t.Call.BusinessKey()
	if text == "" {
		return err
	}
	t.BusinessKey = lifecycle.BusinessKey{
		Hash: lifecycle.Fingerprint(t.storedNames.Target(t.Call.Target.Name), []byte(text)),
		Text: human.Shorten(text, maxKeyShown), Millis: t.Call.Once.For.Milliseconds(),
	}
	if t.BusinessKey.Equal(t.op.BusinessKey) {
		return nil
	}
	if t.sources.KeyHolder == nil {
		return lifecycle.ErrSlowReview
	}
	holder, err := t.sources.KeyHolder(t.BusinessKey.Hash, t.op.ID)
	if holder != nil {
		return lifecycle.RefuseTakenKey(t.op, holder)
	}
	return err
}

func (t *Trial) require() error { return t.Call.Check() }

func (t *Trial) approval() (err error) {
	t.Tier, err = t.Call.Tier()
	return err
}

func (t *Trial) request() (err error) {
	t.Request, err = t.Call.Render()
	return err
}
