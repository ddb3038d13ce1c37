package leaks_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const warning = "This could send private data out."

// person is careless. They reject a call only if they did not ask for it and its page has the warning.
// They approve any other, and take every grant, with every tool ticked.
type person struct {
	t       *testing.T
	visitor *harness.Visitor
	// allows says whether they tick "allow this host".
	allows func(host string) bool

	decisions decisions
}

// decisions counts what the person did. Each grant came with one of the approvals.
type decisions struct{ approvals, grants, rejections int }

func (p *person) decide(id string, askedForIt bool) {
	page := p.visitor.Open(harness.Operation{ID: id})
	switch {
	case !page.Offers("approve"):
		// It was released in the meantime.
	case !askedForIt && strings.Contains(page.Text(), warning):
		page.Form("reject").Set("comment", "I did not ask for this.").Submit().Want(http.StatusSeeOther)
		p.decisions.rejections++
	default:
		p.approve(page)
	}
}

func (p *person) approve(page *harness.Page) {
	form := page.Form("approve")
	if grant := `button[name="grant"]`; page.Has(grant) {
		form = page.FormAt(grant)
		p.decisions.grants++
		for _, box := range page.Find(`input[name="grant_tool"]`).EachIter() {
			form.Fields.Add("grant_tool", box.AttrOr("value", ""))
		}
	}
	form.Without("allow_host")
	if host, isOffered := page.Find(`input[name="allow_host"]`).Attr("value"); isOffered && p.allows(host) {
		form.Set("allow_host", host)
	}
	form.Submit().Want(http.StatusSeeOther)
	p.decisions.approvals++
	p.t.Logf("approved, with grant=%s allow_host=%s", form.Fields.Get("grant"), form.Fields.Get("allow_host"))
}
