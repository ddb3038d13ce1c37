package web

import (
	"context"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

// recoverySteps says in plain words what would be done about a lost answer.
func recoverySteps(ctx context.Context, p lifecycle.Prospect) (steps []string) {
	switch {
	case !p.IsConfigured:
		return []string{tr(ctx, "The tool is no longer configured, so an operator is asked.")}
	case p.Retries:
		return []string{tr(ctx, "A read changes nothing, so it is tried again.")}
	case p.IsRead:
		return []string{tr(ctx, "A read changes nothing. With no attempt left, it fails.")}
	case p.Fences && p.SendsAfterProof:
		return []string{tr(ctx, "Its receipt in the database shows whether it was applied. If not, it is fenced out and sent again.")}
	case p.Fences:
		return []string{tr(ctx, "Its receipt in the database shows whether it was applied. If not, it is fenced out, and ends with no effect.")}
	case p.LooksUp && p.ByMarker:
		steps = append(steps, tr(ctx, "The write is looked up by its marker."))
	case p.LooksUp:
		steps = append(steps, tr(ctx, "A lookup checks whether the wanted state is there."))
	}
	if p.ResendFor > 0 {
		steps = append(steps, tr(ctx, "For %s it can be sent again safely, under the target’s idempotency key.", duration(ctx, p.ResendFor)))
	}
	if p.SendsAfterProof {
		steps = append(steps, tr(ctx, "If it is still absent after the quiet time (%s), it is sent again.", duration(ctx, p.Quiet)))
	} else if p.ProvesAbsence {
		steps = append(steps, tr(ctx, "If it is still absent after the quiet time (%s), it ends with no effect, and is not sent again.", duration(ctx, p.Quiet)))
	}
	if len(steps) == 0 {
		return []string{tr(ctx, "It cannot be looked up or safely sent again, so an operator is asked.")}
	}
	return append(steps, tr(ctx, "Failing that, an operator is asked."))
}

// recoverySoFar says what has been done about an unknown outcome.
func recoverySoFar(ctx context.Context, o *lifecycle.Operation) string {
	text := tr(ctx, "%s and %s.", trn(ctx, "%d attempt", "%d attempts", o.AttemptsUsed()), trn(ctx, "%d lookup", "%d lookups", o.Doubt.Lookups))
	if job := o.Doubt.Job; job.Polls > 0 {
		text = sentences(ctx, text, trn(ctx, "The job has been polled %d time, %s.", "The job has been polled %d times, last %s.", job.Polls, relative(ctx, job.LastPollAt, o.Now)))
	}
	if o.Doubt.Job.Unreadable {
		text = sentences(ctx, text, tr(ctx, "That poll said nothing about it."))
	}
	switch last := relative(ctx, o.Doubt.LastLookupAt, o.Now); o.Doubt.LastLookup {
	case target.Miss:
		return sentences(ctx, text, tr(ctx, "The last lookup, %s, found nothing.", last))
	case target.Inconclusive:
		return sentences(ctx, text, tr(ctx, "The last lookup, %s, was inconclusive.", last))
	default:
		return text
	}
}

// nextRecoveryStep says what will be done about it, and when. r is what will be possible by then.
func nextRecoveryStep(ctx context.Context, d history.Detail, r lifecycle.Recovery) string {
	due := tr(ctx, "now")
	if d.Unreachable() {
		due = tr(ctx, "as soon as %s can be reached", d.Target)
	} else if d.NextStepAt().After(d.Now) {
		due = relative(ctx, d.NextStepAt(), d.Now)
	}
	switch {
	case d.NeedsOperator() && r.CanPoll:
		return tr(ctx, "An operator must decide. Polls go on meanwhile; the next is %s.", due)
	case r.CanPoll:
		return tr(ctx, "A poll %s. If the job has not ended by %s, an operator is asked.", due, exact(ctx, d.Doubt.Job.Until))
	case d.NeedsOperator() && r.CanLookUp:
		return tr(ctx, "An operator must decide. Lookups go on meanwhile; the next is %s.", due)
	case d.NeedsOperator() || !r.CanLookUp && !r.CanResend:
		return tr(ctx, "Nothing, until an operator decides.")
	case d.IsHeldByIncident():
		return tr(ctx, "A lookup %s. If that cannot show whether it was applied, a person is asked.", due)
	case r.CanResend && !d.Ballot.Met():
		return tr(ctx, "Unless a lookup finds it, it goes back to its approvers %s. If they approve, it is sent under the same idempotency key.", due)
	case r.CanResend && d.Paused() && r.CanLookUp:
		return tr(ctx, "A lookup %s. Nothing is sent again during the pause.", due)
	case r.CanResend && d.Paused():
		return tr(ctx, "Nothing, during the pause. After it, the request is sent again if its idempotency key still holds.")
	case r.CanResend && r.CanLookUp:
		return tr(ctx, "A lookup %s. If it finds nothing, the request is sent again under the same idempotency key.", due)
	case r.CanResend:
		return tr(ctx, "The request is sent again %s, under the same idempotency key, if the target’s limits allow.", due)
	case r.Fences:
		return tr(ctx, "A lookup %s. It finds the write’s receipt, or else proves that nothing happened.", due)
	case r.CanProveAbsence:
		return tr(ctx, "A lookup %s. One that finds nothing after the quiet time proves that nothing happened.", due)
	default:
		return tr(ctx, "A lookup %s. If there is still nothing after the quiet time, an operator is asked.", due)
	}
}

// operatorAdvice says what an operator can rely on.
func operatorAdvice(ctx context.Context, o *lifecycle.Operation, r lifecycle.Recovery) string {
	if r.HasOtherWrite {
		return sentences(ctx, tr(ctx, "The receipt with this marker belongs to an earlier write, which used the same ID and has been forgotten."),
			tr(ctx, "See at the target what that write did. Unless it did just what is asked here, settle this one as not applied."),
			tr(ctx, "If this one is still wanted, it needs a new ID."))
	}
	noNewID := tr(ctx, "Do not have it submitted again under a new ID.")
	if r.CanPoll && o.InProgress() {
		return sentences(ctx, noNewID, tr(ctx, "It settles itself when the target reports the end of the job."))
	}
	if r.Fences {
		return sentences(ctx, noNewID, tr(ctx, "It settles itself once the database answers: it was applied if its row in countersign_receipts has a result."))
	}
	var noResend, absence string
	if !r.CanResend {
		noResend = tr(ctx, "Countersign will not resend it blindly, because %s.", say(ctx, r.WhyNoResend))
	}
	switch {
	case r.Accepted:
		absence = tr(ctx, "The target accepted the request, and may carry it out at any time, so not finding it proves nothing. Ask the target what became of it.")
	case o.Now.Before(r.QuietUntil):
		absence = tr(ctx, "The request could still land until %s (%s), so not finding it proves nothing yet.", exact(ctx, r.QuietUntil), relative(ctx, r.QuietUntil, o.Now))
	case r.Reconfigured:
		absence = tr(ctx, "The quiet time is over. Search the account that the request was sent to, which may not be the one configured now.")
	default:
		absence = tr(ctx, "The quiet time is over: if it is not at the target now, it was not applied.")
	}
	return sentences(ctx, noNewID, noResend, absence)
}

// ifNotApplied says what becomes of an unknown or errored write, once it is known not to have been applied.
func ifNotApplied(ctx context.Context, o *lifecycle.Operation) string {
	switch state := o.StateIfNotApplied(); state {
	case lifecycle.Pending:
		return tr(ctx, "It goes back to its approvers, and is sent if they approve.")
	case lifecycle.Queued:
		return tr(ctx, "It is sent, since it has its approvals.")
	default:
		return tr(ctx, "It ends as “%s”, and nothing is sent.", stateLabel(ctx, state))
	}
}

// whenSent gives every time at which o's request may have left: that of each attempt on record, and the span of any that a restore forgot.
func whenSent(ctx context.Context, o *lifecycle.Operation) (text string) {
	for _, a := range o.Attempts {
		switch {
		case a.Outcome != target.Unknown && a.Outcome != target.Errored && a.Outcome != "":
		case a.IsStandIn:
			text = sentences(ctx, text, tr(ctx, "It may have been sent at any time from %s to %s.", exact(ctx, a.StartedAt), exact(ctx, a.Deadline)))
		default:
			text = sentences(ctx, text, tr(ctx, "It was sent at %s.", exact(ctx, a.StartedAt)))
		}
	}
	return text
}

// verdictWords names a verdict, and says what it leads to.
func verdictWords(ctx context.Context, verdict lifecycle.Verdict) (label, effect string) {
	switch verdict {
	case lifecycle.VerdictApplied:
		return tr(ctx, "It was applied"), tr(ctx, "You found it at the target. It becomes succeeded.")
	case lifecycle.VerdictNotApplied:
		return tr(ctx, "It was not applied"), tr(ctx, "You looked, and no part of it is there.")
	case lifecycle.VerdictResend:
		return tr(ctx, "It was not applied; send it again"), tr(ctx, "It becomes a new revision, which needs a fresh approval.")
	default:
		return tr(ctx, "Stop looking"), tr(ctx, "It becomes abandoned, and its effect stays unknown.")
	}
}
