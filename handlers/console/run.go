package console

import (
	"github.com/a-h/templ"

	"github.com/countersign/countersign/web/lists"
	"github.com/countersign/countersign/web/ui"
)

func (v *visit) run() error {
	run, mayCancel, err := v.Ops.GetRun(v.ctx(), v.viewer, v.pathParam("agent"), v.pathParam("run"))
	if err != nil {
		return err
	}
	return v.show(nil, func(f ui.Frame) templ.Component {
		return lists.Run(lists.RunPage{Frame: f, Run: run, MayCancel: mayCancel})
	})
}

func (v *visit) cancelRun() error {
	agent, run := v.pathParam("agent"), v.pathParam("run")
	comment, err := v.remark("comment")
	if err == nil {
		err = v.Ops.CancelRun(v.ctx(), v.viewer, agent, run, comment)
	}
	if err != nil {
		return v.refuse(ui.RunPath(agent, run), err, v.run)
	}
	return v.redirect(ui.RunPath(agent, run), "cancel", nil)
}
