package console

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/ui"
)

// redirect confirms an action on the page that it leads to. details may name an operation (id). For a batch, they
// count its items (count), those that need more approvals (pending), and those that a cancel came too late for (sent).
// The cookie holds no words, so it cannot put any on a page.
func (v *visit) redirect(to, done string, details url.Values) error {
	v.setCookie(v.Context, "flash", "done="+done+"&"+details.Encode(), time.Minute)
	return v.goTo(v.Context, http.StatusSeeOther, to)
}

func (v *visit) takeFlash() ui.Flash {
	values, l := v.takeCookie(v.Context, "flash"), i18n.From(v.ctx())
	done := confirmation(l, values.Get("done"))
	if done == "" {
		return ui.Flash{}
	}
	if count, err := strconv.Atoi(values.Get("count")); err == nil {
		text := l.T("%s: %s.", done, l.N("%d operation", "%d operations", count))
		if pending, _ := strconv.Atoi(values.Get("pending")); pending > 0 {
			text = l.Sentences(text, l.N("%d of them still needs someone else’s approval.",
				"%d of them still need someone else’s approval.", pending))
		}
		if sent, _ := strconv.Atoi(values.Get("sent")); sent > 0 {
			text = l.Sentences(text, l.N("%d of them may have been sent already, and cannot be recalled.",
				"%d of them may have been sent already, and cannot be recalled.", sent))
		}
		return ui.Flash{Message: text}
	}
	var about *lifecycle.Brief
	if id, err := uuid.Parse(values.Get("id")); err == nil {
		if o, err := v.history.Get(v.viewer, id); err == nil { // The action is done, whether or not this can be added.
			about = &o.Brief
		}
	}
	flash := ui.Flash{About: about}
	switch {
	case about == nil:
		flash.Message = l.T("%s.", done)
	case values.Get("done") != "approve" || about.State != lifecycle.Pending:
		flash.Message = l.T("%s:", done)
	case slices.ContainsFunc(about.Ballot.Given, v.gave):
		missing := about.Ballot.Need - len(about.Ballot.Given)
		flash.Message = l.T("Your approval is recorded. It is not sent until it has %d more:", missing)
	default:
		flash.Message = l.T("It has changed since you approved it, and waits for approval again:")
	}
	return flash
}

func (v *visit) gave(a approvals.Approval) bool { return a.By.Key() == v.viewer.Key() }

// confirmation says that an action was done. It is empty for anything else.
func confirmation(l *i18n.Locale, action string) string {
	return map[string]string{
		"approve":        l.T("Approved"),
		"reject":         l.T("Rejected"),
		"edit":           l.T("Saved as a new revision"),
		"cancel":         l.T("Cancel recorded"),
		"reconcile":      l.T("Reconciling"),
		"settle":         l.T("Settled"),
		"undo":           l.T("The undo has been asked for"),
		"pause":          l.T("Paused"),
		"resume":         l.T("Resumed"),
		"cover":          l.T("Your cover is saved"),
		"confirm_cover":  l.T("The cover is confirmed"),
		"connect":        l.T("Connected"),
		"disconnect":     l.T("Disconnected"),
		"revoke":         l.T("Revoked"),
		"grant":          l.T("Approved, with a grant for later ones"),
		"allow_host":     l.T("Approved, and its host is allowed for an hour"),
		"close_incident": l.T("The incident is closed"),
		"lift":           l.T("The hold is lifted"),
	}[action]
}
