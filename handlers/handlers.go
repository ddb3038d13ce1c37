// Package handlers puts the console, the agent API, MCP and the health checks
// behind one HTTP handler. Its sub-packages hold no SQL and no rules.
package handlers

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/countersign/countersign/handlers/api"
	"github.com/countersign/countersign/handlers/console"
	"github.com/countersign/countersign/handlers/mcp"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
)

type Server struct {
	API     *api.API
	MCP     *mcp.Endpoint
	Console *console.Console
	// Ready says why this replica should get no traffic, or returns nil.
	Ready func(context.Context) error
	// Observe, if set, is told of every request.
	Observe func(route string, status int, took time.Duration)
	Log     *slog.Logger
}

func (s *Server) Handler() *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = s.fail
	e.Pre(underBasePath(s.Console.Ops.Catalog.BasePath), middleware.RemoveTrailingSlash())
	if s.Observe != nil {
		e.Use(s.timed)
	}
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: s.logPanic}))
	e.Use(safeHeaders, drainRefusedBodies, limitLargeBodies())
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probes, "/readyz", s.ready)
	s.API.Register(e)
	s.MCP.Register(e)
	s.Console.Register(e)
	return e
}

func (s *Server) ready(c echo.Context) error {
	if err := s.Ready(c.Request().Context()); err != nil {
		setRetryAfter(c, err)
		return c.String(http.StatusServiceUnavailable, fault.From(err).Message.String()+"\n")
	}
	return c.String(http.StatusOK, "ready\n")
}

func setRetryAfter(c echo.Context, err error) {
	seconds := max(1, int(math.Ceil(fault.From(err).RetryAfter.Seconds())))
	c.Response().Header().Set("Retry-After", strconv.Itoa(seconds))
}

func (s *Server) timed(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		s.Observe(c.Path(), c.Response().Status, time.Since(start))
		return nil
	}
}

func safeHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		c.Response().Header().Set("Cache-Control", "no-store")
		return next(c)
	}
}

// fail is the one place where an error becomes a response.
func (s *Server) fail(err error, c echo.Context) {
	path := c.Request().URL.Path
	switch {
	case errors.Is(err, echo.ErrNotFound) && strings.HasPrefix(path, "//"):
		path, err = path[1:], fault.New(fault.NotFound, msg.AddressHasTwoSlashes)
	case errors.Is(err, echo.ErrNotFound):
		err = fault.New(fault.NotFound, msg.NoSuchAddress)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		err = fault.New(fault.MethodNotAllowed, msg.WrongMethod)
	case fault.Is(err, fault.Internal):
		s.Log.Error("a request failed", "route", c.Path(), "error", err)
	case fault.Is(err, fault.Unavailable) && fault.From(err).Cause != nil:
		s.Log.Warn("a request could not be served", "route", c.Path(), "error", fault.From(err).Cause)
	}
	if c.Response().Committed {
		return
	}
	if fault.Is(err, fault.Unavailable) {
		setRetryAfter(c, err)
	}
	respond := s.Console.RespondWithPage
	if strings.HasPrefix(path, "/v1") || strings.HasPrefix(path, "/mcp") || strings.HasPrefix(path, "/.well-known/") {
		respond = api.RespondWithProblem
	}
	_ = respond(c, err) // The caller has hung up.
}

func (s *Server) logPanic(c echo.Context, err error, stack []byte) error {
	s.Log.Error("panic", "route", c.Path(), "stack", string(stack))
	return err
}
