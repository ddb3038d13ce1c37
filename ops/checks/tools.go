package checks

import (
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/renames"
)

type Checker struct {
	// StoredNames says under which names calls, business keys and totals are stored. The store sets it.
	StoredNames *renames.StoredNames

	catalog *catalog.Catalog
}

func New(c *catalog.Catalog) *Checker {
	return &Checker{StoredNames: &renames.StoredNames{}, catalog: c}
}

// Tool returns o's tool, or nil if it is no longer configured.
func (c *Checker) Tool(o *lifecycle.Operation) *target.Tool { return c.toolOf(o).Compiled() }

func (c *Checker) toolOf(o *lifecycle.Operation) *catalog.Tool {
	return c.catalog.Tools[o.Tool].ForStored(o.IsRead)
}

// Fingerprint identifies a call by its content, under any name that its tool has had.
func (c *Checker) Fingerprint(tool string, params []byte) []byte {
	return lifecycle.Fingerprint(c.StoredNames.Tool(tool), params)
}

// NewCall applies a tool to input that another replica has checked. It is nil if there is no such tool here.
func (c *Checker) NewCall(tool string, in target.Input) *catalog.Call {
	if c.catalog.Tools[tool] == nil {
		return nil
	}
	return c.catalog.Tools[tool].Call(in)
}

// StoredCall applies o's tool, which must be configured, to its current revision as it was stored.
func (c *Checker) StoredCall(o *lifecycle.Operation) *catalog.Call {
	call := c.toolOf(o).Call(o.Input(o.Revision))
	if call.ReadsTrail {
		call.SetTrail(o.Trail.Tools, o.Trail.Labels)
	}
	call.Bind(o.Revision.Resource, o.Revision.Object)
	return call
}

// LookupCall is StoredCall for a lookup, whose `op.created_at` is the earliest that the write can have been sent.
func (c *Checker) LookupCall(o *lifecycle.Operation) *catalog.Call {
	earlier := *o
	earlier.CreatedAt = o.LookUpFrom()
	return c.StoredCall(&earlier)
}
