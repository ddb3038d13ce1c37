package history

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// An operation's task is its run and its conversation. With neither, it is what its agent has lately done for the
// same person. A write can rest on an earlier call of its task that went wrong, so its approver is told of that.
const (
	// taskWindow is how many earlier calls are looked at. Of those, earlierShown are listed, and setbacksShown flagged.
	taskWindow, earlierShown, setbacksShown = 200, 8, 3
	// setbacksFor is how long after it has ended a call is still flagged on later ones.
	setbacksFor = 24 * time.Hour
	// unnamedFor is how far back a task goes that has no name.
	unnamedFor = time.Hour
)

// Task is what came before an operation.
type Task struct {
	// Setbacks are the latest earlier calls that were refused, failed or are in doubt. It is set while it waits.
	Setbacks []Twin
	// Earlier has the latest calls that the viewer may see, oldest first. WithEarlier sets it.
	Earlier []*lifecycle.Brief
	// NotListed counts the other calls in the window.
	NotListed int

	// calls is the window, newest first.
	calls []taskCall
}

type taskCall struct {
	ID                  uuid.UUID
	Size                int
	Tool                string
	State               lifecycle.State
	Since               time.Time
	IsRead, MayBeInView bool
}

// HasConversationPage reports whether a conversation is part of d's task. An unnamed one is only if d has no run.
func (d Detail) HasConversationPage() bool {
	return d.Conversation != uuid.Nil || d.Run == "" && d.ListedConversation() != uuid.Nil
}

func (r *Reader) task(ctx context.Context, v Viewer, d *Detail) (task Task, err error) {
	if !d.HasConversationPage() && d.Run == "" {
		return task, nil
	}
	var conversation, from uuid.UUID
	if d.HasConversationPage() {
		conversation = d.ListedConversation()
	}
	if d.Conversation == uuid.Nil && d.Run == "" {
		from = lifecycle.FirstIDAt(d.CreatedAt.Add(-unnamedFor))
	}
	const latest = ` AND o.id < $4 AND o.id >= $5 ORDER BY o.id DESC LIMIT $6`
	const columns = `SELECT id, size, tool, state, since, is_read, $7 OR audience && $8::text[] AS may_be_in_view`
	err = r.db.Select(ctx, &task.calls, `
		(`+columns+` FROM operations o WHERE `+store.InRun+latest+`) UNION
		(`+columns+` FROM operations o WHERE o.conversation = $3`+latest+`) ORDER BY id DESC LIMIT $6`,
		d.Agent, d.Run, conversation, d.ID, from, taskWindow,
		v.SeesAll(), pg.Array(append(approvals.ViewerTags(v.Person), v.coveredTags()...)))
	if err != nil || !d.State.Waiting() {
		return task, err
	}
	setbacks, err := r.loadBrief(ctx, setbacksAmong(task.calls, d))
	for _, o := range setbacks {
		task.Setbacks = append(task.Setbacks, Twin{o, v.Sees(o)})
	}
	return task, err
}

// setbacksAmong leaves out a read that a later one of its tool has made good, and what d's page names anyway.
func setbacksAmong(newestFirst []taskCall, d *Detail) (found []listed) {
	hasSucceeded := map[string]bool{}
	for _, call := range newestFirst {
		hasEndedBadly := call.State.Final() && call.State != lifecycle.Succeeded
		isSetback := call.State == lifecycle.Unknown || hasEndedBadly && d.CreatedAt.Sub(call.Since) < setbacksFor
		isMadeGood := call.IsRead && hasSucceeded[call.Tool]
		if isSetback && !isMadeGood && !d.names(call.ID) {
			found = append(found, listed{call.ID, call.Size})
		}
		hasSucceeded[call.Tool] = hasSucceeded[call.Tool] || call.State == lifecycle.Succeeded
	}
	return found[:min(len(found), setbacksShown)]
}

func (d Detail) names(id uuid.UUID) bool {
	isIt := func(twin Twin) bool { return twin.ID == id }
	return slices.ContainsFunc(d.Twins, isIt) || d.First != nil && isIt(*d.First)
}

// WithEarlier adds the latest of the earlier calls of d's task.
func (r *Reader) WithEarlier(ctx context.Context, v Viewer, d Detail) (Detail, error) {
	var rows []listed
	for _, call := range d.calls {
		if call.MayBeInView && len(rows) < earlierShown {
			rows = append(rows, listed{call.ID, call.Size})
		}
	}
	slices.Reverse(rows)
	found, err := r.loadBrief(ctx, rows)
	d.Earlier = slices.DeleteFunc(found, func(o *lifecycle.Brief) bool { return !v.Sees(o) })
	d.NotListed = len(d.calls) - len(d.Earlier)
	return d, err
}

// Conversation is the latest MaxPageSize calls of one conversation.
type Conversation struct {
	// Operations are those that the viewer may see, oldest first. Unseen counts the others by their effect.
	Operations []*lifecycle.Brief
	Unseen     map[lifecycle.Effect]int
	// HasOlder is set if it has more calls than these.
	HasOlder bool
}

// Conversation returns a conversation in which v may see some call.
func (r *Reader) Conversation(ctx context.Context, v Viewer, id uuid.UUID) (c Conversation, err error) {
	found, err := r.findBrief(ctx, selectListed+` WHERE o.conversation = $1 ORDER BY o.id DESC LIMIT $2`,
		id, MaxPageSize+1)
	c.HasOlder = len(found) > MaxPageSize
	found = found[:min(len(found), MaxPageSize)]
	slices.Reverse(found)
	c.Operations, c.Unseen = v.splitBySight(found)
	if err == nil && len(c.Operations) == 0 {
		err = fault.New(fault.NotFound, msg.NoSuchConversation)
	}
	return c, err
}

// splitBySight returns those that v may see, and counts the others by their effect.
func (v Viewer) splitBySight(all []*lifecycle.Brief) (seen []*lifecycle.Brief, unseen map[lifecycle.Effect]int) {
	unseen = map[lifecycle.Effect]int{}
	for _, o := range all {
		if v.Sees(o) {
			seen = append(seen, o)
		} else {
			unseen[o.Effect()]++
		}
	}
	return seen, unseen
}
