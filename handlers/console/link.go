package console

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/message"
)

// wantedCookie keeps the page that someone asked for, while they fetch a sign-in link.
const wantedCookie, wantedFor = "wanted", time.Hour

func (co *Console) showLink(c echo.Context) error {
	person, err := co.SignIns.PeekLink(c.Request().Context(), c.Param("token"))
	if err != nil {
		return co.unlessSignedIn(c, err)
	}
	return render(c, http.StatusOK, message.SignInLink(person.Label(), auth.LinkPath+c.Param("token")))
}

// useLink has no sign-in yet, and so no CSRF token. Checking the origin keeps another site from posting a link.
func (co *Console) useLink(c echo.Context) error {
	ctx := c.Request().Context()
	if co.origins.Check(c.Request()) != nil {
		return co.Ops.NoteRefusal(ctx, audit.Anonymous, msg.ToSignIn, fault.New(fault.Forbidden, msg.FormForeign))
	}
	token, err := co.SignIns.StartByLink(ctx, c.Param("token"))
	if err != nil {
		return co.unlessSignedIn(c, co.Ops.NoteRefusal(ctx, audit.Anonymous, msg.ToSignIn, err))
	}
	co.setCookie(c, "sign_in", token, co.SignIns.MaxAge())
	return co.goTo(c, http.StatusSeeOther, onOurSite(co.takeCookie(c, wantedCookie).Get("to")))
}

// unlessSignedIn rewords a link's refusal for someone who is signed in already, as after Back or a double click.
func (co *Console) unlessSignedIn(c echo.Context, refusal error) error {
	if fault.Is(refusal, fault.Unauthenticated) && co.identify(&visit{Context: c, Console: co}) == nil {
		return fault.New(fault.WrongState, fault.From(refusal).Message.Then(msg.StillSignedIn))
	}
	return refusal
}
