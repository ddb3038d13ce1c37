package web

import (
	"context"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

const day = 24 * time.Hour

// Period is what the overview covers: the last Count spans, of which one is still running.
type Period struct {
	Name  string
	Span  time.Duration
	Count int
}

var periods = []Period{{"day", time.Hour, 24}, {"week", day, 7}, {"month", day, 30}}

// PeriodNamed returns the week for an empty name.
func PeriodNamed(name string) (Period, error) {
	for _, p := range periods {
		if p.Name == name || name == "" && p.Name == "week" {
			return p, nil
		}
	}
	return Period{}, fault.New(fault.InvalidRequest, msg.NoSuchChoice("period", name))
}

func (p Period) label(ctx context.Context) string {
	if p.Span == day {
		return trn(ctx, "%d day", "%d days", p.Count)
	}
	return trn(ctx, "%d hour", "%d hours", p.Count)
}

// OverviewPage is what has come of a period's operations.
type OverviewPage struct {
	Frame
	history.Trends
	Period Period
}

// filterTime writes a time as the filters of a list take it.
func filterTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// list is the path of the period's operations that pass filters.
func (p OverviewPage) list(filters ...string) string {
	return listPath(append(filters, "since", filterTime(p.Spans[0].Start))...)
}

func spanList(span history.Span, state lifecycle.State) string {
	return listPath("state", string(state), "since", filterTime(span.Start), "until", filterTime(span.End))
}

func (p OverviewPage) spanLabel(ctx context.Context, span history.Span) string {
	if p.Period.Span == day {
		return i18n.From(ctx).Date(span.Start)
	}
	return exact(ctx, span.Start)
}

func (p OverviewPage) total(state lifecycle.State) (n int) {
	for _, span := range p.Spans {
		n += span.States[state]
	}
	return n
}

// states lists those that some operation of the period is in.
func (p OverviewPage) states() []lifecycle.State {
	return slices.DeleteFunc(slices.Clone(lifecycle.States), func(state lifecycle.State) bool { return p.total(state) == 0 })
}

func (p OverviewPage) columns(ctx context.Context) (columns []column) {
	for _, span := range p.Spans {
		c, total := column{counts: map[string]int{}}, 0
		for state, n := range span.States {
			c.counts[fillOf(state)] += n
			total += n
		}
		c.title = tr(ctx, "%s: %s", p.spanLabel(ctx, span), trn(ctx, "%d operation", "%d operations", total))
		columns = append(columns, c)
	}
	return columns
}

func (p OverviewPage) resolved() (n int) {
	for _, m := range lifecycle.Resolutions {
		n += p.Reached[m]
	}
	return n
}

// A tool's decisions are remarked on once there are enough of them. often is the share of rejections, in percent.
const enoughDecisions, often = 5, 25

// maxToolRows is how many tools the overview lists.
const maxToolRows = 100

// remarkOn returns the class and the words of a badge, or nothing.
func remarkOn(ctx context.Context, t history.ToolDecisions) (class, words string) {
	switch decided := t.Approved + t.Rejected; {
	case decided < enoughDecisions:
		return "", ""
	case t.Rejected == 0 && t.Edited == 0:
		return "good", tr(ctx, "Always approved")
	case 100*t.Rejected >= often*decided:
		return "bad", tr(ctx, "Often rejected")
	default:
		return "", ""
	}
}

func waitLabel(ctx context.Context, name string) string {
	i := slices.IndexFunc(history.Waits, func(w history.Wait) bool { return w.Name == name })
	switch w := history.Waits[i]; i {
	case 0:
		return tr(ctx, "Under %s", duration(ctx, w.To))
	case len(history.Waits) - 1:
		return tr(ctx, "%s or more", duration(ctx, w.From))
	default:
		return tr(ctx, "%s to %s", duration(ctx, w.From), duration(ctx, w.To))
	}
}

func waitNames() (names []string) {
	for _, w := range history.Waits {
		names = append(names, w.Name)
	}
	return names
}

func milestoneLabel(ctx context.Context, name string) string {
	switch lifecycle.Milestone(name) {
	case lifecycle.WasApproved:
		return tr(ctx, "Approved")
	case lifecycle.WasRejected:
		return tr(ctx, "Rejected")
	case lifecycle.WasEdited:
		return tr(ctx, "Edited")
	case lifecycle.HadDuplicate:
		return tr(ctx, "Duplicate at the target")
	case lifecycle.WasNotConfirmed:
		return tr(ctx, "Not confirmed")
	case lifecycle.WasNotDone:
		return tr(ctx, "Approved, but did not succeed")
	case lifecycle.WasPolled:
		return tr(ctx, "Reported by its job")
	case lifecycle.WasForgotten:
		return tr(ctx, "Put in doubt by a restore")
	case lifecycle.WentOn:
		return tr(ctx, "Went on after a restore")
	case lifecycle.WasFound:
		return tr(ctx, "Found by a lookup")
	case lifecycle.WasResent:
		return tr(ctx, "Sent again under its key")
	case lifecycle.WasAnsweredLate:
		return tr(ctx, "Answered late")
	case lifecycle.WasAbsent:
		return tr(ctx, "Proven not applied")
	case lifecycle.WasSettled:
		return tr(ctx, "Settled by an operator")
	default:
		return tr(ctx, "Abandoned by an operator")
	}
}
