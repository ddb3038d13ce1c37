package console

import (
	"github.com/a-h/templ"

	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/web/targets"
	"github.com/countersign/countersign/web/ui"
)

const targetsPath = "/targets"

func (v *visit) targets() error {
	stats, err := v.history.Overview(v.ctx(), v.viewer)
	return v.show(err, func(f ui.Frame) templ.Component { return targets.View(f, stats) })
}

// control pauses or resumes a target or an agent, or lifts a target's hold.
func (v *visit) control(kind, verb string) error {
	scope, seen := limits.Scope{Kind: kind, Name: v.pathParam("name")}, ui.ParseSeenScope(v.form)
	comment, err := v.remark("comment")
	switch {
	case err != nil:
	case verb == "pause":
		err = v.Ops.Pause(v.ctx(), v.viewer, scope, comment)
	case verb == "resume":
		err = v.Ops.Resume(v.ctx(), v.viewer, scope, seen, comment)
	default:
		err = v.Ops.LiftHold(v.ctx(), v.viewer, scope.Name, seen, comment)
	}
	if err != nil && !v.viewer.SeesAll() {
		return err
	}
	return v.goBack(targetsPath, verb, err, v.targets)
}
