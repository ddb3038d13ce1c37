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
	"github.com/countersign/countersign/web"
)

// redirect confirms an action on the page that it leads to. details may name an operation (id), or count those
// of a batch (count), those of them that need more approvals (pending) and those that a cancel came too late for (sent).
// The cookie holds no words, so it cannot put any on a page.
func (v *visit) redirect(to, done string, details url.Values) error {
	v.setCookie(v.Context, "flash", "done="+done+"&"+details.Encode(), time.Minute)
	return v.goTo(v.Context, http.StatusSeeOther, to)
}

func (v *visit) takeFlash() web.Flash {
	values, l := v.takeCookie(v.Context, "flash"), i18n.From(v.ctx())
	done := confirmation(l, values.Get("done"))
	if done == "" {
		return web.Flash{}
	}
	if count, err := strconv.Atoi(values.Get("count")); err == nil {
		message := l.T("%s: %s.", done, l.N("%d operation", "%d operations", count))
		if pending, _ := strconv.Atoi(values.Get("pending")); pending > 0 {
			message = l.Sentences(message, l.N("%d of them still needs someone else’s approval.", "%d of them still need someone else’s approval.", pending))
		}
		if sent, _ := strconv.Atoi(values.Get("sent")); sent > 0 {
			message = l.Sentences(message, l.N("%d of them may have been sent already, and cannot be recalled.", "%d of them may have been sent already, and cannot be recalled.", sent))
		}
		return web.Flash{Message: message}
	}
	id, _ := uuid.Parse(values.Get("id")) // The zero ID names none.
	if id == uuid.Nil {
		return web.Flash{Message: l.T("%s.", done)}
	}
	about, err := v.Ops.Get(v.viewer, id)
	switch {
	case err != nil:
		return web.Flash{Message: l.T("%s.", done)}
	case values.Get("done") == "approve" && about.State == lifecycle.Pending && !slices.ContainsFunc(about.Ballot.Given, v.gave):
		return web.Flash{Message: l.T("It has changed since you approved it, and waits for approval again:"), About: about}
	case values.Get("done") == "approve" && about.State == lifecycle.Pending:
		missing := about.Ballot.Need - len(about.Ballot.Given)
		return web.Flash{Message: l.T("Your approval is recorded. It is not sent until it has %d more:", missing), About: about}
	default:
		return web.Flash{Message: l.T("%s:", done), About: about}
	}
}

func (v *visit) gave(a approvals.Approval) bool { return a.By.Key() == v.viewer.Key() }

// confirmation says that an action was done. It is empty for anything else.
func confirmation(l *i18n.Locale, action string) string {
	switch action {
	case "approve":
		return l.T("Approved")
	case "reject":
		return l.T("Rejected")
	case "edit":
		return l.T("Saved as a new revision")
	case "cancel":
		return l.T("Cancel recorded")
	case "reconcile":
		return l.T("Reconciling")
	case "settle":
		return l.T("Settled")
	case "undo":
		return l.T("The undo has been asked for")
	case "pause":
		return l.T("Paused")
	case "resume":
		return l.T("Resumed")
	case "cover":
		return l.T("Your cover is saved")
	case "confirm_cover":
		return l.T("The cover is confirmed")
	case "revoke":
		return l.T("Revoked")
	case "grant":
		return l.T("Approved, with a grant for later ones")
	case "close_incident":
		return l.T("The incident is closed")
	case "lift":
		return l.T("The hold is lifted")
	default:
		return ""
	}
}
