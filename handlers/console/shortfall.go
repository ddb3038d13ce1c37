package console

import (
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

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
