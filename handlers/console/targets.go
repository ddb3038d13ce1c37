package console

import (
	"github.com/countersign/countersign/ops/limits"
	"github.com/countersign/countersign/web"
)

const targetsPath = "/targets"

func (v *visit) targets() error {
	overview, err := v.Ops.Overview(v.ctx(), v.viewer)
	if err != nil {
		return err
	}
	frame, err := v.frame(nil)
	if err != nil {
		return err
	}
	return render(v.Context, v.status(nil), web.Targets(frame, overview))
}

// control pauses or resumes a target or an agent, or lifts a target's hold.
func (v *visit) control(kind, verb string) error {
	scope, seen := limits.Scope{Kind: kind, Name: v.pathParam("name")}, web.ParseSeenScope(v.form)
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
	if err == nil {
		return v.redirect(targetsPath, verb, nil)
	} else if !v.viewer.SeesAll() {
		return err
	}
	return v.refuse(targetsPath, err, v.targets)
}
