package ops

import (
	"slices"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// URL is the address of an operation's page.
func (s *Service) URL(id uuid.UUID) string { return s.Catalog.BaseURL + "/operations/" + id.String() }

// notifications returns one for each of a change's notices and each destination that wants it.
func (s *Service) notifications(c *lifecycle.Change) (all []store.Notification) {
	for _, notice := range c.Notices {
		var own []store.Notification
		for _, channel := range s.Catalog.Channels {
			if channel.Wants(string(notice), c.Tool, s.audienceOf(c.Operation, notice)) {
				own = s.withNotification(own, channel, c.Operation, notice)
			}
		}
		all = append(all, own...)
	}
	return all
}

// withNotification adds the channel's, unless another entry with the same destination has.
func (s *Service) withNotification(list []store.Notification, channel catalog.Channel, o *lifecycle.Operation, notice lifecycle.Notice) []store.Notification {
	i := slices.IndexFunc(list, func(n store.Notification) bool { return n.Channel == channel.ID })
	if i < 0 {
		i, list = len(list), append(list, store.Notification{Channel: channel.ID, JSON: lifecycle.Encode(s.describe(o, notice))})
	}
	if channel.Summary {
		list[i].Summary = o.Summary
	}
	return list
}

// audienceOf lists the groups and addresses that a notice is for.
func (s *Service) audienceOf(o *lifecycle.Operation, notice lifecycle.Notice) []string {
	switch notice {
	case lifecycle.NoticeNeedsOperator:
		return s.Catalog.Roles.Operator
	case lifecycle.NoticeEscalated:
		return o.Ballot.Escalation.To
	default:
		return o.Ballot.Asked()
	}
}

func (s *Service) describe(o *lifecycle.Operation, notice lifecycle.Notice) notify.Notice {
	n := notify.Notice{
		Event: string(notice), At: o.Now, ID: o.ID.String(), OperationID: o.OperationID, Agent: o.Agent, Tool: o.Tool, Target: o.Target,
		Run: o.Run, State: string(o.State), Effect: string(o.Effect()), Revision: o.RevisionNumber, URL: s.URL(o.ID), Approvers: o.Ballot.Asked(),
	}
	n.Confirmed, n.UndoOf = o.Confirmed(), o.UndoOf.OperationID
	if o.User != nil {
		n.User = o.User.Label()
	}
	if o.State == lifecycle.Pending {
		n.ExpiresAt = o.Ballot.ExpiresAt
	}
	return n
}
