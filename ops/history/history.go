// Package history has the read models: the inbox, lists, details, runs and statistics. It changes nothing.
//
// A read for a person takes a Viewer, and one for an agent its Caller. What they may see is decided here.
package history

import (
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Reader answers questions about operations.
type Reader struct {
	catalog *catalog.Catalog
	db      pg.DB
	store   *store.Store
	// undoingTool names the tool that could take an operation back, if any.
	undoingTool func(*lifecycle.Operation) string

	approverGroups []string
	// asksAnyone is set if some rule takes its approvers from a template, and allowsGrants if some rule allows a grant.
	asksAnyone, allowsGrants bool
	// hasLabels is set if some tool has any.
	hasLabels bool
}

// New returns a reader of a migrated database.
func New(c *catalog.Catalog, db pg.DB, s *store.Store, undoingTool func(*lifecycle.Operation) string) *Reader {
	return &Reader{
		catalog: c, db: db, store: s, undoingTool: undoingTool, approverGroups: c.ApproverGroups(),
		asksAnyone:   c.AnyTier(catalog.Tier.HasTemplates),
		allowsGrants: c.AnyTier(func(t catalog.Tier) bool { return t.Grant != nil }) || c.HasLabel(config.Egress),
		hasLabels:    c.HasLabel(config.AllLabels...),
	}
}

// Rules returns the configuration's tools and their rules, for anyone with a role.
func (r *Reader) Rules(v Viewer) (*catalog.Catalog, error) {
	if !v.HasRole() {
		return nil, fault.New(fault.Forbidden, msg.OnlyWithRole)
	}
	return r.catalog, nil
}
