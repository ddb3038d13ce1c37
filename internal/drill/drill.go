// Package drill tests a tool's recovery contract against its real target. It
// sends one write, and finds it again as the reconciler would after a lost
// answer. The answer is used only to tell a refused write from a lost one, and
// to compare with what recovery gives. It then tries the tool's `confirm` and `undo`.
package drill

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

const (
	minPollInterval, maxPollInterval = 200 * time.Millisecond, 5 * time.Second
	// minResendWatch is how long, at the least, a resend is watched for a second object.
	minResendWatch = 2 * time.Second
)

type Drill struct {
	Call    *catalog.Call
	Request target.Request
	Marker  string
	// CleanUp has it undo what it made. Rehearse takes a call of the undoing tool through the checks of intake.
	CleanUp  bool
	Rehearse func(ctx context.Context, tool string, params jsontext.Value) (*catalog.Call, target.Request, error)
	// Out gets the progress and the report.
	Out io.Writer

	report
	// made has the result of each object that the drill is known to have made.
	made   []jsontext.Value
	jobErr error
}

type report struct{ marker, visible, key, objects, result, job string }

type notFoundError string

func (e notFoundError) Error() string { return string(e) }

// Prepare makes the checks that need no write, and returns the first failure.
func (d *Drill) Prepare(ctx context.Context) error {
	switch c := d.Call; {
	case c.IsRead():
		return errors.New("a read has no recovery contract to drill")
	case d.CleanUp && !c.CanBeUndone():
		return errors.New("the tool has no `undo` for this call")
	case c.HasReceipts:
		return nil // Even its lookup writes, so all of it waits for consent.
	case c.Lookup == nil && c.Idempotency == nil && c.Poll == nil && c.Confirm == nil && c.Undo == nil:
		return errors.New("the tool has no recovery contract: it declares neither a lookup nor an idempotency key")
	case c.Lookup == nil:
		return nil
	case c.Lookup.ByMarker && !c.CarriesMarker(d.Request):
		return errors.New("the contract does not hold: the lookup matches op.marker, and the request never sends the marker")
	}
	switch before := d.Call.LookUp(ctx, d.Call.Lookup.Conclusive); before.Match {
	case target.Inconclusive:
		request, _ := d.Call.LookupRequest() // If none can be made, the problem says so.
		return fmt.Errorf("the lookup is inconclusive before any write (%s), so check it and the target's url and headers. It was %s, and the reply began %.300q",
			before.Problem, firstLine(request), before.Excerpt)
	case target.Hit:
		return errors.New("the lookup matches before anything is sent, so a match would prove nothing")
	default:
		return nil
	}
}

// Run writes, reports, and returns an error if the contract does not hold.
func (d *Drill) Run(ctx context.Context) error {
	run := d.runWithLookup
	if d.Call.HasReceipts {
		run = d.runWithReceipts
	}
	err := run(ctx)
	if ctx.Err() != nil {
		return err
	}
	switch err := errors.Join(err, d.followUp(ctx)); {
	case err != nil:
		return err
	case d.Call.Lookup == nil && d.Call.Idempotency == nil && !d.Call.HasReceipts:
		d.printLine("\nWhat was tried holds. With no lookup and no key, every lost answer still needs an operator.")
	default:
		d.printLine("\nThe contract holds.")
	}
	return nil
}

// runWithLookup drills a tool that recovers by a lookup or a key.
func (d *Drill) runWithLookup(ctx context.Context) error {
	d.report = report{
		marker: "the tool does not look for one", visible: "not measured: the tool has no lookup", key: "none declared",
		objects: "not counted: that needs a lookup by marker",
	}
	if d.Call.Idempotency != nil {
		d.key = "not tried"
	}
	key := rand.Text()
	d.printLine("Sending, with the marker %s.", d.Marker)
	first, sentAt := d.send(ctx, d.Call, target.Delivery{Request: d.Request, IdempotencyKey: key}), time.Now()
	if first.Outcome != target.Applied && first.Outcome != target.Unknown {
		return fmt.Errorf("the write was not taken, so there is nothing to recover: %s", describe(first))
	}
	d.result = describeResult(first.Result, first.Problem)
	if first.Outcome == target.Applied {
		d.made = []jsontext.Value{first.Result}
	}
	d.printLine("Sent. Going on as if the answer had been lost.")
	found, lag, err := d.find(ctx, sentAt)
	// An unclear write that no lookup found may never have landed, which is no fault of the contract's.
	unproven := first.Outcome == target.Unknown && (d.Call.Lookup == nil || errors.As(err, new(notFoundError)))
	if err == nil && !unproven && d.Call.Idempotency != nil {
		err = d.resend(ctx, key, first, lag)
	}
	if err == nil && d.Call.Lookup != nil {
		err = d.compareResults(first, found.Result, found.Problem, "lookup")
	}
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted after the write; its marker is %s", d.Marker)
	}
	if unproven {
		return fmt.Errorf("the drill shows nothing: the write's own answer was %s, and no lookup confirmed it; its marker is %s",
			describe(first), d.Marker)
	}
	d.printLine("\nMarker stored:  %s\nShowed up:      %s\nKey honoured:   %s\nObjects:        %s\nResult:         %s",
		d.marker, d.visible, d.key, d.objects, d.result)
	if err != nil {
		return fmt.Errorf("the contract does not hold: %w", err)
	}
	return nil
}

// compareResults fails if that way of recovery would not give the agent what the write's own answer does.
func (d *Drill) compareResults(first target.Answer, recovered jsontext.Value, problem, way string) error {
	ours, _ := jsondata.Decode(first.Result)
	theirs, _ := jsondata.Decode(recovered)
	if recovered != nil && (first.Outcome != target.Applied || reflect.DeepEqual(ours, theirs)) {
		return nil
	}
	d.result += fmt.Sprintf("\n  by %-11s%s", way+":", describeResult(recovered, problem))
	return errors.New("recovery would give the agent another result than the write does, or none; have `result` and `lookup.result` pick fields that both replies have")
}

// find looks the write up until it shows, and returns how long that took.
func (d *Drill) find(ctx context.Context, sentAt time.Time) (target.Finding, time.Duration, error) {
	if d.Call.Lookup == nil {
		return target.Finding{}, 0, nil
	}
	quiet := d.Call.Target.Quiet
	found, begunAt := d.pollLookup(ctx, sentAt, quiet, 1)
	lag := time.Since(sentAt).Round(time.Millisecond)
	if found.Match != target.Hit {
		d.marker, d.visible, d.objects = "not seen", fmt.Sprintf("not within the quiet time of %s", quiet), "none found"
		return found, lag, notFoundError(cmp.Or(found.Problem,
			"the lookup never found the write: the target did not store the marker, the lookup does not show it, or the quiet time is too short"))
	}
	d.visible = fmt.Sprintf("within %s, against a quiet time of %s", lag, quiet)
	if begunAt.Sub(sentAt) > quiet/2 && begunAt.Sub(sentAt) > minPollInterval {
		d.visible += " (little room; raise it)"
	}
	if d.Call.Lookup.ByMarker {
		d.marker, d.objects = "yes", fmt.Sprint(found.Hits)
		if found.Hits > 1 {
			return found, lag, fmt.Errorf("one write gave %d matches", found.Hits)
		}
	}
	return found, lag, nil
}

// resend repeats the request under its key, and looks for a second effect.
func (d *Drill) resend(ctx context.Context, key string, first target.Answer, lag time.Duration) error {
	d.printLine("Sending the same bytes again under the same key.")
	second := d.send(ctx, d.Call, target.Delivery{Request: d.Request, IdempotencyKey: key})
	sameAnswer := first.Result != nil && bytes.Equal(first.Result, second.Result)
	counted := d.Call.Lookup != nil && d.Call.Lookup.ByMarker
	d.key = "no"
	if counted {
		limit := d.Call.Target.Quiet
		if sameAnswer || second.Outcome != target.Applied {
			limit = min(limit, max(2*lag, minResendWatch))
		}
		found, _ := d.pollLookup(ctx, time.Now(), limit, 2)
		d.objects = fmt.Sprint(found.Hits)
		if found.Hits > 1 {
			return fmt.Errorf("the target ignores the idempotency key (%s): the resend made another object",
				d.Call.Idempotency.Header)
		} else if found.Hits == 0 || found.Problem != "" {
			d.key, d.objects = "not known", "not known"
			return fmt.Errorf("the objects could not be counted after the resend: %s",
				cmp.Or(found.Problem, "the lookup lost the first one"))
		}
	}
	switch {
	case second.Outcome != target.Applied:
		return fmt.Errorf("a resend under the idempotency key cannot settle anything: %s", describe(second))
	case !counted && (!sameAnswer || string(first.Result) == "null"):
		d.key = "not shown"
		return errors.New("the resend under the idempotency key did not repeat the first result, and there is no lookup by marker to count with")
	case !counted:
		d.key = "yes, going by the result, which was repeated"
	default:
		d.key = "yes"
	}
	return d.compareResults(first, second.Result, second.Problem, "resend")
}

// pollLookup repeats the lookup until it has enough hits, or until one has begun at least limit after from.
func (d *Drill) pollLookup(
	ctx context.Context, from time.Time, limit time.Duration, enough int,
) (found target.Finding, begunAt time.Time) {
	for interval := minPollInterval; ; interval = min(2*interval, maxPollInterval) {
		begunAt, found = time.Now(), d.Call.LookUp(ctx, false)
		d.printLine("  lookup after %s of %s: %s, matches: %d %s", begunAt.Sub(from).Round(100*time.Millisecond), limit,
			found.Match, found.Hits, found.Problem)
		if found.Hits > len(d.made) {
			d.made = append([]jsontext.Value{found.Result}, found.ExtraResults...)
		}
		if found.Hits >= enough || begunAt.Sub(from) >= limit {
			return found, begunAt
		}
		if !target.Sleep(ctx, max(min(interval, time.Until(from.Add(limit))), found.Throttle)) {
			return found, begunAt
		}
	}
}

func (d *Drill) printLine(format string, args ...any) { fmt.Fprintf(d.Out, format+"\n", args...) }

func firstLine(request target.Request) string {
	line, _, _ := strings.Cut(request.String(), "\n")
	return line
}

func describe(a target.Answer) string {
	if a.Status == 0 {
		return fmt.Sprintf("%s (%s)", a.Outcome, cmp.Or(a.Problem, a.Message, a.Excerpt))
	}
	return fmt.Sprintf("%s (HTTP %d) %q", a.Outcome, a.Status, cmp.Or(a.Message, a.Excerpt))
}

// describeResult shows what the agent would get.
func describeResult(result []byte, problem string) string {
	if result == nil {
		return "NONE: " + cmp.Or(problem, "the answer was unclear")
	}
	return fmt.Sprintf("%.200s", result)
}
