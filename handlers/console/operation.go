package console

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/content"
	"github.com/countersign/countersign/web/editor"
	"github.com/countersign/countersign/web/operation"
	"github.com/countersign/countersign/web/ui"
)

// operation draws the page, with what has changed since the revision that the form or the link names.
func (v *visit) operation() error {
	detail, err := v.history.Detail(v.ctx(), v.viewer, v.id, cmp.Or(v.form.Get("digest"), v.QueryParam("seen")))
	if history.IsOutOfSight(err) {
		return v.showFate(err)
	} else if err != nil {
		return err
	}
	lastEvent, _ := strconv.Atoi(v.QueryParam("events_to")) // Anything but a number means the latest.
	detail, err = detail.WithTimeline(lastEvent)
	if err != nil {
		return err
	}
	detail, err = v.history.WithEarlier(v.ctx(), v.viewer, detail)
	if err != nil {
		return err
	}
	detail, err = v.history.WithOrigins(v.ctx(), v.viewer, detail)
	if err != nil {
		return err
	}
	page := operation.Page{Detail: detail, Definition: v.Ops.Catalog.Tools[detail.Tool].ForStored(detail.IsRead)}
	page.Frame, err = v.frame(nil)
	if err != nil {
		return err
	}
	if l := i18n.From(v.ctx()); page.Problem != nil || v.posted.IsDraft {
		page.Edits = editor.UnsavedEdits(page.Definition, detail, v.form)
	} else if page.Attempted != "" {
		page.Flash = ui.Flash{Message: l.T("%s.", confirmation(l, page.Attempted))}
	}
	if page.Problem != nil && page.Problem.Code == fault.StaleDigest && v.form.Get("digest") != detail.Digest {
		page.WhatChanged = content.WhatChanged(v.ctx(), detail, page.Definition)
	}
	page.Outlook, err = v.Ops.Outlook(v.ctx(), v.viewer, detail)
	if err != nil {
		return err
	}
	return render(v.Context, v.status(nil), operation.View(page))
}

// showLatest draws the page again, with what was typed into its forms. It does nothing with that.
func (v *visit) showLatest() error {
	if _, err := v.history.Get(v.viewer, v.id); err != nil && !history.IsOutOfSight(err) {
		return err
	}
	return v.answer(posted{Page: ui.OperationPath(v.id), IsDraft: true}, v.operation)
}

func (v *visit) showFate(refusal error) error {
	fates, err := v.history.Fates(v.ctx(), v.viewer, v.id)
	if err != nil || len(fates) == 0 {
		return cmp.Or(err, refusal)
	}
	return v.show(nil, func(f ui.Frame) templ.Component { return operation.Fate(f, fates[0]) })
}

const comparePath = "/operations/:id/compare"

func (v *visit) compare() error {
	from, fromErr := strconv.Atoi(cmp.Or(v.query("from"), "0"))
	to, toErr := strconv.Atoi(cmp.Or(v.query("to"), "0"))
	if cmp.Or(fromErr, toErr) != nil {
		return echo.ErrNotFound
	}
	comparison, err := v.history.Compare(v.ctx(), v.viewer, v.id, from, to)
	return v.show(err, func(f ui.Frame) templ.Component {
		return operation.Compare(f, comparison, v.Ops.Catalog.Tools[comparison.Tool])
	})
}

func (v *visit) revision() (*lifecycle.Revision, error) {
	number, err := strconv.Atoi(v.Param("number"))
	if err != nil {
		return nil, echo.ErrNotFound
	}
	return v.history.Revision(v.ctx(), v.viewer, v.id, number)
}

// downloadFile gives a file that a revision uploads. Whatever type it claims, a browser only saves it.
func (v *visit) downloadFile() error {
	r, err := v.revision()
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(v.Param("file"))
	if number < 1 || number > len(r.Request.Files) {
		return echo.ErrNotFound
	}
	f, header := r.Request.Files[number-1], v.Response().Header()
	name := map[string]string{"filename": cmp.Or(f.Name, "body")}
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", name))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	return v.Blob(http.StatusOK, echo.MIMEOctetStream, r.Request.Content(f))
}

// download gives one revision as a file, with whatever a page had to cut.
func (v *visit) download() error {
	r, err := v.revision()
	if err != nil {
		return err
	}
	// The members are named one by one, because a revision also holds the claims of its user's token.
	file := map[string]any{
		"revision": r.Number, "digest": r.Digest, "params": r.Params,
		"reason": r.Reason, "object": r.Object, "request": r.Request,
	}
	body, err := json.Marshal(file, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	disposition := fmt.Sprintf(`attachment; filename="%s-revision-%d.json"`, v.id, r.Number)
	v.Response().Header().Set("Content-Disposition", disposition)
	return v.JSONBlob(http.StatusOK, body)
}
