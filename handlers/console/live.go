package console

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/invisible"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/web/ui"
)

const livePath = "/live"

// news is what an open page's script asks for. Times are in Unix milliseconds.
type news struct {
	Waiting     int   `json:"waiting"`
	Newest      int64 `json:"newest"`
	LastNotDone int64 `json:"lastNotDone"`
	// Stamp is that of the operation which the page shows. It is empty if the reader can no longer see that.
	Stamp string `json:"stamp"`
	// Outcome is set once the operation that the reader has just decided has ended.
	Outcome *outcome `json:"outcome,omitempty"`
}

type outcome struct {
	Text string `json:"text"`
	Link string `json:"link"`
}

func (v *visit) live() error {
	counts, err := v.counts()
	if err != nil {
		return err
	}
	n := news{
		Waiting: counts.NeedingAction(v.viewer),
		Newest:  counts.Newest.UnixMilli(), LastNotDone: counts.LastNotDone.UnixMilli(),
	}
	shown, err := v.named("operation")
	if err != nil {
		return err
	} else if shown != nil {
		n.Stamp = ui.Stamp(shown)
	}
	decided, _ := v.named("decided") // The rest is news, whether or not this can be added.
	if ctx := v.ctx(); decided != nil && decided.State.Final() {
		text := ui.T(ctx, "%s: %s", ui.StateLabel(ctx, decided.State), ui.Title(ctx, &decided.Brief))
		n.Outcome = &outcome{Text: invisible.Reveal(text), Link: ui.URL(ctx, ui.OperationPath(decided.ID))}
	}
	return v.JSON(http.StatusOK, n)
}

// named returns the operation that a query parameter names. It is nil if there is none, or it has gone out of sight.
func (v *visit) named(parameter string) (*lifecycle.Operation, error) {
	id, notAnID := uuid.Parse(v.QueryParam(parameter))
	if notAnID != nil {
		return nil, nil
	}
	o, err := v.history.Get(v.viewer, id)
	if history.IsOutOfSight(err) {
		return nil, nil
	}
	return o, err
}
