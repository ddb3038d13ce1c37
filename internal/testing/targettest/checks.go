package targettest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
)

var checks = map[string]func(testing.TB, NewFixture){
	"AnAnsweredWriteIsAppliedOnce":       answeredWriteIsAppliedOnce,
	"ConcurrentWritesAreEachSentOnce":    concurrentWritesAreEachSentOnce,
	"ALostAnswerIsUnknownAndNotResent":   lostAnswerIsUnknownAndNotResent,
	"AnInternalErrorIsNotResent":         internalErrorIsNotResent,
	"ATimeoutIsUnknown":                  timeoutIsUnknown,
	"ACancelAfterTheSendIsUnknown":       cancelAfterTheSendIsUnknown,
	"AnUnreachableTargetIsNotSent":       unreachableTargetIsNotSent,
	"NothingIsSentAfterTheDeadline":      nothingIsSentAfterTheDeadline,
	"CredentialsAreRedacted":             credentialsAreRedacted,
	"ALookupFindsOnlyItsOwnWrite":        lookupFindsOnlyItsOwnWrite,
	"AFailedLookupIsInconclusive":        failedLookupIsInconclusive,
	"AnObjectThatCannotBeReadIsNotGone":  unreadableObjectIsNotGone,
	"AProbeSendsNoRequest":               probeSendsNoRequest,
	"CloseReleasesTheClientsConnections": closeReleasesConnections,
}

// failureModes are those in which a read gets no usable reply, and does not have to wait for that.
var failureModes = []Mode{Unreachable, LoseAnswer, Fail}

func answeredWriteIsAppliedOnce(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	if answer := s.send(t.Context(), marker); answer.Outcome != target.Applied || !answer.Reached || answer.Result == nil {
		t.Errorf("got %+v, want applied, Reached and a result", answer)
	}
	s.wantCounts(1, 1)
}

func concurrentWritesAreEachSentOnce(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	var writes sync.WaitGroup
	for _, suffix := range "ABCD" {
		writes.Go(func() { s.wantOutcome(s.send(t.Context(), marker+string(suffix)), target.Applied) })
	}
	writes.Wait()
	s.wantCounts(4, 4)
}

// Libraries retry by themselves mostly when a reused connection dies, or when a request has an idempotency key.
func lostAnswerIsUnknownAndNotResent(t testing.TB, newFixture NewFixture) {
	for _, withKey := range []bool{false, true} {
		for earlierWrites := range 2 {
			t.Logf("idempotency key: %t; earlier writes on the connection: %d", withKey, earlierWrites)
			s := start(t, newFixture, Options{IdempotencyKey: withKey})
			for range earlierWrites {
				s.wantOutcome(s.send(t.Context(), otherMarker), target.Applied)
			}
			s.System.SetMode(LoseAnswer)
			s.wantOutcome(s.send(t.Context(), marker), target.Unknown)
			s.wantCounts(earlierWrites+1, earlierWrites+1)

			// The client must recover, and must not replay the lost write when it reconnects.
			s.System.SetMode(Answer)
			s.wantOutcome(s.send(t.Context(), marker+"NEXT"), target.Applied)
			s.wantCounts(earlierWrites+2, earlierWrites+2)
		}
	}
}

// What an error means is up to the kind, but the request did arrive, and did not succeed.
func internalErrorIsNotResent(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{IdempotencyKey: true})
	s.System.SetMode(Fail)
	if answer := s.send(t.Context(), marker); answer.Outcome == target.Applied || answer.Outcome == target.NotSent {
		t.Errorf("got %+v, want neither applied nor not_sent", answer)
	}
	s.wantCounts(1, 0)
}

func timeoutIsUnknown(t testing.TB, newFixture NewFixture) {
	// On a busy machine a short timeout can pass before the request leaves. That shows nothing, so try a longer one.
	for timeout := 200 * time.Millisecond; timeout < longWait; timeout *= 3 {
		s := start(t, newFixture, Options{Timeout: timeout, IdempotencyKey: true})
		s.System.SetMode(Hang)
		ctx, cancel := context.WithTimeout(t.Context(), timeout+longWait)
		answer := s.send(ctx, marker)
		overran := ctx.Err() != nil
		cancel()
		if overran {
			t.Errorf("Send ignored the target's timeout of %s", timeout)
			return
		}
		if s.System.Objects() > 0 {
			s.wantOutcome(answer, target.Unknown)
			s.wantCounts(1, 1)
			return
		}
	}
	t.Errorf("the write never arrived")
}

func cancelAfterTheSendIsUnknown(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	s.System.SetMode(Hang)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		eventually(longWait, func() bool { return s.System.Objects() > 0 })
	}()
	s.wantOutcome(s.send(ctx, marker), target.Unknown)
	s.wantCounts(1, 1)
}

func unreachableTargetIsNotSent(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	s.System.SetMode(Unreachable)
	if answer := s.send(t.Context(), marker); answer.Outcome != target.NotSent || answer.Outage == "" || answer.Reached {
		t.Errorf("got %+v, want not_sent with an Outage", answer)
	}
	s.wantCounts(0, 0)

	// The client must not have queued the write for when the target is back.
	s.System.SetMode(Answer)
	s.wantOutcome(s.send(t.Context(), otherMarker), target.Applied)
	s.wantCounts(1, 1)
}

func nothingIsSentAfterTheDeadline(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	late, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
	defer cancel()
	for writes := range 2 { // First with no connection, then with an open one.
		// Our own lateness is not the target's outage.
		if answer := s.send(late, marker); answer.Outcome != target.NotSent || answer.Outage != "" {
			t.Errorf("got %+v, want not_sent with no Outage", answer)
		}
		s.wantOutcome(s.send(t.Context(), otherMarker+string(rune('A'+writes))), target.Applied)
		s.wantCounts(writes+1, writes+1)
	}
}

func credentialsAreRedacted(t testing.TB, newFixture NewFixture) {
	for _, mode := range append([]Mode{EchoCredential}, failureModes...) {
		s := start(t, newFixture, Options{})
		s.System.SetMode(mode)
		answer := s.send(t.Context(), marker)
		object, signal, err := s.Client.ReadObject(t.Context(), s.Call(marker))
		if object != nil {
			object.Unredacted = nil // The one exception: rules judge it, and it is never stored.
		}
		for method, returned := range map[string]any{
			"Send": answer, "ReadObject": []any{object, signal, err}, "Lookup": s.lookUp(marker),
			"Probe": s.Client.Probe(t.Context()), "Redact": s.Call(marker).Redact("saw " + credential + "."),
		} {
			if containsText(returned, credential) {
				t.Errorf("in mode %s, %s returned the credential: %+v", mode, method, returned)
			} else if mode == EchoCredential && method != "Probe" && !containsText(returned, target.Redacted) {
				t.Errorf("%s returned nothing redacted, so the system did not echo its credential: %+v", method, returned)
			}
		}
	}
}

func lookupFindsOnlyItsOwnWrite(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	s.wantMatch(s.lookUp(marker), target.Miss)
	s.System.SetMode(LoseAnswer)
	s.send(t.Context(), marker)
	s.System.SetMode(Answer)
	if found := s.lookUp(marker); found.Match != target.Hit || found.Hits != 1 || found.Result == nil {
		t.Errorf("got %+v, want one hit with a result", found)
	}
	s.wantMatch(s.lookUp(otherMarker), target.Miss)
	if objects := s.System.Objects(); objects != 1 {
		t.Errorf("the system has %d objects after one write and three lookups", objects)
	}
}

func failedLookupIsInconclusive(t testing.TB, newFixture NewFixture) {
	for _, mode := range failureModes {
		s := start(t, newFixture, Options{})
		s.System.SetMode(mode)
		if found := s.lookUp(marker); found.Match != target.Inconclusive || found.Problem == "" {
			t.Errorf("in mode %s got %+v, want inconclusive with a Problem", mode, found)
		}
	}
	s := start(t, newFixture, Options{Timeout: 200 * time.Millisecond})
	s.System.SetMode(Hang)
	s.wantMatch(s.lookUp(marker), target.Inconclusive)
}

// A refusal would deny the operation for good, so a failure to read must be fault.Unavailable.
func unreadableObjectIsNotGone(t testing.TB, newFixture NewFixture) {
	for _, mode := range failureModes {
		s := start(t, newFixture, Options{})
		s.System.SetMode(mode)
		if object, _, err := s.Client.ReadObject(t.Context(), s.Call(marker)); object != nil || !fault.Is(err, fault.Unavailable) {
			t.Errorf("in mode %s got %+v and %v, want an Unavailable error", mode, object, err)
		}
		s.System.SetMode(Answer)
		if object, _, err := s.Client.ReadObject(t.Context(), s.Call(marker)); err != nil || object == nil || object.Version == nil {
			t.Errorf("after mode %s got %+v and %v, want the object and its version", mode, object, err)
		}
	}
}

func probeSendsNoRequest(t testing.TB, newFixture NewFixture) {
	s := start(t, newFixture, Options{})
	s.System.SetMode(Unreachable)
	if signal := s.Client.Probe(t.Context()); signal.Outage == "" {
		t.Errorf("the probe of an unreachable target gave %+v, want an Outage", signal)
	}
	s.System.SetMode(Answer)
	// A client may back off before it reconnects.
	if !eventually(longWait, func() bool { return s.Client.Probe(t.Context()).Outage == "" }) {
		t.Errorf("the probe still reports an outage after the target is back")
	}
	s.wantCounts(0, 0)
}

func closeReleasesConnections(t testing.TB, newFixture NewFixture) {
	// The wait is short, or a client's idle timeout could do Close's work. A busy machine gets more tries instead.
	const wait, tries = 500 * time.Millisecond, 4
	for range tries {
		s := start(t, newFixture, Options{})
		s.Client.Probe(t.Context())
		s.wantOutcome(s.send(t.Context(), marker), target.Applied)
		s.close()
		if eventually(wait, func() bool { return s.System.Connections() == 0 }) {
			return
		}
	}
	t.Errorf("connections are still open %s after Close", wait)
}
