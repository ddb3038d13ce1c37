package ops

import "github.com/countersign/countersign/ops/internal/lifecycle"

// Forecast is what a decision would do.
type Forecast = lifecycle.Forecast

// ForecastApproval says what v's approval of o would do now.
func (v Viewer) ForecastApproval(o *Operation) Forecast {
	return lifecycle.ForecastApproval(o, v.Voter())
}

// ForecastRejection says what v's rejection of o would do now.
func (v Viewer) ForecastRejection(o *Operation) Forecast {
	return lifecycle.ForecastRejection(o, v.Voter())
}

// ForecastCancel says what v's cancel of o would do now.
func (v Viewer) ForecastCancel(o *Operation) Forecast { return lifecycle.ForecastCancel(o, v.Actor()) }
