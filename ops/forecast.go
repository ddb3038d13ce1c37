package ops

import "github.com/countersign/countersign/ops/lifecycle"

// ForecastApproval says what v's approval of o would do now.
func (v Viewer) ForecastApproval(o *lifecycle.Operation) lifecycle.Forecast {
	return lifecycle.ForecastApproval(o, v.Voter())
}

// ForecastRejection says what v's rejection of o would do now.
func (v Viewer) ForecastRejection(o *lifecycle.Operation) lifecycle.Forecast {
	return lifecycle.ForecastRejection(o, v.Voter())
}

// ForecastCancel says what v's cancel of o would do now.
func (v Viewer) ForecastCancel(o *lifecycle.Operation) lifecycle.Forecast {
	return lifecycle.ForecastCancel(o, v.Actor())
}
