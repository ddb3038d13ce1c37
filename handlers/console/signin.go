package console

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
)

// loginLife is how long a person has at the provider.
const loginLife = 10 * time.Minute

// identify fills in who is visiting, or returns auth.ErrSignedOut.
func (co *Console) identify(v *visit) error {
	token := co.cookie(v.Context, "sign_in")
	if token == "" {
		return auth.ErrSignedOut
	}
	signIn, err := co.SignIns.Find(token)
	if err != nil {
		return err
	}
	v.viewer, err = co.history.SignedIn(signIn.Person, signIn.AuthenticatedAt, signIn.MayCover)
	if err == nil {
		ctx := v.ctx()
		v.signIn = signIn
		v.counts = sync.OnceValues(func() (history.Counts, error) { return co.history.Counts(ctx, v.viewer) })
	}
	return err
}

func (co *Console) askToSignIn(c echo.Context) error {
	switch {
	case c.Path() == livePath:
		return auth.ErrSignedOut
	case c.Request().Method == http.MethodGet:
		return co.goTo(c, http.StatusFound, loginPath(returnPath(c)))
	}
	refusal := fault.New(fault.Unauthenticated, msg.FormSignedOut)
	return co.Ops.NoteRefusal(c.Request().Context(), audit.Anonymous, msg.ToAcceptForm, refusal)
}

func loginPath(returnTo string) string { return "/auth/login?return_to=" + url.QueryEscape(returnTo) }

// loginCookie is named for its state, so that sign-ins in several tabs do not undo each other.
func loginCookie(state string) string { return "login_" + url.QueryEscape(state[:min(len(state), 8)]) }

func (co *Console) login(c echo.Context) error {
	cat := co.Ops.Catalog
	// People type localhost for 127.0.0.1, and its cookie would not come back to the callback.
	port, isLocalhost := strings.CutPrefix(c.Request().Host, "localhost:")
	if isLocalhost && cat.BaseURL == "http://127.0.0.1:"+port+cat.BasePath {
		return c.Redirect(http.StatusFound, cat.BaseURL+c.Request().URL.RequestURI())
	}
	if cat.OIDC == nil && len(cat.Directory) > 0 {
		if to := onOurSite(c.QueryParam("return_to")); to != "/" {
			co.setCookie(c, wantedCookie, url.Values{"to": {to}}.Encode(), wantedFor)
		}
		return fault.New(fault.Unauthenticated, msg.SignInByLink)
	}
	// This is only a wish. What counts is the time that the provider signs.
	maxAge, _ := strconv.ParseInt(c.QueryParam("max_age"), 10, 32)
	login, providerURL, err := co.Provider.BeginLogin(auth.Demands{
		MustAsk: co.cookie(c, mustAskCookie) != "", MaxAge: time.Duration(maxAge) * time.Second,
		Lasting: c.QueryParam("lasting") != "",
	})
	if err != nil {
		return err
	}
	kept := url.Values{"state": {login.State}, "nonce": {login.Nonce}, "verifier": {login.Verifier}}
	kept.Set("to", onOurSite(c.QueryParam("return_to")))
	if login.IsForFreshness {
		kept.Set("fresh", strconv.FormatInt(maxAge, 10))
	}
	if login.IsLasting {
		kept.Set("lasting", "1")
	}
	co.setCookie(c, loginCookie(login.State), kept.Encode(), loginLife)
	return c.Redirect(http.StatusFound, providerURL)
}

func (co *Console) callback(c echo.Context) error {
	ctx := c.Request().Context()
	kept := co.takeCookie(c, loginCookie(c.QueryParam("state")))
	c.Set(returnKey, kept.Get("to"))
	proof, err := co.finishLogin(c, auth.Login{
		State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier"),
		IsForFreshness: kept.Has("fresh"), IsLasting: kept.Has("lasting"),
	})
	if err != nil {
		return co.Ops.NoteRefusal(ctx, audit.Anonymous, msg.ToSignIn, err)
	}
	token, err := co.SignIns.Start(ctx, proof)
	if err != nil {
		return err
	}
	co.Givers.KeepToken(ctx, token, proof.Person, kept.Has("lasting"))
	co.setCookie(c, "sign_in", token, co.SignIns.MaxAge())
	co.noteShortfall(c, proof, kept)
	if co.cookie(c, mustAskCookie) != "" {
		co.setCookie(c, mustAskCookie, "", -time.Second)
	}
	return co.goTo(c, http.StatusSeeOther, returnPath(c))
}

// keepProviderToken follows the giving of a grant or a cover.
func (v *visit) keepProviderToken() {
	v.Givers.KeepToken(v.ctx(), v.cookie(v.Context, "sign_in"), v.signIn.Person, false)
}

func (co *Console) finishLogin(c echo.Context, login auth.Login) (auth.Proof, error) {
	switch {
	case login.State == "" || login.State != c.QueryParam("state"):
		return auth.Proof{}, fault.New(fault.Unauthenticated, msg.SignInNotBegun(co.Ops.Catalog.BaseURL))
	case c.QueryParam("error") != "":
		why := msg.ProviderDeclined(c.QueryParam("error"), c.QueryParam("error_description"))
		return auth.Proof{}, fault.New(fault.Unauthenticated, why)
	}
	proof, err := co.Provider.FinishLogin(c.Request().Context(), login, c.QueryParam("code"))
	if err == nil && auth.AgentWithSubject(co.Ops.Catalog.Agents, proof.Subject) != "" {
		return auth.Proof{}, fault.New(fault.Unauthenticated, msg.AccountIsAgents)
	}
	return proof, err
}

// shortfallCookie tells the page after a sign-in what the provider was asked for and did not do.
const shortfallCookie = "shortfall"

// noteShortfall compares a sign-in with what its login cookie says was asked.
func (co *Console) noteShortfall(c echo.Context, proof auth.Proof, asked url.Values) {
	maxAge, _ := strconv.Atoi(asked.Get("fresh"))
	switch {
	case maxAge > 0 && time.Since(proof.At) > time.Duration(maxAge)*time.Second:
		co.setCookie(c, shortfallCookie, "of=fresh", time.Minute)
	case asked.Has("lasting") && proof.RefreshToken == "":
		co.setCookie(c, shortfallCookie, "of=lasting", time.Minute)
	}
}

// takeShortfall returns what noteShortfall noted, once, or nil.
func (v *visit) takeShortfall() error {
	switch v.takeCookie(v.Context, shortfallCookie).Get("of") {
	case "fresh":
		return fault.New(fault.Forbidden, msg.SignInWasNotFresh)
	case "lasting":
		return fault.New(fault.Forbidden, msg.NoRefreshToken)
	default:
		return nil
	}
}
