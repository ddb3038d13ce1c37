package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/ui"
)

// moveTickToCookie is middleware for a list. It takes a browser's ?tick off the address,
// where Back or a reload would tick again what the person has unticked.
func (co *Console) moveTickToCookie(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		address := *c.Request().URL
		query := address.Query()
		if !query.Has("tick") || !isNavigation(c.Request()) {
			return next(c)
		}
		co.setCookie(c, "tick", url.Values{"tick": query["tick"][:1]}.Encode(), time.Minute)
		query.Del("tick")
		address.RawQuery = query.Encode()
		return co.goTo(c, http.StatusFound, address.RequestURI())
	}
}

// tickAll names the rows of a list that start ticked, if any do.
func (v *visit) tickAll() string {
	return cmp.Or(v.takeCookie(v.Context, "tick").Get("tick"), v.QueryParam("tick"))
}

// items reads a field that names rows of a batch.
func (v *visit) items(field string) ([]lifecycle.Seen, error) {
	var items []lifecycle.Seen
	for _, value := range v.form[field] {
		seen, ok := ui.ParseItem(value)
		if !ok {
			return nil, fault.New(fault.InvalidRequest, msg.BatchItemUnknown)
		}
		if !slices.Contains(items, seen) {
			items = append(items, seen)
		}
		if len(items) > history.InboxSize {
			return nil, fault.New(fault.InvalidArguments, msg.BatchTooLarge(history.InboxSize))
		}
	}
	return items, nil
}

// flipTick applies a press on a row's tick, from a review page that runs no script.
func (v *visit) flipTick() {
	pressed := v.form.Get("flip")
	if pressed == "" {
		return
	}
	if slices.Contains(v.form["item"], pressed) {
		v.form["item"] = slices.DeleteFunc(v.form["item"], func(value string) bool { return value == pressed })
	} else {
		v.form.Add("item", pressed)
	}
	// A browser may keep the page as it was, for Back. It drops that copy when a cookie changes.
	v.setCookie(v.Context, "flipped", rand.Text(), time.Minute)
}

// choice returns the rows of a review page, each as the person last saw it, and those of them that are ticked.
// A list sends only ticked rows. A review page also sends the others, which stay on it.
func (v *visit) choice() (rows, ticked []lifecycle.Seen, err error) {
	if !v.form.Has("listed") {
		_, ticked, err = v.ticked()
		return ticked, ticked, err
	}
	_, actionErr := v.batchAction()
	ticked, tickedErr := v.items("item")
	rows, rowsErr := v.items("listed")
	if err := cmp.Or(actionErr, tickedErr, rowsErr); err != nil {
		return nil, nil, err
	}
	for i, row := range rows {
		at := slices.IndexFunc(ticked, func(seen lifecycle.Seen) bool { return seen.ID == row.ID })
		if at >= 0 {
			rows[i] = ticked[at]
		}
	}
	return rows, ticked, nil
}
