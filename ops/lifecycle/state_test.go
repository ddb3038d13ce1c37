package lifecycle

import "testing"

func everyCase(visit func(from State, on Trigger, f Facts, to State)) {
	for _, from := range States {
		for on := OnRevision; on <= OnErrored; on++ {
			for bits := range 8 {
				f := Facts{NeedsApproval: bits&1 != 0, CancelRequested: bits&2 != 0, InDoubt: bits&4 != 0}
				if to, ok := Next(from, on, f); ok {
					visit(from, on, f, to)
				}
			}
		}
	}
}

func TestOnlyEvidenceOfTheEffectChangesAFinalState(t *testing.T) {
	everyCase(func(from State, on Trigger, _ Facts, to State) {
		isSettledError := from == Errored && on == OnNotApplied && to == Failed
		if from.Final() && !isSettledError && (on != OnApplied || to != Succeeded) {
			t.Errorf("%s goes to %s on trigger %d", from, to, on)
		}
	})
}

func TestOnlySuccessEndsAResendOfAnUnknownOutcome(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, to State) {
		if from == Executing && f.InDoubt && to != Unknown && on != OnApplied {
			t.Errorf("a resend goes to %s on trigger %d", to, on)
		}
	})
}

func TestTimeBudgetsAndCancelsNeverEndWhatWasSent(t *testing.T) {
	everyCase(func(from State, on Trigger, _ Facts, to State) {
		if from.Sent() && (on == OnExpiry || on == OnBudgetSpent || on == OnCancel || on == OnCheckFailed || on == OnRevision) {
			t.Errorf("%s goes to %s on trigger %d", from, to, on)
		}
	})
}

func TestARequestedCancelStopsEverySendAndWinsOnceNothingHappened(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, to State) {
		if from.Sent() && f.CancelRequested && to != Cancelled && to != Succeeded && to != Unknown && to != Abandoned && to != Errored {
			t.Errorf("%s goes to %s on trigger %d despite the cancel", from, to, on)
		}
	})
}

func TestNothingIsSentFromPending(t *testing.T) {
	everyCase(func(from State, _ Trigger, _ Facts, to State) {
		if to == Executing && from != Queued && from != Unknown {
			t.Errorf("%s goes to executing", from)
		}
	})
}

func TestEveryStateCanBeReached(t *testing.T) {
	reached := map[State]bool{}
	everyCase(func(_ State, _ Trigger, _ Facts, to State) { reached[to] = true })
	if len(reached) != len(States) {
		t.Errorf("reached only %v", reached)
	}
}
