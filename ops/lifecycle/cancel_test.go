package lifecycle

import (
	"testing"

	"github.com/countersign/countersign/internal/msg"
)

func TestACancelIsFinalOnlyBeforeASend(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*story)
		want    State
		again   msg.Message
	}{
		"queued":    {func(*story) {}, Cancelled, msg.CannotBeCancelled(Cancelled.message())},
		"executing": {(*story).claim, Executing, msg.AlreadyCancelRequested},
		"unknown":   {func(s *story) { s.send(lost) }, Unknown, msg.AlreadyCancelRequested},
		"succeeded": {func(s *story) { s.send(applied) }, Succeeded, msg.CannotBeCancelled(Succeeded.message())},
	} {
		s := submitted(t, 0)
		c.prepare(s)
		forecast := ForecastCancel(s.Operation, "user:operator")
		changed := s.cancel() != nil
		if changed != (forecast.After != nil) || changed && forecast.After.State != s.State {
			t.Errorf("%s: the forecast was %+v", name, forecast)
		}
		s.want(c.want)
		wantRefusal(t, CheckCancel(&s.Brief), c.again)
		if CancelBecause(s.Operation, msg.ItsRunWasCancelled, "", "") != nil {
			t.Errorf("%s: a second cancel changed it", name)
		}
	}
}

func TestARequestedCancelStopsAResendAndEndsTheWriteOnceItIsProvenAbsent(t *testing.T) {
	s := submitted(t, 0, withKey, withConclusiveLookup)
	s.send(lost)
	s.cancel()
	s.reconcile(miss)
	s.want(Unknown, msg.KindCancelRequested)
	s.wait(pastQuiet)
	s.reconcile(miss)
	s.want(Cancelled)
}
