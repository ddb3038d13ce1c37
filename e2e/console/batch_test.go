package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/budget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// reviewBatch ticks these rows of a page, presses an action's button, and returns the review page.
func reviewBatch(page *harness.Page, action string, ticked ...harness.Operation) *harness.Page {
	form := page.FormAt(`button[name="action"][value="` + action + `"]`)
	for _, op := range ticked {
		form.Fields.Add("item", page.Find(`input[name="item"][value^="`+op.ID+`"]`).AttrOr("value", ""))
	}
	return form.Submit().Want(http.StatusOK)
}

// wantComment checks how many of each operation's events hold a comment.
func wantComment(sys *budget.System, comment string, n int, operations ...harness.Operation) {
	sys.T.Helper()
	got := map[string]int{}
	for _, event := range sys.AuditLog() {
		if strings.HasPrefix(event.Actor, "user:") && strings.Contains(string(event.Evidence), comment) {
			got[event.Chain]++
		}
	}
	for _, op := range operations {
		if got[op.ID] != n {
			sys.T.Errorf("%d events of %s say %q, want %d", got[op.ID], op.OperationID, comment, n)
		}
	}
}

func TestBatchDecidesTickedRowsOnlyAndRefusesAStaleOneAlone(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{}.Start(t)
	approver, operator := sys.SignIn(harness.Approver), sys.SignIn(harness.Operator)
	for _, c := range []struct {
		visitor             *harness.Visitor
		path, action, state string
	}{{approver, "/", "approve", "succeeded"}, {approver, "/", "reject", "rejected"}, {operator, "/operations", "cancel", "cancelled"}} {
		open := func(name string) harness.Operation { return sys.Open("ask-" + c.action + "-" + name) }
		one, two, early, late, unticked := open("one"), open("two"), open("early"), open("late"), open("unticked")
		list := c.visitor.Get(c.path)
		sys.Helper.Amend(early.OperationID, early.Digest, harness.Params{"title": "ask early " + c.action}).Want(http.StatusOK)
		review := reviewBatch(list, c.action, one, two, early, late).WantText("It has changed since you ticked it", "ask early")
		wantRows(t, []harness.Operation{one, two, early, late}, review)
		wantPending(sys, one)
		sys.Helper.Amend(late.OperationID, late.Digest, harness.Params{"title": "ask late " + c.action}).Want(http.StatusOK)

		review.Form("batch").Set("comment", "As agreed").Submit().Want(http.StatusConflict).WantText("2 done, 1 not done")

		sys.Helper.Await(one.OperationID, c.state)
		sys.Helper.Await(two.OperationID, c.state)
		wantPending(sys, early, late, unticked)
		wantComment(sys, "As agreed", 1, one, two)
		wantComment(sys, "As agreed", 0, early, late, unticked)
	}
	approver.Get("/").Form("review").Set("action", "approve").Submit().Want(http.StatusUnprocessableEntity).WantText("No row was ticked")
	sys.Target.Expect(2, 2)
}

func wantPending(s *budget.System, operations ...harness.Operation) {
	s.T.Helper()
	for _, op := range operations {
		op = s.Helper.Get(op.OperationID)
		if op.State != "pending" || op.Approvals.Have > 0 {
			s.T.Errorf("want it undecided, got %+v", op)
		}
	}
}

func TestBatchReconcilesAndSettlesTickedRowsOnly(t *testing.T) {
	t.Parallel()
	sys := budget.Setup{Target: "quiet: 1h", Budget: "attempts: 3, backoff: 20m", Tool: budget.IdempotencyKey}.Start(t)
	sys.Target.HonourKeys()
	operator := sys.SignIn(harness.Operator)
	lose := func(id string) harness.Operation {
		sys.Target.OnWrite(harness.StoreThenDrop)
		return sys.Helper.Await(sys.Open(id).OperationID, "unknown")
	}
	one, two, three, unticked := lose("one"), lose("two"), lose("three"), lose("unticked")
	settling := reviewBatch(operator.Get("/"), "settle", two, three)

	reviewBatch(operator.Get("/"), "reconcile", one, two).Form("batch").Set("comment", "It is back").Submit().
		Want(http.StatusSeeOther).Follow().WantText("2 operations")
	sys.WantEnd("one", "succeeded", "", 2)
	sys.WantEnd("two", "succeeded", "", 2)
	wantComment(sys, "It is back", 1, one, two)

	settle := func(outcome, evidence string) *harness.Page {
		return settling.Form("batch").Set("outcome", outcome).Set("evidence", evidence).Submit()
	}
	settle("applied", "").Want(http.StatusUnprocessableEntity).WantText("Say where you looked")
	settle("not_applied", "Too early").Want(http.StatusConflict).WantText("0 done, 2 not done", "could still land")
	settle("applied", "In the queue").Want(http.StatusConflict).WantText("1 done, 1 not done")

	sys.WantEnd("three", "succeeded", "", 1)
	wantComment(sys, "In the queue", 1, three)
	wantComment(sys, "In the queue", 0, two, unticked)
	wantRows(t, []harness.Operation{unticked}, operator.Get("/"))
	sys.Target.Expect(6, 4)
}

func TestOperatorClears300UnknownOutcomesInOneBatch(t *testing.T) {
	t.Parallel()
	const n = 300
	sys := budget.Setup{Target: budget.LongTimeout}.Start(t)
	sys.Target.Always(harness.IsWrite, harness.StoreThenDrop)
	for i := range n {
		sys.Open(fmt.Sprint("lost-", i))
	}
	harness.Eventually(t, "every outcome to need an operator", func() bool {
		return sys.Count(`SELECT count(*) FROM operations WHERE needs_operator`) == n
	})
	operator := sys.SignIn(harness.Operator)

	ticked := operator.Get(operator.Get("/").WantText("Outcome unknown 300").Find("a[data-tick-all]").AttrOr("href", ""))
	review := reviewBatch(ticked, "settle").WantText("Settle the ticked operations")
	review.Form("batch").Set("outcome", "applied").Set("evidence", "All are in the queue.").Submit().
		Want(http.StatusSeeOther).Follow().WantText("300 operations", "No outcome is in doubt")

	settled := map[string]bool{}
	for _, event := range sys.AuditLog() {
		if event.Kind == "settled" && event.State == "succeeded" {
			settled[event.Chain] = true
		}
	}
	if len(settled) != n {
		t.Errorf("%d operations were settled", len(settled))
	}
	sys.Target.Expect(n, n)
	sys.Command("audit", "verify").Succeeds()
}
