package console

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/lists"
	"github.com/countersign/countersign/web/ui"
)

func (v *visit) list() error {
	go v.counts() //nolint:errcheck // The frame gets the result, and need not wait for the list first.
	page := lists.OperationsPage{Catalog: v.Ops.Catalog, Query: v.QueryParams(), TickAll: v.tickAll() != ""}
	filter, problem := v.filter()
	if problem == nil {
		page.Page, problem = v.history.List(v.ctx(), v.viewer, filter)
	}
	if problem != nil && !fault.IsFinalRefusal(problem) {
		return problem
	}
	return v.showWithProblem(problem, func(f ui.Frame) templ.Component {
		page.Frame = f
		return lists.Operations(page)
	})
}

func (v *visit) filter() (f history.Filter, err error) {
	f = history.Filter{
		State: v.query("state"), Tool: v.query("tool"), Target: v.query("target"), Agent: v.query("agent"),
		Run: v.query("run"), ID: idIn(v.query("id")), Search: idIn(v.query("q")),
		Milestone: v.query("history"), Wait: v.query("waited"), Under: v.query("under"),
		Cursor: v.query("cursor"), Before: v.query("before"), Conversation: v.query("conversation"),
	}
	if limit, _ := strconv.Atoi(v.query("limit")); limit > 0 {
		f.Limit = limit
	} else if f.State == string(lifecycle.Unknown) {
		f.Limit = history.MaxPageSize // So that one batch can clear an outage.
	}
	f.Since, f.Until, err = v.period()
	return f, err
}

var pastedLink = regexp.MustCompile(`^\S*/operations/([0-9a-fA-F-]{36})\S*$`)

// idIn takes the ID out of a pasted link, or out of the audit page's short form. Other text stays as it is.
func idIn(text string) string {
	return strings.TrimPrefix(pastedLink.ReplaceAllString(text, "$1"), "…")
}

// query forgives the white space that comes with a pasted value.
func (v *visit) query(name string) string { return strings.TrimSpace(v.QueryParam(name)) }

// period ends just before until. If that is a date alone, its whole day is included.
func (v *visit) period() (since, until time.Time, err error) {
	l := i18n.From(v.ctx())
	since, _, err = l.ParseTime(v.query("since"))
	if err != nil {
		return since, until, fault.New(fault.InvalidRequest, msg.NotATime(v.query("since")))
	}
	until, isDate, err := l.ParseTime(v.query("until"))
	if err != nil {
		return since, until, fault.New(fault.InvalidRequest, msg.NotATime(v.query("until")))
	}
	if isDate {
		until = until.AddDate(0, 0, 1)
	}
	return since, until, nil
}

func (v *visit) conversation() error {
	conversation, err := v.history.Conversation(v.ctx(), v.viewer, v.id)
	return v.show(err, func(f ui.Frame) templ.Component { return lists.Conversation(f, conversation) })
}

func (v *visit) run() error {
	run, err := v.history.Run(v.ctx(), v.viewer, v.pathParam("agent"), v.pathParam("run"))
	return v.show(err, func(f ui.Frame) templ.Component { return lists.Run(lists.RunPage{Frame: f, Run: run}) })
}

func (v *visit) cancelRun() error {
	agent, run := v.pathParam("agent"), v.pathParam("run")
	comment, err := v.remark("comment")
	if err == nil {
		err = v.Ops.CancelRun(v.ctx(), v.viewer, agent, run, comment)
	}
	return v.goBack(ui.RunPath(agent, run), "cancel", err, v.run)
}
