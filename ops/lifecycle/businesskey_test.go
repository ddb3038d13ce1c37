package lifecycle

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

func withBusinessKey(s *story) { s.key = BusinessKey{Hash: []byte("hash"), Text: "refund/Dana"} }

func TestAKeyWithAPeriodIsHeldThatLongAfterASuccess(t *testing.T) {
	s := submitted(t, 0, withBusinessKey, func(s *story) { s.key.Millis = time.Hour.Milliseconds() })
	if _, until := HeldKey(s.Operation); !until.IsZero() {
		t.Errorf("while it waits, the hold runs out at %v", until)
	}
	s.wait(time.Minute)
	s.send(applied)
	if _, until := HeldKey(s.Operation); !until.Equal(s.Now.Add(time.Hour)) {
		t.Errorf("the hold runs out at %v", until)
	}
}

func TestAKeyIsFreedOnlyOnceEveryObjectIsUndone(t *testing.T) {
	s := submitted(t, 0, withBusinessKey, withConclusiveLookup)
	s.send(lost)
	s.reconcile(duplicate)
	if FreeKeyIfUndone(s.Operation, []UndoLink{{Copy: 1}, {Copy: 1}}) != nil {
		t.Fatal("it is freed while one object stands")
	}
	both := []UndoLink{{Copy: 1}, {Copy: 0}}
	s.do(func() *Change { return FreeKeyIfUndone(s.Operation, both) })
	s.want(Succeeded, "key_freed")
	if key, _ := HeldKey(s.Operation); key != nil || FreeKeyIfUndone(s.Operation, both) != nil {
		t.Error("it is still held, or is freed twice")
	}
}

func TestATakenKeyNamesItsHolderOnlyToWhoeverMaySeeIt(t *testing.T) {
	holder := submitted(t, 0, withBusinessKey)
	holder.send(applied)
	for name, caller := range map[string]identity.Caller{
		"its agent": helper, "another agent": {Agent: "other"}, "another user": {Agent: "helper", User: &identity.User{Person: firstLead}},
	} {
		got := fault.From(RefuseTakenKey(New(caller, Intent{}, "op-2", start), holder.Operation)).Holder
		if maySee := name == "its agent"; got.Effect != "applied" || (got.OperationID != "") != maySee || (got.Result != nil) != maySee {
			t.Errorf("%s is told %+v", name, got)
		}
	}
}
