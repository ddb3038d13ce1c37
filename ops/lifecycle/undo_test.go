package lifecycle

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

var duplicate = &target.Finding{Match: target.Hit, Hits: 2, Result: []byte(`1`), ExtraResults: []jsontext.Value{[]byte(`2`)}}

func TestUndoIsRefusedWithItsReason(t *testing.T) {
	after := func(change func(*story)) func(*story) { return func(s *story) { s.send(applied); change(s) } }
	for _, c := range []struct {
		prepare func(*story)
		copy    int
		why     msg.Message
	}{
		{after(func(*story) {}), 0, msg.Message{}},
		{func(*story) {}, 0, msg.UndoOfNothing},
		{func(s *story) { s.send(lost) }, 0, msg.UndoOfUnknown},
		{func(s *story) { s.send(errorByRule) }, 0, msg.UndoOfUnknown},
		{after(func(s *story) { s.Erased = true }), 0, msg.UndoOfErased},
		{after(func(s *story) { s.tool = nil }), 0, msg.UndoToolGone("open")},
		{after(func(s *story) { s.tool.Account = "theirs" }), 0, msg.UndoElsewhere},
		{after(func(s *story) { s.tool.URL = "https://other.test" }), 0, msg.UndoElsewhere},
		{after(func(s *story) { s.tool.URL = "https://desk.test/tickets" }), 0, msg.UndoElsewhere},
		{after(func(*story) {}), 1, msg.NoSuchCopy},
		{after(func(s *story) { s.Undos = make([]UndoLink, maxUndos) }), 0, msg.UndoneTooOften(maxUndos)},
	} {
		s := submitted(t, 0)
		c.prepare(s)
		wantRefusal(t, CheckUndo(s.Operation, s.tool, c.copy), c.why)
	}
}

func TestAnUndoIsLinkedBothWaysAndCannotBeChanged(t *testing.T) {
	first := submitted(t, 0, withConclusiveLookup)
	first.send(lost)
	first.reconcile(duplicate)
	asked := New(helper, Intent{Tool: "void"}, "undo-1", first.Now)
	asked.UndoOf = UndoLink{ID: first.ID, OperationID: first.OperationID, Copy: 1, ByPerson: true}
	var undo *Change
	first.must(func() (noted *Change, err error) {
		undo, noted, err = SubmitUndo(asked, first.Operation, first.review().Draft, "user:operator")
		return noted, err
	})

	first.want(Succeeded, "undo_asked")
	if first.LastUndo(0) != nil || first.LastUndo(1).ID != undo.ID || string(first.ResultOf(0))+string(first.ResultOf(1)) != "12" {
		t.Errorf("the first write has the undos %+v", first.Undos)
	}
	if undo.UndoOf.AccountHash != first.tool.AccountHash || !undo.BlocksAnotherUndo() || Cancel(undo.Operation, "", "").BlocksAnotherUndo() {
		t.Errorf("the undo is %+v", undo.Record)
	}
	if undo.IsHeldBy("agent:helper") || !undo.IsHeldBy("target:desk") {
		t.Errorf("a person's undo is held by %v", undo.Scopes())
	}
	wantRefusal(t, CheckAmend(undo.Operation, helper, undo.Digest), msg.UndoIsFixed)
	wantRefusal(t, CheckEdit(undo.Operation), msg.UndoIsFixed)

	first.Undos[0].HasWorked = true
	if first.CopiesLeft() != 1 || first.IsUndone() {
		t.Errorf("%d objects are left", first.CopiesLeft())
	}
}
