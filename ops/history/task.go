package history

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// An operation's task is its run and its conversation. With neither, it is what its agent has lately done for the
// same person. A write can rest on an earlier call of its task that went wrong, so its approver is told of that.
const (
	// taskWindow is how many of the latest calls are looked at, and also how many of the writes that did not succeed.
	taskWindow = 200
	// Of those, earlierShown are listed, and setbacksShown flagged.
	earlierShown, setbacksShown = 8, 3
	// setbacksFor is how long after it has ended a call is still flagged on later ones.
	setbacksFor = 24 * time.Hour
	// unnamedFor is how far back a task goes that has no name.
	unnamedFor = time.Hour
)

// Task is what came before an operation.
type Task struct {
	// Setbacks are the latest earlier calls that were refused, failed, undone or are in doubt.
	// It is set while the operation waits.
	Setbacks []Twin
	// Earlier has the latest calls that the viewer may see, oldest first. WithEarlier sets it.
	Earlier []*lifecycle.Brief
	// HasUnlisted is set if there are others.
	HasUnlisted bool

	// calls is the window, newest first.
	calls []taskCall
}

// taskCall is an earlier call of the task of the operation Of.
type taskCall struct {
	Of, ID                 uuid.UUID
	Size                   int
	IsSetback, MayBeInView bool
}

// HasConversationPage reports whether a conversation is part of d's task.
func (d Detail) HasConversationPage() bool { return conversationOfTask(&d.Brief) != uuid.Nil }

// conversationOfTask is zero if o has none. An unnamed one counts only if o has no run.
func conversationOfTask(o *lifecycle.Brief) uuid.UUID {
	if o.Conversation == uuid.Nil && o.Run != "" {
		return uuid.Nil
	}
	return o.ListedConversation()
}

var taskShape = pg.Shape{
	"of uuid", "agent text", "run text", "conversation uuid", "first uuid", "ended_after timestamptz",
}

const (
	inRun          = `o.agent = t.agent AND o.run = t.run AND o.run <> ''`
	inConversation = `o.conversation = t.conversation`
	// writeWithoutSuccess is spelled as its index spells it. Any number of reads may have come after such a write.
	writeWithoutSuccess = ` AND o.state <> 'succeeded' AND NOT o.is_read`

	// isSetback leaves out a read once a later call of its tool has succeeded.
	isSetback = `CASE
		WHEN state = ANY('{pending,queued,executing}') THEN false
		WHEN state = 'unknown' THEN true
		WHEN is_read THEN since > t.ended_after AND NOT bool_or(state = 'succeeded') OVER latest_of_tool
		WHEN state = 'succeeded' THEN coalesce('not_confirmed' = ANY(milestones), false) OR EXISTS (
			SELECT FROM history WHERE undo_of = latest.id AND state = 'succeeded' AND since > t.ended_after OFFSET 0)
		ELSE since > t.ended_after END`
)

var earlierCallsSQL = `
	SELECT t.of, c.* FROM ` + taskShape.Unnest(4) + ` AS t, LATERAL (
		SELECT id, size, $1 OR audience && $2::text[] AS may_be_in_view, ` + isSetback + ` AS is_setback
		FROM (` + latestCalls(inRun) + ` UNION ` + latestCalls(inRun+writeWithoutSuccess) + ` UNION
			` + latestCalls(inConversation) + ` UNION ` + latestCalls(inConversation+writeWithoutSuccess) + `) AS latest
		WINDOW latest_of_tool AS (PARTITION BY tool ORDER BY id DESC)) AS c
	WHERE c.is_setback OR NOT $3 ORDER BY c.id DESC`

func latestCalls(condition string) string {
	return `(SELECT id, size, tool, state, since, is_read, milestones, audience FROM operations o WHERE ` + condition + `
		AND o.id >= t.first AND o.id < t.of ORDER BY o.id DESC LIMIT ` + strconv.Itoa(taskWindow) + `)`
}

// earlierCalls returns the window of each operation's task, newest first, or only the setbacks in those.
func (r *Reader) earlierCalls(
	ctx context.Context, v Viewer, onlySetbacks bool, operations ...*lifecycle.Brief,
) (calls []taskCall, err error) {
	tasks := pg.NewColumns(len(taskShape))
	for _, o := range operations {
		conversation, first := conversationOfTask(o), uuid.Nil
		if o.Conversation == uuid.Nil && o.Run == "" {
			first = lifecycle.FirstIDAt(o.CreatedAt.Add(-unnamedFor))
		}
		if conversation != uuid.Nil || o.Run != "" {
			tasks.Add(o.ID, o.Agent, o.Run, conversation, first, o.CreatedAt.Add(-setbacksFor))
		}
	}
	if tasks.Empty() {
		return nil, nil
	}
	tags := pg.Array(append(approvals.ViewerTags(v.Person), v.coveredTags()...))
	args := append([]any{v.SeesAll(), tags, onlySetbacks}, pg.Args(tasks)...)
	err = r.db.Select(ctx, &calls, earlierCallsSQL, args...)
	return calls, err
}

// AfterSetbacks says which of these operations come after a setback in their tasks.
func (r *Reader) AfterSetbacks(
	ctx context.Context, v Viewer, operations []*lifecycle.Brief,
) (map[uuid.UUID]bool, error) {
	setbacks, err := r.earlierCalls(ctx, v, true, operations...)
	isAfterOne := map[uuid.UUID]bool{}
	for _, call := range setbacks {
		isAfterOne[call.Of] = true
	}
	return isAfterOne, err
}

func (r *Reader) task(ctx context.Context, v Viewer, d Detail) (task Task, err error) {
	task.calls, err = r.earlierCalls(ctx, v, false, &d.Brief)
	if err != nil || !d.State.Waiting() {
		return task, err
	}
	var rows []listed
	for _, call := range task.calls {
		if call.IsSetback && !d.namesAsEqual(call.ID) && len(rows) < setbacksShown {
			rows = append(rows, listed{call.ID, call.Size})
		}
	}
	setbacks, err := r.loadBrief(ctx, rows)
	for _, o := range setbacks {
		task.Setbacks = append(task.Setbacks, Twin{o, v.Sees(o)})
	}
	return task, err
}

// namesAsEqual reports whether d's page has another warning about that operation.
func (d Detail) namesAsEqual(id uuid.UUID) bool {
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
	d.HasUnlisted = len(d.calls) > len(d.Earlier)
	return d, err
}
