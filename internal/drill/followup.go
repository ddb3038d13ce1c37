package drill

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/target"
)

// confirmWatch is how long a write may take to show what was asked. The gateway gives it about as long.
const confirmWatch = 3 * time.Second

// send hands the request over and, if the target takes it as a job, follows that to its end.
func (d *Drill) send(ctx context.Context, call *catalog.Call, delivery target.Delivery) target.Answer {
	answer := call.Send(ctx, delivery)
	if answer.Job == nil {
		return answer
	}
	d.printLine("Accepted as a job, which is followed for up to %s.", call.Poll.For)
	job, began := answer.Job, time.Now()
	interval := minPollInterval
	for time.Since(began) < call.Poll.For && target.Sleep(ctx, max(interval, answer.RetryAfter)) {
		interval = min(2*interval, maxPollInterval)
		answer = call.PollJob(ctx, job)
		if answer.Outcome != target.Unknown {
			d.job = fmt.Sprintf("%s after %s", answer.Outcome, time.Since(began).Round(100*time.Millisecond))
			return answer
		}
		d.printLine("  poll after %s: %s", time.Since(began).Round(100*time.Millisecond),
			cmp.Or(answer.Problem, "under way"))
	}
	d.jobErr = fmt.Errorf("no rule under poll.outcomes saw the job end; the last answer was %s", describe(answer))
	return answer
}

// confirm makes the tool's own check of a write that gave this result.
func confirm(ctx context.Context, call *catalog.Call, result jsontext.Value) error {
	began := time.Now()
	reading := call.ReadBack(ctx, result)
	for !reading.Holds && !reading.IsHopeless && time.Since(began) < confirmWatch && target.Sleep(ctx, time.Second) {
		reading = call.ReadBack(ctx, result)
	}
	switch {
	case reading.Holds:
		return nil
	case reading.IsAnswered:
		return fmt.Errorf("a read does not show what was asked: %s",
			cmp.Or(reading.Problem, reading.Message, reading.Excerpt))
	default:
		return fmt.Errorf("the read for `confirm` failed: %s", reading.Problem)
	}
}

// followUp confirms and undoes what the drill has made, as far as the tool can. It reports on each.
func (d *Drill) followUp(ctx context.Context) (err error) {
	if d.Call.Poll != nil {
		d.printLine("Job:            %s", cmp.Or(d.job, "none ended, so `poll` is not shown to work"))
	}
	if len(d.made) == 0 {
		return d.jobErr
	}
	if d.Call.Confirm != nil {
		err = confirm(ctx, d.Call, d.made[0])
		d.printLine("Confirmed:      %s", yesOr(err))
	}
	if !d.Call.CanBeUndone() {
		return errors.Join(d.jobErr, err)
	}
	for _, result := range d.made {
		undoErr := d.undo(ctx, result)
		err = errors.Join(err, undoErr)
		if undoErr == nil && !d.CleanUp {
			d.printLine("Undo:           %s passes its checks, and was not sent; --undo sends it", d.Call.Undo.Tool)
			break
		}
		d.printLine("Undone:         %s", yesOr(undoErr))
	}
	return errors.Join(d.jobErr, err)
}

// undo takes one object's undo through the checks, and sends it if the drill is to clean up.
func (d *Drill) undo(ctx context.Context, result jsontext.Value) error {
	params, err := d.Call.UndoParams(result)
	if err != nil {
		return fmt.Errorf("the undo's parameters cannot be made: %w", err)
	}
	call, request, err := d.Rehearse(ctx, d.Call.Undo.Tool, params)
	if err != nil {
		return fmt.Errorf("the undo %s would be refused: %w", params, err)
	} else if !d.CleanUp {
		return nil
	}
	call = call.NextAttempt()
	answer := d.send(ctx, call, target.Delivery{Request: request, IdempotencyKey: rand.Text()})
	if answer.Outcome != target.Applied {
		return fmt.Errorf("the undo, %s, ended as %s", firstLine(request), describe(answer))
	} else if call.Confirm != nil {
		return confirm(ctx, call, answer.Result)
	}
	return nil
}

func yesOr(err error) string {
	if err != nil {
		return "NO"
	}
	return "yes"
}
