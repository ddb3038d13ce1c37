package web

import (
	"context"

	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// consequence words what a decision would do, on a single page and in a batch alike. It is empty if that would be refused.
func consequence(ctx context.Context, v ops.Viewer, d history.Detail, action BatchAction) string {
	var forecast lifecycle.Forecast
	switch action {
	case BatchApprove:
		forecast = v.ForecastApproval(d.Operation)
	case BatchReject:
		forecast = v.ForecastRejection(d.Operation)
	case BatchCancel:
		forecast = v.ForecastCancel(d.Operation)
	default:
	}
	if forecast.After == nil {
		return ""
	}
	after := d
	after.Operation = forecast.After
	words := afterwards(ctx, d.State, after)
	if forecast.StopsFollowers && len(d.Followers) > 0 {
		return sentences(ctx, words, tr(ctx, "The writes that follow it are cancelled too."))
	}
	return words
}

func afterwards(ctx context.Context, before lifecycle.State, after history.Detail) string {
	switch {
	case after.State == lifecycle.Pending:
		return trn(ctx, "After yours, it still needs %d approval.", "After yours, it still needs %d approvals.", after.Ballot.Need-len(after.Ballot.Given))
	case after.State == lifecycle.Queued:
		return sentences(ctx, tr(ctx, "Yours is the last approval that it needs."), whyQueued(ctx, after))
	case after.State == lifecycle.Rejected:
		return tr(ctx, "It ends, and is never sent.")
	case after.State == lifecycle.Cancelled:
		return tr(ctx, "Nothing will be sent, unless sending has begun by then.")
	case before.Sent():
		return cannotRecall(ctx)
	default:
		lead, rest := statusSentence(ctx, after)
		return sentences(ctx, tr(ctx, "Nothing more will be sent."), lead, rest)
	}
}
