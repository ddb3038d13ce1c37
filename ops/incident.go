package ops

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/worker"
)

// IncidentCause says in words what showed an incident.
func IncidentCause(in history.Incident) msg.Message { return worker.CauseMessage(in.Cause) }

// CloseIncident ends the incident that was noticed at that time. New writes are no longer taken for possible replays. Those in doubt stay so.
func (s *Service) CloseIncident(ctx context.Context, v history.Viewer, noticedAt time.Time, comment string) error {
	err := v.RequireOperator()
	if err == nil {
		err = s.store.CloseIncident(ctx, noticedAt, incidentEvent(msg.KindIncidentClosed, v, msg.IncidentClosed, comment), nil)
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToCloseIncident, err)
}

// StateNothingLost is CloseIncident on an operator's evidence that the database forgot nothing. The writes that it put in doubt go on.
func (s *Service) StateNothingLost(ctx context.Context, v history.Viewer, noticedAt time.Time, evidence string) error {
	var incomplete error
	if strings.TrimSpace(evidence) == "" {
		incomplete = fault.Invalid("/evidence", msg.EvidenceRequired)
	}
	err := cmp.Or(v.RequireOperator(), incomplete)
	if err == nil {
		err = s.store.CloseIncident(ctx, noticedAt, incidentEvent(msg.KindNothingLost, v, msg.NothingWasLost, evidence), func(o *lifecycle.Operation, incident int) *lifecycle.Change {
			return lifecycle.NothingWasLost(o, incident, v.Actor())
		})
	}
	return s.NoteRefusal(ctx, v.Actor(), msg.ToCloseIncident, err)
}

func incidentEvent(kind string, by history.Viewer, message msg.Message, comment string) audit.Event {
	return audit.Event{Chain: worker.IncidentStream, Kind: kind, Actor: by.Actor(), Message: message, Evidence: lifecycle.Evidence{Comment: comment}.Encode()}
}
