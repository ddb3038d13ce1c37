package checks

import (
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/renames"
)

type Checker struct {
	// StoredNames says under which names calls, business keys and totals are stored. The store sets it.
	StoredNames *renames.StoredNames

	catalog *catalog.Catalog
	tools   map[string]*lifecycle.Tool
}

func New(c *catalog.Catalog) *Checker {
	checker := &Checker{StoredNames: &renames.StoredNames{}, catalog: c, tools: map[string]*lifecycle.Tool{}}
	for name, tool := range c.Tools {
		checker.tools[name] = Settings(tool)
	}
	return checker
}

// Tool returns the settings of o's tool, or nil if it is no longer configured.
func (c *Checker) Tool(o *lifecycle.Operation) *lifecycle.Tool { return c.tools[o.Tool] }

func (c *Checker) ToolNamed(name string) *lifecycle.Tool { return c.tools[name] }

// Fingerprint identifies a call by its content, under any name that its tool has had.
func (c *Checker) Fingerprint(tool string, params []byte) []byte {
	return lifecycle.Fingerprint(c.StoredNames.Tool(tool), params)
}

// NewCall applies a tool to input that another replica has checked. It is nil if there is no such tool here.
func (c *Checker) NewCall(tool string, in catalog.Input) *catalog.Call {
	if c.catalog.Tools[tool] == nil {
		return nil
	}
	return c.catalog.Tools[tool].Call(in)
}

// StoredCall applies o's tool, which must be configured, to its current revision as it was stored.
func (c *Checker) StoredCall(o *lifecycle.Operation) *catalog.Call {
	return storedCall(c.catalog.Tools[o.Tool], o)
}

// LookupCall is StoredCall for a lookup, whose `op.created_at` is the earliest that the write can have been sent.
func (c *Checker) LookupCall(o *lifecycle.Operation) *catalog.Call {
	earlier := *o
	earlier.CreatedAt = o.LookUpFrom()
	return c.StoredCall(&earlier)
}

func Settings(tool *catalog.Tool) *lifecycle.Tool {
	if tool == nil {
		return nil
	}
	at := tool.Target
	s := &lifecycle.Tool{
		Target: at.Name, URL: at.URL, Account: at.Account,
		Timeout: at.Timeout, Quiet: at.Quiet, WritesInTurn: at.WritesInTurn,
		Attempts: tool.Budget.Attempts, Deadline: tool.Budget.Deadline, Backoff: tool.Budget.Backoff,
		IsRead: tool.IsRead(), Serialize: tool.Serialize, HasOnce: tool.Once != nil, HasConfirm: tool.Confirm != nil,
		Contract: tool.Contract, HasKey: tool.Idempotency != nil, ResendWindow: tool.ResendWindow(),
		HasReceipts: tool.HasReceipts,
		NameResource: func(o *lifecycle.Operation) string {
			resource, _ := tool.Call(input(o, o.Revision)).NameResource() // Without one, the stored name stands.
			return resource
		},
		SendsMarker: func(o *lifecycle.Operation) bool { return storedCall(tool, o).CarriesMarker(o.Revision.Request) },
	}
	if lookup := tool.Lookup; lookup != nil {
		s.HasLookup, s.ByMarker, s.Conclusive = true, lookup.ByMarker, lookup.Conclusive
		s.LookupDiffersOnReplay = lookup.DiffersOnReplay()
	}
	if tool.Poll != nil {
		s.PollFor = tool.Poll.For
	}
	if tool.Object != nil {
		s.HasObject = true
		s.NameObject = func(o *lifecycle.Operation) string { return storedCall(tool, o).NameObject() }
		s.NameTurn = func(o *lifecycle.Operation) string { return storedCall(tool, o).NameTurn() }
	}
	return s
}

func storedCall(tool *catalog.Tool, o *lifecycle.Operation) *catalog.Call {
	call := tool.Call(input(o, o.Revision))
	call.Bind(o.Revision.Resource, o.Revision.Object)
	return call
}

func input(o *lifecycle.Operation, r *lifecycle.Revision) catalog.Input {
	return catalog.Input{
		Params: r.Params, Agent: o.Agent, User: r.User, Session: o.Session(),
		ID: o.ID.String(), OperationID: o.OperationID, Marker: o.Marker, Attempt: o.AttemptBase + len(o.Attempts),
		CreatedAt: o.CreatedAt, RevisedAt: r.CreatedAt, Now: o.Now, IsStored: o.Row.Version > 0,
	}
}
