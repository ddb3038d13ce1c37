package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/search"
	"github.com/countersign/countersign/ops/store"
)

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// pageBytes bounds what is loaded for a page with content, unless one operation alone is larger.
const pageBytes = 4 << 20

// forLists is always true. It is the condition of the indexes that hold all
// history, so that only a query which states it can be planned with them.
const forLists = `o.version <> 0`

// Filter chooses operations. An empty field matches all.
type Filter struct {
	State, Tool, Target, Agent, Run string
	// ID is an operation's UUID, or an agent's own ID for it.
	ID           string
	Since, Until time.Time
	// Search has terms that must all be in the text that package search gives an operation.
	Search string
	// Milestone is one that the operation has reached, and Wait names how long its approval took.
	Milestone, Wait string
	// Under is the ID of a grant or a cover under which it was approved, rejected or edited.
	Under string
	// Conversation is one's ID.
	Conversation string
	// Cursor is the Next of the page before, and Before the Previous of the page after.
	Cursor, Before string
	Limit          int
}

// Page is part of a list, newest first.
type Page struct {
	Operations []*lifecycle.Brief
	// Next is empty on the last page, and Previous on the first.
	Next, Previous string
}

// ListForAgent returns an agent's operations, with their content. A page of large ones ends early.
// next is the cursor of the following page, if there is one.
func (r *Reader) ListForAgent(
	ctx context.Context, caller identity.Caller, f Filter,
) (found []*lifecycle.Operation, next string, err error) {
	f.Agent = caller.Agent
	where := &pg.Where{}
	if caller.User != nil {
		where.Add("o.audience && ?::text[]", pg.Array(approvals.RequesterTags(caller.Person())))
	}
	rows, page, err := r.page(ctx, f, where)
	if err != nil || len(rows) == 0 {
		return nil, "", err
	}
	ids := idsOf(rows)
	if n := countWithin(rows, pageBytes); n < len(ids) {
		ids = ids[:n]
		page.Next = ids[n-1].String()
	}
	newestFirst := store.SelectWhole + ` WHERE o.id = ANY($1::uuid[]) ORDER BY o.id DESC`
	found, err = store.Select(ctx, r.db, newestFirst, pg.Array(ids))
	found = slices.DeleteFunc(found, func(o *lifecycle.Operation) bool { return !Reaches(caller, &o.Brief) })
	return found, page.Next, err
}

// List returns the operations that v may see, without their content.
func (r *Reader) List(ctx context.Context, v Viewer, f Filter) (Page, error) {
	where := &pg.Where{}
	if !v.SeesAll() && len(v.Covers) > 0 {
		where.Add("(o.audience && ?::text[] OR o.state = 'pending' AND o.audience && ?::text[])",
			pg.Array(approvals.ViewerTags(v.Person)), pg.Array(v.coveredTags()))
	} else if !v.SeesAll() {
		where.Add("o.audience && ?::text[]", pg.Array(approvals.ViewerTags(v.Person)))
	}
	rows, page, err := r.page(ctx, f, where)
	if err == nil {
		page.Operations, err = r.loadBrief(ctx, rows)
	}
	return page, err
}

// page finds the rows of one page, and the cursors of those beside it.
func (r *Reader) page(ctx context.Context, f Filter, where *pg.Where) (rows []listed, page Page, err error) {
	where.Add(forLists)
	bounds, err := f.bounds()
	if err := cmp.Or(f.addTo(where), err, f.addMilestones(where)); err != nil {
		return nil, page, err
	}
	addBounds(where, bounds...)
	limit, order := min(cmp.Or(f.Limit, DefaultPageSize), MaxPageSize), "DESC"
	if f.Before != "" {
		order = "ASC"
	}
	if len(search.Terms(f.Search)) > 0 {
		rows, err = r.search(ctx, f.Search, finder{filters: where, bounds: bounds, order: order, limit: limit + 1})
	} else {
		query := f.selectListed() + where.String() + " ORDER BY o.id " + order + " LIMIT " + strconv.Itoa(limit+1)
		err = r.db.AdHoc().Select(ctx, &rows, query, where.Args...)
	}
	more := len(rows) > limit
	rows = rows[:min(len(rows), limit)]
	cursorAt := func(row listed) string { return row.ID.String() }
	page.Previous, page.Next = pg.FinishPage(rows, more, f.Cursor, f.Before, cursorAt)
	return rows, page, err
}

// selectListed names only history if no open work can match, since that is planned sooner.
func (f Filter) selectListed() string {
	if state := lifecycle.State(f.State); state.Final() && state != lifecycle.Succeeded {
		return `SELECT o.id, o.size FROM history o`
	}
	return selectListed
}

func (f Filter) addTo(where *pg.Where) error {
	if names := lifecycle.StateNames(); f.State != "" && !slices.Contains(names, f.State) {
		hint := cmp.Or(human.Suggest(f.State, names), ".")
		return fault.New(fault.InvalidRequest, msg.NoSuchState(f.State, strings.Join(names, ", "), hint))
	}
	values := []string{f.State, f.Tool, f.Target, f.Agent, f.Run}
	for i, column := range []string{"state", "tool", "target", "agent", "run"} {
		if values[i] != "" {
			where.Add("o."+column+" = ?", asName(values[i]))
		}
	}
	if id, err := uuid.Parse(f.ID); err == nil {
		where.Add("(o.id = ? OR o.operation_id = ?)", id, asName(f.ID))
	} else if f.ID != "" {
		where.Add("o.operation_id = ?", asName(f.ID))
	}
	if id, err := uuid.Parse(f.Conversation); err == nil {
		where.Add("o.conversation = ?", id)
	} else if f.Conversation != "" {
		return fault.New(fault.InvalidRequest, msg.NoSuchChoice("conversation", f.Conversation))
	}
	if id, err := uuid.Parse(f.Under); err == nil {
		where.Add("o.id = ANY(ARRAY("+audit.OperationsUnder("?")+"))", id.String())
	} else if f.Under != "" {
		return fault.New(fault.InvalidRequest, msg.NoSuchChoice("under", f.Under))
	}
	return nil
}

// bound is a comparison that an operation's ID must pass.
type bound struct {
	operator string
	id       uuid.UUID
}

// bounds returns those of the period and the cursors.
func (f Filter) bounds() (bounds []bound, err error) {
	if !f.Since.IsZero() {
		bounds = append(bounds, bound{">=", lifecycle.FirstIDAt(f.Since)})
	}
	if !f.Until.IsZero() {
		bounds = append(bounds, bound{"<", lifecycle.FirstIDAt(f.Until)})
	}
	for _, cursor := range [][2]string{{"<", f.Cursor}, {">", f.Before}} {
		if id, err := uuid.Parse(cursor[1]); err == nil {
			bounds = append(bounds, bound{cursor[0], id})
		} else if cursor[1] != "" {
			return nil, fault.New(fault.InvalidRequest, msg.NoSuchCursor)
		}
	}
	return bounds, nil
}

func addBounds(where *pg.Where, bounds ...bound) {
	for _, b := range bounds {
		where.Add("o.id "+b.operator+" ?", b.id)
	}
}

func (f Filter) addMilestones(where *pg.Where) error {
	switch milestone := lifecycle.Milestone(f.Milestone); {
	case milestone == lifecycle.WasApproved:
		where.Add("o.waited IS NOT NULL")
	case slices.Contains(lifecycle.Milestones, milestone):
		where.Add("o.milestones @> ARRAY[?]", f.Milestone)
	case milestone != "":
		return fault.New(fault.InvalidRequest, msg.NoSuchChoice("history", f.Milestone))
	}
	if i := slices.IndexFunc(Waits, func(w Wait) bool { return w.Name == f.Wait }); i >= 0 {
		where.Add("o.waited >= ? AND o.waited < ?::bigint", int(Waits[i].From.Seconds()), int(Waits[i].To.Seconds()))
	} else if f.Wait != "" {
		return fault.New(fault.InvalidRequest, msg.NoSuchChoice("waited", f.Wait))
	}
	return nil
}

// asName turns text that is no name, and that PostgreSQL might refuse, into one that matches nothing.
func asName(text string) string {
	if !lifecycle.IsID(text) {
		return " "
	}
	return text
}
