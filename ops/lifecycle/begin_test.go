package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// paths are all the ways to an attempt. Each calls meanwhile just before it would begin one.
var paths = map[string]func(t *testing.T, meanwhile func(*story)) *story{
	"the last approval": func(t *testing.T, meanwhile func(*story)) *story {
		s := submitted(t, 1)
		approval := s.approve(firstLead)
		meanwhile(s)
		s.Operation = BeginAtOnce(approval, s.readGate(), s.tool).Operation
		return s
	},
	"a claim": func(t *testing.T, meanwhile func(*story)) *story {
		s := submitted(t, 0)
		meanwhile(s)
		s.claim()
		return s
	},
	"after the object is read": func(t *testing.T, meanwhile func(*story)) *story {
		s := submitted(t, 0, withObject)
		s.do(func() *Change { return Claim(s.Operation, s.readGate(), s.tool, time.Second, nil) })
		meanwhile(s)
		s.do(func() *Change { return BeginAfterReview(s.Operation, s.readGate(), s.tool, s.review()) })
		return s
	},
	"a resend": func(t *testing.T, meanwhile func(*story)) *story {
		s := submitted(t, 0, withKey)
		s.send(lost)
		meanwhile(s)
		s.reconcile(nil)
		return s
	},
}

func TestWhatHoldsOnePathToAnAttemptHoldsThemAll(t *testing.T) {
	for path, take := range paths {
		take(t, func(*story) {}).want(Executing)
		for hold, meanwhile := range map[string]func(*story){
			"a paused target":       func(s *story) { s.gate.Paused = []string{"target:desk"} },
			"a paused agent":        func(s *story) { s.gate.Paused = []string{"agent:helper"} },
			"a throttle":            func(s *story) { s.gate.HeldUntil = s.Now.Add(time.Second) },
			"an outage":             func(s *story) { s.gate.ProbeAt = s.Now },
			"a newer configuration": func(s *story) { s.gate.InCharge = false },
			"a cancelled run":       func(s *story) { s.RunCancelled = true },
			"the deadline":          func(s *story) { s.wait(time.Hour) },
		} {
			if s := take(t, meanwhile); s.State == Executing {
				t.Errorf("%s began an attempt in spite of %s", path, hold)
			}
		}
	}
}

func TestAttemptsShareTheTargetsSlotsAndRetries(t *testing.T) {
	first, second := submitted(t, 1), submitted(t, 1)
	g := first.readGate()
	if !BeginAtOnce(first.approve(firstLead), g, first.tool).Began || BeginAtOnce(second.approve(firstLead), g, second.tool).Began {
		t.Error("the one slot did not go to the first approval alone")
	}

	s := submitted(t, 0)
	s.gate.RetriesPerMinute = 0
	s.send(target.Answer{Outcome: target.Retry})
	s.claim()
	s.want(Queued)
}

func TestCheckThatNoLongerPassesDeniesAndOneThatCannotBeMadeWaits(t *testing.T) {
	for code, want := range map[fault.Code]State{fault.Forbidden: Denied, fault.ConditionFailed: Denied, fault.Unavailable: Queued, fault.RateLimited: Queued} {
		s := submitted(t, 0)
		s.do(func() *Change {
			return Claim(s.Operation, s.readGate(), s.tool, time.Second, func() Review { return Review{Err: fault.New(code, msg.AllowRefused)} })
		})
		s.want(want)
		if len(s.Attempts) > 0 {
			t.Errorf("an attempt began after %s", code)
		}
	}
}

func TestAStoppingReplicaGivesUpOnlyTheLeaseOfARead(t *testing.T) {
	s := submitted(t, 0, withObject)
	s.do(func() *Change { return Claim(s.Operation, s.readGate(), s.tool, time.Second, nil) })
	claimed := s.Operation
	s.do(func() *Change { return GiveUpLease(s.Operation, claimed) })
	if s.IsLeased() || !s.DueAt.Equal(s.Now) {
		t.Errorf("it is due at %v, and leased until %v", s.DueAt, s.LeaseUntil)
	}
	s.claim()
	if GiveUpLease(s.Operation, s.Operation) != nil {
		t.Error("the lease of an attempt was given up")
	}
}

func TestWritesTakeTurnsOnOneObjectOrSerializedResource(t *testing.T) {
	on := func(resource, object string) *story {
		return submitted(t, 0, func(s *story) {
			s.tool.Serialize = true
			s.tool.Object = &target.ObjectRead{}
			s.resource, s.objectName = resource, object
		})
	}
	first := on("a", "1")
	for other, sharesTurn := range map[*story]bool{on("a", "2"): true, on("b", "1"): true, on("1", "a"): false, first: false} {
		if first.SharesTurnWithAny([]*Brief{&other.Brief}) != sharesTurn || len(other.TurnKeys()) != 2 {
			t.Errorf("with the keys %x, it shares a turn: %t", other.TurnKeys(), !sharesTurn)
		}
	}
}
