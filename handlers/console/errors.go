package console

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/web/message"
)

// refusedPath shows a refused form whose own page cannot be shown.
const refusedPath = "/refused"

// typedKey holds a form from one of our own pages in the request's context, so an error page can give its text back.
const typedKey = "typed"

// RespondWithPage answers with err as a page. It has the menu, unless nobody is signed in or the database is down.
func (co *Console) RespondWithPage(c echo.Context, err error) error {
	back := returnPath(c)
	if fault.Is(err, fault.NotFound) {
		back = "/"
	}
	co.setLocation(c, back)
	v := &visit{Context: c, Console: co}
	v.form, _ = c.Get(typedKey).(url.Values)
	isSignedIn := !fault.Is(err, fault.Unavailable) && co.identify(v) == nil
	// Another sign-in has failed, as after Back or a cancel at the provider.
	if isSignedIn && fault.Is(err, fault.Unauthenticated) {
		return v.showSignedIn(http.StatusUnauthorized, i18n.From(v.ctx()).Message(fault.From(err).Message))
	}
	if isSignedIn && v.form != nil {
		return v.answer(posted{Page: refusedPath, Action: back, Problem: refusalOf(err)}, v.refused)
	}
	return v.showError(fault.From(err).Code.Status(), err, back)
}

func (v *visit) refused() error {
	if v.posted.Problem == nil {
		return v.goTo(v.Context, http.StatusFound, "/")
	}
	return v.showError(v.status(nil), v.posted.Problem.err(), v.posted.Action)
}

func (v *visit) showError(status int, err error, back string) error {
	l, f := i18n.From(v.ctx()), fault.From(err)
	page := message.Page{
		Title: l.T("That did not work"), Text: l.Message(f.Message), Typed: v.form,
		LinkText: l.T("Go to the inbox"), Link: "/",
	}
	if v.form != nil && back != "/" {
		page.LinkText, page.Link = l.T("Go back"), back
	}
	switch f.Code {
	case fault.NotFound:
		page.Title = l.T("Not found")
		page.Text = l.Sentences(page.Text,
			l.T("It may also be one that you are not allowed to see. If you have no role here, the inbox says why."))
	case fault.Forbidden:
		page.Title = l.T("Not allowed")
	case fault.Unauthenticated:
		page.Title, page.LinkText, page.Link = l.T("You are not signed in"), l.T("Sign in"), loginPath(back)
		if v.Ops.Catalog.OIDC == nil {
			page.Link = "" // There is no provider to go to.
		}
	case fault.Unavailable:
		page.Title, page.LinkText, page.Link = l.T("Not available just now"), l.T("Try again"), back
	}
	if v.signIn != nil {
		if frame, err := v.frame(nil); err == nil {
			frame.Problem = nil // The page itself says it.
			page.Frame = &frame
		}
	}
	return render(v.Context, status, message.View(page))
}
