// Package history has the read models: the inbox, lists, details, runs and statistics. It changes nothing.
package history

import (
	"slices"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// Reports answers questions about operations.
type Reports struct {
	catalog *catalog.Catalog
	db      pg.DB
	store   *store.Store
}

// New returns the reports on a migrated database.
func New(c *catalog.Catalog, db pg.DB, s *store.Store) *Reports {
	return &Reports{catalog: c, db: db, store: s}
}

// Reader is the person for whom a report is made.
type Reader struct {
	identity.Person
	// SeesAll is set for operators and auditors.
	SeesAll bool
	// Covers are those under which they may decide for others now.
	Covers []approvals.Delegation
}

// Sees reports whether v may see o. A cover shows only what is pending, and none of its giver's history.
func (v Reader) Sees(o *lifecycle.Operation) bool {
	return v.SeesAll || approvals.InAudience(v.Person, o.Audience()) || o.State == lifecycle.Pending &&
		slices.ContainsFunc(v.Covers, func(cover approvals.Delegation) bool { return cover.Giver.In(o.Ballot.Asked()) })
}

// coveredTags are shared with the ballots that ask someone for whom v covers.
func (v Reader) coveredTags() (tags []string) {
	for _, cover := range v.Covers {
		tags = append(tags, approvals.GroupTags(cover.Giver)...)
	}
	return tags
}
