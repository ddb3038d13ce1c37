package console

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/web/ui"
)

// Paths in this package start at the console's root, below the path of base_url.

func (co *Console) goTo(c echo.Context, status int, path string) error {
	return c.Redirect(status, co.Ops.Catalog.BasePath+path)
}

// setLocation notes how the reader reads words, numbers and times, and the path that shows the same page again.
func (co *Console) setLocation(c echo.Context, path string) {
	accepted, zoneName := c.Request().Header.Get("Accept-Language"), cmp.Or(co.cookie(c, "zone"), "UTC")
	locale, _ := i18n.Match(cmp.Or(co.cookie(c, "language"), accepted))
	zone, _ := i18n.FindZone(zoneName)
	ctx := i18n.With(c.Request().Context(), locale.WithNumbersOf(accepted).In(zone))
	ctx = ui.WithLocation(ctx, ui.PageLocation{Base: co.Ops.Catalog.BasePath, Page: path, Zone: zoneName})
	c.SetRequest(c.Request().WithContext(ctx))
}

// asPage is middleware for every page. It moves a ?lang or a ?zone from the address to a cookie,
// or Back would apply it again.
func (co *Console) asPage(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		address := *c.Request().URL
		query := address.Query()
		if !query.Has("lang") && !query.Has("zone") || c.Request().Method != http.MethodGet {
			co.setLocation(c, address.RequestURI())
			return next(c)
		}
		if locale, ok := i18n.Match(query.Get("lang")); ok {
			co.setCookie(c, "language", locale.Tag.String(), longestCookieLife)
		}
		if zone := strings.TrimSpace(query.Get("zone")); query.Has("zone") {
			if _, isKnown := i18n.FindZone(zone); !isKnown && !query.Has("detected") {
				return fault.New(fault.InvalidRequest, msg.NoSuchZone(zone))
			}
			co.setCookie(c, "zone", zoneInCookie.FindString(zone), longestCookieLife)
		}
		for _, name := range []string{"lang", "zone", "detected"} {
			query.Del(name)
		}
		address.RawQuery = query.Encode()
		return co.goTo(c, http.StatusFound, address.RequestURI())
	}
}

// zoneInCookie also keeps a zone that the script has detected and we do not know, so that it does not ask again.
var zoneInCookie = regexp.MustCompile(`^[\w/:+-]{1,100}`)

// formPage finds the page that a form is on, in the path that it posts to.
var formPage = regexp.MustCompile(`^(/operations/[0-9a-f-]{36}|/runs/[^/]+/[^/]+|/targets|/grants|/incident)/`)

// returnKey holds, in a request's context, where a sign-in that failed was going.
const returnKey = "return_to"

// returnPath is the page that a request was for, or was sent from.
func returnPath(c echo.Context) string {
	r := c.Request()
	if kept, ok := c.Get(returnKey).(string); ok {
		return onOurSite(kept)
	}
	match := formPage.FindStringSubmatch(r.URL.EscapedPath())
	switch {
	case match != nil && (r.Method != http.MethodGet || c.Path() != comparePath):
		return onOurSite(match[1])
	case r.Method == http.MethodGet:
		return onOurSite(cmp.Or(c.QueryParam("return_to"), r.URL.RequestURI()))
	case c.Path() == awayPath || strings.HasPrefix(c.Path(), "/covers/"):
		return awayPath
	case strings.HasPrefix(c.Path(), "/agents/"):
		return targetsPath
	default:
		return "/"
	}
}

// localPath refuses "//host" and "/\host", and the white space that browsers drop to make those.
var localPath = regexp.MustCompile(`^/([^/\\\x00-\x20\x7f][^\\\x00-\x20\x7f]*)?$`)

// maxReturnAddress, once escaped, keeps the login cookie under the 4096 bytes that browsers store.
const maxReturnAddress = 3500

func onOurSite(path string) string {
	isTooLong := len(url.QueryEscape(path)) > maxReturnAddress
	if isTooLong || !localPath.MatchString(path) || strings.HasPrefix(path, "/auth/") {
		return "/"
	}
	return path
}
