package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/mcpwire"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/ops"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

const (
	// maxWait stays under the 60 seconds after which many clients and proxies give up.
	maxWait = 55 * time.Second
	// maxLimit is lower than the console's, because these rows carry their content.
	maxLimit = 100
)

func (a *API) submit(c echo.Context, caller identity.Caller) error {
	ctx := c.Request().Context()
	intent, err := readIntent(c)
	wait, waitErr := waitParam(c)
	if err := cmp.Or(err, waitErr); err != nil {
		return a.Ops.NoteRefusal(ctx, caller.Actor(), msg.ToSubmitAny, err)
	}
	o, arrival, err := a.Ops.Submit(ctx, caller, intent)
	if err != nil {
		return err
	}
	return a.show(c, caller, o, arrival, wait)
}

// noArrival is for a request that submits nothing.
const noArrival ops.Arrival = -1

// show answers with o as it stands after the wait.
func (a *API) show(
	c echo.Context, caller identity.Caller, o *lifecycle.Operation, arrival ops.Arrival, wait time.Duration,
) error {
	ctx, status := c.Request().Context(), http.StatusOK
	wire.ReleaseBody(ctx)
	o, err := a.Ops.Wait(ctx, o, wait)
	if err != nil {
		return err
	}
	if arrival == ops.Replayed {
		c.Response().Header().Set("Idempotent-Replayed", "true")
	} else if arrival == ops.Created {
		status = http.StatusCreated
		c.Response().Header().Set("Location", a.Ops.Catalog.BasePath+"/v1/operations/"+url.PathEscape(o.OperationID))
	}
	if ctx.Err() == nil { // A caller who has hung up is told nothing.
		if err := a.Ops.NoteAnswer(ctx, caller, o); err != nil {
			return err
		}
	}
	return respond(c, status, wire.NewOperation(a.Ops, caller, o, wire.Asked{Repeated: arrival == ops.Repeated}))
}

func readIntent(c echo.Context) (lifecycle.Intent, error) {
	intent, err := readBody[lifecycle.Intent](c)
	if err != nil {
		return intent, err
	}
	for _, key := range c.Request().Header.Values("Idempotency-Key") {
		if len(key) > 1 && strings.HasPrefix(key, `"`) && strings.HasSuffix(key, `"`) {
			key = key[1 : len(key)-1]
		}
		intent.OperationID = cmp.Or(intent.OperationID, key)
		if intent.OperationID != key {
			return intent, fault.Newf(fault.InvalidRequest, "`operation_id` and the Idempotency-Key header must agree.")
		}
	}
	intent.Traceparent = c.Request().Header.Get("Traceparent")
	intent.CallName = c.Request().Header.Get(mcpwire.CallHeader)
	return intent, nil
}

// waitParam reads a duration, or a bare number as seconds. A longer one than maxWait is cut to it.
func waitParam(c echo.Context) (time.Duration, error) {
	text := cmp.Or(c.QueryParam("wait"), "0")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, fault.Newf(fault.InvalidRequest, "`wait` must be a duration such as 30s.")
	}
	return min(wait, maxWait), nil
}

// idParam unescapes the ID, since clients commonly escape characters such as : and |.
func idParam(c echo.Context) string {
	id, _ := url.PathUnescape(c.Param("id"))
	return id
}

func (a *API) get(c echo.Context, caller identity.Caller) error {
	wait, err := waitParam(c)
	if err != nil {
		return err
	}
	o, err := a.Ops.GetForAgent(caller, idParam(c))
	if err != nil {
		return err
	}
	return a.show(c, caller, o, noArrival, wait)
}

func (a *API) amend(c echo.Context, caller identity.Caller) error {
	amendment, err := readBody[struct {
		Digest string         `json:"digest"`
		Params jsontext.Value `json:"params"`
	}](c)
	if err != nil {
		return a.Ops.NoteRefusal(c.Request().Context(), caller.Actor(), msg.ToAmendAny, err)
	}
	o, err := a.Ops.Amend(c.Request().Context(), caller, idParam(c), amendment.Digest, amendment.Params)
	if err != nil {
		return err
	}
	return a.show(c, caller, o, noArrival, 0)
}

func (a *API) cancel(c echo.Context, caller identity.Caller) error {
	o, err := a.Ops.CancelForAgent(c.Request().Context(), caller, idParam(c))
	if err != nil {
		return err
	}
	return a.show(c, caller, o, noArrival, 0)
}

// undo takes an empty body as an empty object.
func (a *API) undo(c echo.Context, caller identity.Caller) error {
	ctx := c.Request().Context()
	var asked ops.UndoAsked
	body, err := wire.ReadBody(c.Response().Writer, c.Request())
	if err == nil && len(body) > 0 {
		asked, err = wire.Decode[ops.UndoAsked](body)
	}
	wait, waitErr := waitParam(c)
	if err := cmp.Or(err, waitErr); err != nil {
		return a.Ops.NoteRefusal(ctx, caller.Actor(), msg.ToSubmitAny, err)
	}
	o, arrival, err := a.Ops.UndoForAgent(ctx, caller, idParam(c), asked)
	if err != nil {
		return err
	}
	return a.show(c, caller, o, arrival, wait)
}

func (a *API) list(c echo.Context, caller identity.Caller) error {
	limit, err := strconv.Atoi(cmp.Or(c.QueryParam("limit"), strconv.Itoa(history.DefaultPageSize)))
	if err != nil || limit < 1 {
		return fault.Newf(fault.InvalidRequest, "`limit` must be a whole number from 1 to %d.", maxLimit)
	}
	found, next, err := a.Ops.History.ListForAgent(c.Request().Context(), caller, history.Filter{
		State: c.QueryParam("state"), Tool: c.QueryParam("tool"), Run: c.QueryParam("run"),
		Cursor: c.QueryParam("cursor"), Limit: min(limit, maxLimit),
	})
	if err != nil {
		return err
	}
	if err := a.Ops.NoteReplies(c.Request().Context(), caller, found...); err != nil {
		return err
	}
	var list struct {
		Operations []wire.Operation `json:"operations"`
		NextCursor *string          `json:"next_cursor"`
	}
	for _, o := range found {
		list.Operations = append(list.Operations, wire.NewOperation(a.Ops, caller, o, wire.Asked{}))
	}
	if next != "" {
		list.NextCursor = &next
	}
	return respond(c, http.StatusOK, list)
}
