// Package overview draws what has come of a period's operations.
package overview

import (
	"context"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/chart"
	"github.com/countersign/countersign/web/ui"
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
		return ui.N(ctx, "%d day", "%d days", p.Count)
	}
	return ui.N(ctx, "%d hour", "%d hours", p.Count)
}

type Page struct {
	ui.Frame
	history.Trends
	Period Period
}

// filterTime writes a time as the filters of a list take it, in any zone.
func filterTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// list is the path of the period's operations that pass filters.
func (p Page) list(filters ...string) string {
	return ui.ListPath(append(filters, "since", filterTime(p.Spans[0].Start))...)
}

func spanList(span history.Span, state lifecycle.State) string {
	return ui.ListPath("state", string(state), "since", filterTime(span.Start), "until", filterTime(span.End))
}

func (p Page) spanLabel(ctx context.Context, span history.Span) string {
	if p.Period.Span == day {
		// Its start may be an hour off, across a change of the clocks.
		return i18n.From(ctx).Date(span.Start.Add(day / 2))
	}
	return ui.ExactTime(ctx, span.Start)
}

func (p Page) total(state lifecycle.State) (n int) {
	for _, span := range p.Spans {
		n += span.States[state]
	}
	return n
}

// states lists those that some operation of the period is in.
func (p Page) states() []lifecycle.State {
	return slices.DeleteFunc(slices.Clone(lifecycle.States), func(s lifecycle.State) bool { return p.total(s) == 0 })
}

func (p Page) columns(ctx context.Context) (columns []chart.Column) {
	for _, span := range p.Spans {
		c, total := chart.Column{Counts: map[string]int{}}, 0
		for state, n := range span.States {
			c.Counts[chart.FillOf(state)] += n
			total += n
		}
		c.Title = ui.T(ctx, "%s: %s", p.spanLabel(ctx, span), ui.N(ctx, "%d operation", "%d operations", total))
		columns = append(columns, c)
	}
	return columns
}

func (p Page) resolved() (n int) {
	for _, m := range lifecycle.Resolutions {
		n += p.Reached[m]
	}
	return n
}

const (
	minDecisions         = 5 // A tool with fewer gets no badge.
	oftenRejectedPercent = 25
	maxToolRows          = 100
)

// badgeOf returns the class and the words of a badge, or nothing.
func badgeOf(ctx context.Context, t history.ToolDecisions) (class, words string) {
	switch decided := t.Approved + t.Rejected; {
	case decided < minDecisions:
		return "", ""
	case t.Rejected == 0 && t.Edited == 0:
		return "good", ui.T(ctx, "Always approved")
	case 100*t.Rejected >= oftenRejectedPercent*decided:
		return "bad", ui.T(ctx, "Often rejected")
	default:
		return "", ""
	}
}
