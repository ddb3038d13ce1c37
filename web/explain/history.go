package explain

import (
	"context"
	"slices"

	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/ui"
)

func WaitLabel(ctx context.Context, name string) string {
	i := slices.IndexFunc(history.Waits, func(w history.Wait) bool { return w.Name == name })
	switch w := history.Waits[i]; i {
	case 0:
		return ui.T(ctx, "Under %s", ui.Duration(ctx, w.To))
	case len(history.Waits) - 1:
		return ui.T(ctx, "%s or more", ui.Duration(ctx, w.From))
	default:
		return ui.T(ctx, "%s to %s", ui.Duration(ctx, w.From), ui.Duration(ctx, w.To))
	}
}

// MilestoneLabel names a step that the overview counts and the list filters by.
func MilestoneLabel(ctx context.Context, name string) string {
	return map[lifecycle.Milestone]string{
		lifecycle.WasApproved:     ui.T(ctx, "Approved"),
		lifecycle.WasRejected:     ui.T(ctx, "Rejected"),
		lifecycle.WasEdited:       ui.T(ctx, "Edited"),
		lifecycle.HadDuplicate:    ui.T(ctx, "Duplicate at the target"),
		lifecycle.WasNotConfirmed: ui.T(ctx, "Not confirmed"),
		lifecycle.WasNotDone:      ui.T(ctx, "Approved, but did not succeed"),
		lifecycle.WasPolled:       ui.T(ctx, "Reported by its job"),
		lifecycle.WasForgotten:    ui.T(ctx, "Put in doubt by a restore"),
		lifecycle.WentOn:          ui.T(ctx, "Went on after a restore"),
		lifecycle.WasFound:        ui.T(ctx, "Found by a lookup"),
		lifecycle.WasResent:       ui.T(ctx, "Sent again under its key"),
		lifecycle.WasAnsweredLate: ui.T(ctx, "Answered late"),
		lifecycle.WasAbsent:       ui.T(ctx, "Proven not applied"),
		lifecycle.WasSettled:      ui.T(ctx, "Settled by an operator"),
		lifecycle.WasAbandoned:    ui.T(ctx, "Abandoned by an operator"),
	}[lifecycle.Milestone(name)]
}
