package history

import (
	"context"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

const incidentIsOpen = `EXISTS (SELECT FROM lineage WHERE noticed_at IS NOT NULL) AS incident_is_open`

// Incident is the latest one, with what has come of the writes that it put in doubt.
type Incident struct {
	lifecycle.Incident
	// OpenThen counts those that were open when it was noticed, and Later those submitted since.
	OpenThen, Later int
	// The rest count those of both that were found at their targets, or are now in that situation.
	Found, Pending, Unknown, NeedOperator int
}

// Incident counts nothing unless one is open.
func (r *Reader) Incident(ctx context.Context, v Viewer) (in Incident, err error) {
	if err := v.requireSeesAll(); err != nil {
		return in, err
	}
	// A write keeps the milestone of its first incident. So it counts if it is open, or has changed since this one.
	err = r.db.AdHoc().Get(ctx, &in, `
		SELECT `+store.IncidentColumns+`, counts.* FROM lineage l, LATERAL (
			SELECT count(*) FILTER (WHERE o.created_at < l.opened_at) AS open_then,
				count(*) FILTER (WHERE o.created_at >= l.opened_at) AS later,
				count(*) FILTER (WHERE $2 = ANY(o.milestones)) AS found,
				count(*) FILTER (WHERE o.state = 'pending') AS pending,
				count(*) FILTER (WHERE o.state = 'unknown') AS unknown,
				count(*) FILTER (WHERE o.needs_operator) AS need_operator
			FROM operations o WHERE l.noticed_at IS NOT NULL AND o.milestones @> ARRAY[$1]
				AND (o.`+store.IsOpen+` OR o.since >= l.opened_at)) AS counts`,
		string(lifecycle.WasForgotten), string(lifecycle.WasFound))
	return in, err
}
