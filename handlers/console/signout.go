package console

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/message"
)

const (
	logoutPath = "/auth/logout"
	// mustAskCookie is set from a sign-out to the next sign-in, which the provider must not then make silently.
	mustAskCookie = "must_ask"
	// endSessionCookie carries the ID token to the page that ends the session at the provider.
	endSessionCookie = "end_session"
)

// logout also serves a sign-in that has ended already, since the provider's session may have outlived it.
func (co *Console) logout(c echo.Context) error {
	err := co.visiting(c, func(v *visit) error {
		idToken, err := co.SignIns.End(v.ctx(), v.signIn)
		if err != nil {
			return err
		}
		return co.leave(c, idToken)
	})
	if errors.Is(err, auth.ErrSignedOut) && co.origins.Check(c.Request()) == nil {
		return co.leave(c, "")
	}
	return err
}

// isOlderTabsSignOut reports whether this is the sign-out form of a page from an earlier sign-in. Refusing it would
// leave someone signed in who walks away. The browser must have said where it came from, and the caller checks that.
func (v *visit) isOlderTabsSignOut() bool {
	header := v.Request().Header
	namesOrigin := header.Get("Sec-Fetch-Site") != "" || header.Get("Origin") != ""
	return v.Path() == logoutPath && v.form.Get("csrf") != "" && namesOrigin
}

func (co *Console) leave(c echo.Context, idToken string) error {
	co.setCookie(c, "sign_in", "", -time.Second)
	co.setCookie(c, mustAskCookie, "1", longestCookieLife)
	co.setCookie(c, endSessionCookie, url.Values{"hint": {idToken}}.Encode(), time.Minute)
	return co.goTo(c, http.StatusSeeOther, auth.SignedOutPath)
}

// signedOut goes on to the provider, once. The POST cannot, since our content policy keeps forms on our own site.
func (co *Console) signedOut(c echo.Context) error {
	v := &visit{Context: c, Console: co}
	if err := co.identify(v); err == nil {
		return v.showSignedIn(http.StatusOK, "") // Back has led here, after a new sign-in.
	} else if !errors.Is(err, auth.ErrSignedOut) {
		return err
	}
	l, kept := i18n.From(c.Request().Context()), co.takeCookie(c, endSessionCookie)
	page := message.Page{
		Title: l.T("You are signed out"), Text: l.T("You may still be signed in at your sign-in provider."),
		LinkText: l.T("Sign in again"), Link: "/auth/login",
		ProviderSignOut: co.Provider.EndSessionURL(kept.Get("hint")),
	}
	if co.Ops.Catalog.OIDC == nil {
		page.Text, page.Link = l.Message(msg.SignInByLink), ""
	}
	if page.ProviderSignOut != "" && kept.Has("hint") {
		c.Response().Header().Set("Refresh", "0; url="+page.ProviderSignOut)
	}
	return render(c, http.StatusOK, message.View(page))
}

// showSignedIn replaces a page that would say that nobody is signed in. refusal may say why another sign-in failed.
func (v *visit) showSignedIn(status int, refusal string) error {
	frame, err := v.frame(nil)
	if err != nil {
		return err
	}
	l := i18n.From(v.ctx())
	return render(v.Context, status, message.View(message.Page{
		Frame: &frame, Title: l.T("You are signed in"), LinkText: l.T("Go to the inbox"), Link: "/",
		Text: l.Sentences(refusal, l.T("You are signed in as %s.", v.viewer.Label())),
	}))
}
