package console

import (
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/incident"
	"github.com/countersign/countersign/web/ui"
)

const incidentPath = "/incident"

func (v *visit) incident() error {
	open, err := v.history.Incident(v.ctx(), v.viewer)
	return v.show(err, func(f ui.Frame) templ.Component { return incident.View(f, open) })
}

// closeIncident is bound to the incident that the page showed. A time that cannot be read names none.
func (v *visit) closeIncident(nothingWasLost bool) error {
	noticedAt, _ := time.Parse(time.RFC3339Nano, v.form.Get("noticed_at"))
	closing, field := v.Ops.CloseIncident, "comment"
	if nothingWasLost {
		closing, field = v.Ops.StateNothingLost, "evidence"
	}
	remark, err := v.remark(field)
	if err == nil && !nothingWasLost {
		err = v.checkUnknownAreKnownOf()
	}
	if err == nil {
		err = closing(v.ctx(), v.viewer, noticedAt, remark)
	}
	switch {
	case err == nil:
		return v.redirect("/", "close_incident", nil)
	case !v.viewer.SeesAll():
		return err
	default:
		return v.refuse(posted{Page: incidentPath}, err, v.incident)
	}
}

// checkUnknownAreKnownOf refuses to close an incident over unknown writes, unless the form confirms at least as many.
func (v *visit) checkUnknownAreKnownOf() error {
	if !v.viewer.Operator {
		return nil // Closing refuses them, and records that.
	}
	open, err := v.history.Incident(v.ctx(), v.viewer)
	if confirmed, _ := strconv.Atoi(v.form.Get("leave_unknown")); err == nil && open.Unknown > confirmed {
		return fault.Invalid("/leave_unknown", msg.UnknownRemain(open.Unknown))
	}
	return err
}
