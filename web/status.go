package web

import (
	"context"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// statusSentence is the plain sentence at the top of an operation's page.
func statusSentence(ctx context.Context, d history.Detail) (lead, rest string) {
	if d.State.Waiting() && !d.WithExpiryApplied().State.Waiting() {
		return tr(ctx, "It will not be sent."), sentences(ctx, nothingYet(ctx, d), tr(ctx, "Its time or its attempts have run out, or its run was cancelled."))
	}
	switch d.State {
	case lifecycle.Pending:
		return trn(ctx, "Waiting for %d approval.", "Waiting for %d approvals.", d.Ballot.Need-len(d.Ballot.Given)),
			sentences(ctx, nothingYet(ctx, d), tr(ctx, "It expires %s.", relative(ctx, d.GivesUpAt(), d.Now)))
	case lifecycle.Queued:
		return tr(ctx, "Waiting to be sent."), sentences(ctx, nothingYet(ctx, d), whyQueued(ctx, d))
	case lifecycle.Executing:
		return tr(ctx, "Being sent."), tr(ctx, "No answer from %s has been recorded yet.", d.Target)
	case lifecycle.Unknown:
		switch {
		case d.IsHeldByIncident():
			return tr(ctx, "It may or may not have been applied."), sentences(ctx,
				tr(ctx, "Countersign’s database has forgotten what it sent from %s on, and this may have been among it.", exact(ctx, d.RestoreRisk.From)),
				tr(ctx, "If it was not applied: %s", ifNotApplied(ctx, d.Operation)))
		case d.InProgress():
			return tr(ctx, "Accepted, in progress."), tr(ctx, "%s took it as a job, and has not reported its end.", d.Target)
		case d.HasJob():
			return tr(ctx, "It may or may not have been applied."), tr(ctx, "%s took it as a job, and has not reported its end.", d.Target)
		}
		if d.HasTargetError() {
			return tr(ctx, "It may or may not have been applied."), tr(ctx, "%s answered with an error that leaves this open.", d.Target)
		}
		return tr(ctx, "It may or may not have been applied."), tr(ctx, "A request was sent to %s, and no clear answer came.", d.Target)
	case lifecycle.Succeeded:
		return succeeded(ctx, d)
	case lifecycle.Errored:
		return tr(ctx, "%s answered with an error.", d.Target), tr(ctx, "It did not say whether it had done a part first. Nothing more is sent, and no operator is called.")
	case lifecycle.Abandoned:
		return tr(ctx, "Nobody knows whether it was applied."), tr(ctx, "An operator stopped looking.")
	default:
		return tr(ctx, "%s.", stateLabel(ctx, d.State)), tr(ctx, "Nothing happened at %s.", d.Target)
	}
}

func nothingYet(ctx context.Context, d history.Detail) string {
	if d.RestoreRisk != nil {
		return ""
	} else if !d.HasBeenTried() {
		return tr(ctx, "Nothing has been sent.")
	}
	return tr(ctx, "No attempt has taken effect.")
}

func whyQueued(ctx context.Context, d history.Detail) string {
	givesUp := relative(ctx, d.GivesUpAt(), d.Now)
	switch {
	case d.AwaitsTurn():
		return tr(ctx, "It goes once what it follows has succeeded.")
	case d.Paused():
		return tr(ctx, "Its target or its agent is paused.")
	case d.EndsUnsentBy(d.NextStepAt()):
		return tr(ctx, "Its time runs out %s, before the next try could be made. It then ends unsent.", givesUp)
	case d.Unreachable():
		return tr(ctx, "%s cannot be reached. It goes if the target is back before its time runs out, %s. Waiting uses no attempts.", d.Target, givesUp)
	case d.HeldUntil.After(d.Now):
		return tr(ctx, "%s has asked us to wait; that ends %s.", d.Target, relative(ctx, d.HeldUntil, d.Now))
	case d.NextStepAt().After(d.Now):
		return tr(ctx, "The next try is %s, if the target’s limits allow.", relative(ctx, d.NextStepAt(), d.Now))
	case len(d.TurnKeys()) > 0:
		return tr(ctx, "It goes as soon as the target’s limits allow, and no other write to the same object is ahead of it, in flight or unknown.")
	default:
		return tr(ctx, "It goes as soon as the target’s limits allow.")
	}
}

func succeeded(ctx context.Context, d history.Detail) (lead, rest string) {
	switch {
	case d.IsRead:
		return tr(ctx, "Read from %s.", d.Target), tr(ctx, "A read changes nothing.")
	case d.Confirmation.Status == lifecycle.NotConfirmed:
		return tr(ctx, "Applied, but not confirmed."), tr(ctx, "%s took the write, and does not show what was asked.", d.Target)
	case d.Copies > 1:
		return tr(ctx, "Applied, and there is a duplicate."), tr(ctx, "%d objects at %s carry the marker %s.", d.Copies, d.Target, d.Marker)
	case d.CancelRequested:
		return tr(ctx, "Applied despite the cancel."), tr(ctx, "The request had already been sent to %s.", d.Target)
	case d.Confirmation.Status == lifecycle.Confirmed:
		return tr(ctx, "Applied at %s.", d.Target), tr(ctx, "A read afterwards confirmed it.")
	case d.IsConfirming():
		return tr(ctx, "Applied at %s.", d.Target), tr(ctx, "A check that it did what was asked is still to come.")
	case d.Confirmation.Status == lifecycle.Unchecked:
		return tr(ctx, "Applied at %s.", d.Target), say(ctx, msg.NotChecked)
	default:
		return tr(ctx, "Applied at %s.", d.Target), tr(ctx, "The timeline has the evidence.")
	}
}

// errorText says why o failed. What a person or a tool's author wrote stays in their words.
func errorText(ctx context.Context, o *lifecycle.Operation) string {
	if o.ErrorMessage.IsKnown() && o.ErrorMessage.String() == o.Error.Message {
		return say(ctx, o.ErrorMessage)
	}
	return o.Error.Message
}

// stage is one step of the flow at the top of an operation's page.
type stage struct {
	label           string
	passed, current bool
}

func stages(ctx context.Context, o *lifecycle.Operation) []stage {
	flow := []stage{{label: tr(ctx, "Submitted"), passed: true}, {label: tr(ctx, "Approval")}, {label: tr(ctx, "Sending")}, {label: tr(ctx, "Outcome")}}
	if o.Ballot.Need == 0 {
		flow[1].label = tr(ctx, "No approval needed")
	}
	if o.State != lifecycle.Pending {
		flow[1].passed, flow[2].passed = o.Ballot.Met(), o.HasBeenTried()
	}
	current := 3
	switch o.State {
	case lifecycle.Pending:
		current = 1
	case lifecycle.Queued, lifecycle.Executing:
		current = 2
	default:
		flow[3].label = stateLabel(ctx, o.State)
	}
	flow[current].current = true
	return flow
}
