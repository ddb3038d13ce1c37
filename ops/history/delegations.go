package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/store"
)

// Delegations is one page of grants or of covers, newest first.
type Delegations struct {
	// InForce can still be used. It is on the first page only, and has at most MaxPageSize.
	InForce []approvals.Delegation
	// Ended have expired, been used up or been revoked. Next is the cursor of the older ones, if there are any.
	Ended []approvals.Delegation
	Next  string
	// WithWaiting has those of the ended ones on which an open operation still rests.
	WithWaiting []uuid.UUID
}

// SeesDelegation reports whether v gave d, covers under it, or sees everything.
func (v Viewer) SeesDelegation(d approvals.Delegation) bool {
	return v.SeesAll() || d.Giver.Key() == v.Key() || d.Holder == v.Address()
}

// Delegations returns a page of the grants or the covers that v may see. cursor is the Next of the page before.
func (r *Reader) Delegations(
	ctx context.Context, v Viewer, kind approvals.DelegationKind, cursor string,
) (page Delegations, err error) {
	const isUsable = store.InForce + ` AND (d.uses = 0 OR d.used < d.uses)`
	find := func(limit int, condition string, args ...any) ([]approvals.Delegation, error) {
		where := &pg.Where{}
		where.Add("d.kind = ?", kind)
		where.Add(condition, args...)
		if !v.SeesAll() {
			where.Add("(d.giver = ? OR d.holder = ?)", v.Key(), v.Address())
		}
		query := store.SelectDelegations + where.String() + " ORDER BY d.id DESC LIMIT " + strconv.Itoa(limit)
		return store.Delegations(ctx, r.db.AdHoc(), query, where.Args...)
	}
	before, err := uuid.Parse(cmp.Or(cursor, uuid.Max.String()))
	if err != nil {
		return page, fault.New(fault.InvalidRequest, msg.NoSuchCursor)
	} else if cursor == "" {
		page.InForce, err = find(MaxPageSize, isUsable)
	}
	if err == nil {
		page.Ended, err = find(DefaultPageSize+1, "NOT ("+isUsable+") AND d.id < ?", before)
	}
	if len(page.Ended) > DefaultPageSize {
		page.Ended = slices.Clip(page.Ended[:DefaultPageSize])
		page.Next = page.Ended[DefaultPageSize-1].ID.String()
	}
	if len(page.Ended) > 0 {
		err = r.db.AdHoc().Select(ctx, &page.WithWaiting, `SELECT DISTINCT unnest(delegations)
			FROM open_operations WHERE `+store.IsOpen+` AND delegations IS NOT NULL`)
	}
	return page, err
}
