package lifecycle

import (
	"testing"

	"github.com/countersign/countersign/internal/fault"
)

func TestNoChangeCanBeMadeOfAStub(t *testing.T) {
	stub := &Operation{Brief: Brief{State: Succeeded, Stub: &Stub{}}}
	if stub.WithExpiryApplied().State != Succeeded {
		t.Error("time alone changed a stub")
	}
	var erased *Change
	err := fault.Catch(func() error {
		erased = Erase(stub)
		return nil
	})
	if err == nil || erased != nil {
		t.Errorf("a stub gave the change %v, with the error %v", erased, err)
	}
}
