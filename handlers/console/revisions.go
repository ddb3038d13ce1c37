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
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/operation"
	"github.com/countersign/countersign/web/ui"
)

const comparePath = "/operations/:id/compare"

// compare shows what differs between any two revisions.
func (v *visit) compare() error {
	id, idErr := uuid.Parse(v.Param("id"))
	from, fromErr := strconv.Atoi(cmp.Or(v.query("from"), "0"))
	to, toErr := strconv.Atoi(cmp.Or(v.query("to"), "0"))
	if cmp.Or(idErr, fromErr, toErr) != nil {
		return echo.ErrNotFound
	}
	comparison, err := v.Ops.Compare(v.ctx(), v.viewer, id, from, to)
	if err != nil {
		return err
	}
	return v.show(nil, func(f ui.Frame) templ.Component { return operation.Compare(f, comparison) })
}

// revision returns the one that the path names.
func (v *visit) revision() (*lifecycle.Revision, uuid.UUID, error) {
	id, idErr := uuid.Parse(v.Param("id"))
	number, numberErr := strconv.Atoi(v.Param("number"))
	if cmp.Or(idErr, numberErr) != nil {
		return nil, id, echo.ErrNotFound
	}
	r, err := v.Ops.GetRevision(v.ctx(), v.viewer, id, number)
	return r, id, err
}

// downloadFile gives a file that a revision uploads. Whatever type it claims, a browser only saves it.
func (v *visit) downloadFile() error {
	r, _, err := v.revision()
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
	r, id, err := v.revision()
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
	v.Response().Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-revision-%d.json"`, id, r.Number))
	return v.JSONBlob(http.StatusOK, body)
}
