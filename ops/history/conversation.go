package history

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/lifecycle"
)

// Conversation is what one client has asked.
type Conversation struct {
	// Operations are the latest MaxPageSize that the viewer may see, oldest first.
	Operations []*lifecycle.Brief
	// HasOlder is set if the viewer may see more, and HasUnseen if there are calls that they may not.
	HasOlder, HasUnseen bool
}

// Conversation returns a conversation in which v may see some call.
func (r *Reader) Conversation(ctx context.Context, v Viewer, id uuid.UUID) (c Conversation, err error) {
	page, err := r.List(ctx, v, Filter{Conversation: id.String(), Limit: MaxPageSize})
	if err != nil {
		return c, err
	} else if len(page.Operations) == 0 {
		return c, fault.New(fault.NotFound, msg.NoSuchConversation)
	}
	slices.Reverse(page.Operations)
	c.Operations, c.HasOlder = page.Operations, page.Next != ""
	if !v.SeesAll() {
		err = r.db.AdHoc().Get(ctx, &c.HasUnseen, `SELECT EXISTS (SELECT FROM operations
			WHERE conversation = $1 AND NOT audience && $2::text[] AND id <> ALL($3::uuid[]))`,
			id, pg.Array(approvals.ViewerTags(v.Person)), pg.Array(idsOfBriefs(c.Operations)))
	}
	return c, err
}

func idsOfBriefs(operations []*lifecycle.Brief) (ids []uuid.UUID) {
	for _, o := range operations {
		ids = append(ids, o.ID)
	}
	return ids
}
