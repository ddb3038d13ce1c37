package worker

import (
	"context"
	"time"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// IncidentStream is the event log's stream about the database itself.
const IncidentStream = "database:incidents"

// NoticeMove opens an incident if the database is not where it was, or if an operator has stated that it was restored.
// The result is zero if it opened none.
func (u *Upkeep) NoticeMove(ctx context.Context, isStated bool) (lifecycle.Incident, error) {
	return u.Store.RecordPlace(ctx, store.IncidentPlan{
		Cause: func(move store.Move) string {
			switch {
			case isStated:
				return lifecycle.IncidentStated
			case move.Folder:
				return lifecycle.IncidentFolder
			case move.Cluster:
				return lifecycle.IncidentCluster
			case move.Tables:
				return lifecycle.IncidentTables
			case move.Timeline && u.Catalog.DatabaseFailover != config.FailoverSynchronous:
				return lifecycle.IncidentTimeline
			case move.WentBack && !move.Timeline: // If it has really gone back, the next poll says so again.
				return lifecycle.IncidentWentBack
			default:
				return move.Unfinished
			}
		},
		Event: func(in lifecycle.Incident) audit.Event {
			if !in.IsOpen() {
				return systemEvent(IncidentStream, msg.KindFailedOver, msg.FailedOverSynchronously)
			}
			span := msg.IncidentOpened(in.From.UTC().Format(time.RFC3339), in.NoticedAt.UTC().Format(time.RFC3339))
			return systemEvent(IncidentStream, msg.KindIncidentOpened, in.CauseMessage().Then(span))
		},
		Step: func(o *lifecycle.Operation, in lifecycle.Incident) *lifecycle.Change {
			in.Operators = u.Catalog.Roles.Operator
			return lifecycle.FlagAfterRestore(o, in, u.Checker.Tool(o))
		},
		Revocation: func(d approvals.Delegation) audit.Event {
			return systemEvent(d.Stream(), d.RevocationKind(), msg.EndedByIncident(d.ID.String()))
		},
	})
}

func systemEvent(stream, kind string, message msg.Message) audit.Event {
	return audit.Event{Chain: stream, Kind: kind, Actor: chain.System, Message: message}
}
