package lifecycle

import "testing"

func TestSituationRefinesTheState(t *testing.T) {
	type fact func(*Brief)
	var (
		held     fact = func(o *Brief) { o.RestoreRisk = &RestoreRisk{} }
		guarded  fact = func(o *Brief) { o.RestoreRisk = &RestoreRisk{Guard: ByKey} }
		ending   fact = func(o *Brief) { o.RestoreRisk = &RestoreRisk{DeferredState: Expired} }
		released fact = func(o *Brief) { o.Release = &Release{Incident: 1} }
		cancel   fact = func(o *Brief) { o.CancelRequested = true }
		job      fact = func(o *Brief) { o.Doubt.Job.Accepted = []byte(`{}`) }
		silent   fact = func(o *Brief) { o.Doubt.Job.Unreadable = true }
		stuck    fact = func(o *Brief) { o.Doubt.NeedsOperator = true }
		errored  fact = func(o *Brief) { o.Error = &Failure{Code: CodeTargetError} }
		ourError fact = func(o *Brief) { o.Error = &Failure{Code: string(Expired)} }
		read     fact = func(o *Brief) { o.IsRead = true }
	)
	checked := func(c Confirmation) fact { return func(o *Brief) { o.Confirmation = c } }
	for i, tc := range []struct {
		state State
		facts []fact
		want  Situation
	}{
		{Pending, nil, AwaitingApproval},
		{Pending, []fact{released}, AwaitingRelease},
		{Pending, []fact{released, guarded}, AwaitingApprovalAtRisk},
		{Queued, []fact{released}, AwaitingSend},
		{Queued, []fact{guarded}, AwaitingSendAtRisk},
		{Executing, []fact{guarded, errored}, BeingSent},
		{Unknown, nil, AnswerLost},
		{Unknown, []fact{guarded, cancel}, AnswerLost},
		{Unknown, []fact{ourError}, AnswerLost},
		{Unknown, []fact{errored}, AnsweredWithError},
		{Unknown, []fact{job, errored}, JobInProgress},
		{Unknown, []fact{job, silent}, JobUnreported},
		{Unknown, []fact{job, stuck, errored}, JobUnreported},
		{Unknown, []fact{held, job}, HeldByRestore},
		{Unknown, []fact{held, cancel}, EndHeldByRestore},
		{Unknown, []fact{ending, ourError}, EndHeldByRestore},
		{Succeeded, []fact{read}, ReadSucceeded},
		{Succeeded, []fact{cancel}, WriteApplied},
		{Succeeded, []fact{checked(Confirmation{Status: ToConfirm})}, WriteConfirming},
		{Succeeded, []fact{checked(Confirmation{Status: Confirmed})}, WriteConfirmed},
		{Succeeded, []fact{checked(Confirmation{Status: NotConfirmed})}, WriteNotConfirmed},
		{Succeeded, []fact{checked(Confirmation{Status: Unchecked})}, WriteUnchecked},
		{Errored, []fact{errored}, EndedWithError},
		{Abandoned, nil, EndedInDoubt},
		{Failed, nil, EndedWithNoEffect},
		{Rejected, nil, EndedWithNoEffect},
		{Denied, nil, EndedWithNoEffect},
		{Expired, nil, EndedWithNoEffect},
		{Cancelled, []fact{cancel}, EndedWithNoEffect},
	} {
		o := &Brief{State: tc.state}
		if tc.state == Unknown {
			o.Doubt = &Doubt{}
		}
		for _, apply := range tc.facts {
			apply(o)
		}
		if got := o.Situation(); got != tc.want {
			t.Errorf("case %d, in state %s: got situation %d, want %d", i, tc.state, got, tc.want)
		}
	}
}

func TestAWaitingOperationIsOverdueBeforeItsTimerFires(t *testing.T) {
	s := submitted(t, 1)
	if s.IsOverdue() {
		t.Error("a new operation is overdue")
	}
	s.Now = s.Ballot.ExpiresAt
	if !s.IsOverdue() || s.Situation() != AwaitingApproval {
		t.Errorf("at its expiry, overdue is %t and the situation is %d", s.IsOverdue(), s.Situation())
	}
}

func TestALateCancelIsToldApartByTheOutcome(t *testing.T) {
	for state, want := range map[State][2]bool{
		Executing: {true, false}, Unknown: {true, false}, Succeeded: {false, true}, Cancelled: {false, false},
	} {
		o := &Brief{State: state}
		o.CancelRequested = true
		if got := [2]bool{o.CancelAwaitsOutcome(), o.AppliedDespiteCancel()}; got != want {
			t.Errorf("%s: awaits its outcome and applied despite it are %v, want %v", state, got, want)
		}
	}
}
