package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

type run struct {
	Run   string `json:"run"`
	Steps struct {
		Used  int `json:"used"`
		Limit int `json:"limit"`
		Left  int `json:"left"`
	} `json:"steps"`
	StartedAt time.Time `json:"started_at"`
	Deadline  time.Time `json:"deadline"`
	Open      bool      `json:"open"`
	Cancelled bool      `json:"cancelled"`
	// These list operation IDs.
	Waiting  []string `json:"waiting"`
	InFlight []string `json:"in_flight"`
	Unknown  []string `json:"unknown"`
}

func (a *API) getRun(c echo.Context, caller identity.Caller) error {
	found, err := a.Ops.History.RunForAgent(c.Request().Context(), caller, idParam(c))
	if err != nil {
		return err
	}
	return respond(c, http.StatusOK, newRun(found))
}

func (a *API) cancelRun(c echo.Context, caller identity.Caller) error {
	cancelled, err := a.Ops.CancelRunForAgent(c.Request().Context(), caller, idParam(c))
	if err != nil {
		return err
	}
	return respond(c, http.StatusOK, newRun(cancelled))
}

func newRun(r *history.Run) run {
	shown := run{Run: r.Name, StartedAt: r.StartedAt.UTC(), Deadline: r.Deadline()}
	shown.Open, shown.Cancelled = r.Open(), r.Cancelled
	shown.Steps.Used, shown.Steps.Limit, shown.Steps.Left = r.Steps, r.Limits.RunSteps, r.StepsLeft()
	for _, o := range r.Operations {
		switch {
		case o.State.Waiting():
			shown.Waiting = append(shown.Waiting, o.OperationID)
		case o.State == lifecycle.Executing:
			shown.InFlight = append(shown.InFlight, o.OperationID)
		case o.Effect() == lifecycle.EffectUnknown:
			shown.Unknown = append(shown.Unknown, o.OperationID)
		}
	}
	return shown
}
