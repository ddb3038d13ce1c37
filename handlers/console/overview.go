package console

import (
	"github.com/a-h/templ"

	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/web/overview"
	"github.com/countersign/countersign/web/tools"
	"github.com/countersign/countersign/web/ui"
)

func (v *visit) overview() error {
	period, err := overview.PeriodNamed(v.query("period"))
	if err != nil {
		return err
	}
	trends, err := v.history.Trends(v.ctx(), v.viewer, period.Span, period.Count, i18n.From(v.ctx()).Zone)
	return v.show(err, func(f ui.Frame) templ.Component {
		return overview.View(overview.Page{Frame: f, Trends: trends, Period: period})
	})
}

func (v *visit) tools() error {
	rules, err := v.history.Rules(v.viewer)
	return v.show(err, func(f ui.Frame) templ.Component { return tools.View(f, rules, v.QueryParams()) })
}
