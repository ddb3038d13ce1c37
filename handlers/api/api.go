// Package api is the agents' HTTP API. It authenticates, parses and renders;
// every rule is in package ops.
package api

import (
	_ "embed"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops"
)

//go:embed openapi.json
var description []byte

type API struct {
	Ops    *ops.Service
	Agents *auth.Agents
}

func (a *API) Register(e *echo.Echo) {
	e.GET("/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, description) })
	e.POST("/v1/operations", a.authenticateAndSubmit)
	e.GET("/v1/operations", a.forAgent(a.list))
	e.GET("/v1/operations/:id", a.forAgent(a.get))
	e.POST("/v1/operations/:id/revisions", a.forAgent(a.amend))
	e.POST("/v1/operations/:id/cancel", a.forAgent(a.cancel))
	e.POST("/v1/operations/:id/undo", a.forAgent(a.undo))
	e.GET("/v1/runs/:id", a.forAgent(a.getRun))
	e.POST("/v1/runs/:id/cancel", a.forAgent(a.cancelRun))
	e.GET("/v1/tools", a.forAgent(a.tools))
}

// forAgent authenticates before the body is read, so that a stranger's is never parsed.
func (a *API) forAgent(handle func(echo.Context, identity.Caller) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		caller, err := a.Agents.Authenticate(c.Request().Context(), c.Request().Header)
		if err != nil {
			return err
		}
		return handle(c, caller)
	}
}

// authenticateAndSubmit spares a known key its own round trip.
func (a *API) authenticateAndSubmit(c echo.Context) error {
	caller, isKnown := a.Agents.Recall(c.Request().Header)
	if !isKnown {
		return a.forAgent(a.submit)(c)
	}
	err := a.submit(c, caller)
	if !fault.IsClientError(err) {
		return err
	}
	return a.forAgent(func(echo.Context, identity.Caller) error { return err })(c)
}

func readBody[T any](c echo.Context) (value T, err error) {
	body, err := wire.ReadBody(c.Response().Writer, c.Request())
	if err != nil {
		return value, err
	}
	return wire.Decode[T](body)
}

func respond(c echo.Context, status int, value any) error {
	return write(c, status, "application/json", value)
}

func RespondWithProblem(c echo.Context, err error) error {
	problem := wire.NewProblem(err)
	if problem.RetryAfter > 0 {
		c.Response().Header().Set("Retry-After", strconv.Itoa(problem.RetryAfter))
	}
	if problem.Code == fault.Unauthenticated && c.Response().Header().Get("WWW-Authenticate") == "" {
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
	}
	return write(c, problem.Status, "application/problem+json", problem)
}

func write(c echo.Context, status int, contentType string, value any) error {
	body, err := wire.Encode(value)
	if err != nil {
		return err
	}
	return c.Blob(status, contentType, append(body, '\n'))
}
