package fidelity_test

import (
	"net/http"
	"path"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// rejectionComment must reach the model.
const rejectionComment = "Not this one, please."

// approver is the person. They find writes in the console's inbox, and decide them with its forms.
type approver struct {
	t       *testing.T
	visitor *harness.Visitor
	// approvals counts writes, and not forms. secondSends counts those whose button read "Send a second time".
	approvals, secondSends int
}

// waiting returns the IDs of the writes in the inbox.
func (a *approver) waiting() (writes []string) {
	for _, link := range a.visitor.Get("/").Want(http.StatusOK).Find("a.row-link").EachIter() {
		writes = append(writes, path.Base(link.AttrOr("href", "")))
	}
	return writes
}

// decide decides writes on their own pages, or as a batch.
func (a *approver) decide(writes []string, how decision) {
	if how == approvesTogether {
		a.approveTogether(writes)
		return
	}
	for _, write := range writes {
		page := a.visitor.Open(harness.Operation{ID: write})
		switch {
		case !page.Offers("approve"):
			// The inbox also has what needs no decision.
		case how == rejects:
			page.Form("reject").Set("comment", rejectionComment).Submit().Want(http.StatusSeeOther)
		default:
			a.approve(page)
		}
	}
}

// approve also allows the call's host, if the page offers that.
func (a *approver) approve(page *harness.Page) {
	form := page.Form("approve")
	if host, isOffered := page.Find("[name=allow_host]").Attr("value"); isOffered {
		form.Set("allow_host", host)
	}
	form.Submit().Want(http.StatusSeeOther)
	a.approvals++
	if slices.Contains(page.Texts("button"), "Send a second time") {
		a.secondSends++
	}
}

func (a *approver) approveTogether(writes []string) {
	inbox := a.visitor.Get("/")
	ticked := inbox.FormAt(`button[name="action"][value="approve"]`)
	for _, write := range writes {
		ticked.Fields.Add("item", inbox.Find(`input[name="item"][value^="`+write+`"]`).AttrOr("value", ""))
	}
	review := ticked.Submit().Want(http.StatusOK)
	review.Form("batch").Submit().Want(http.StatusSeeOther)
	a.approvals += len(writes)
}
