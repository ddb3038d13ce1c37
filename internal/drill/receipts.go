package drill

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/countersign/countersign/internal/target"
)

// runWithReceipts drills a target that keeps receipts. Of its three attempts, only the second may take effect.
func (d *Drill) runWithReceipts(ctx context.Context) error {
	delivery, call := target.Delivery{Request: d.Request}, d.Call.NextAttempt()
	d.printLine("Fencing out a first attempt, with the marker %s, and then sending it as if it had been delayed.",
		d.Marker)
	if before := call.LookUp(ctx, true); before.Match != target.Miss {
		return fmt.Errorf("nothing was written: %s",
			cmp.Or(before.Problem, "the lookup matches before anything is sent, so a match would prove nothing"))
	}
	if late := call.Send(ctx, delivery); late.Outcome != target.Retry {
		return fmt.Errorf("the contract does not hold: the attempt that was fenced out ended as %s", describe(late))
	}

	call = call.NextAttempt()
	sent := call.Send(ctx, delivery)
	if sent.Outcome != target.Applied && sent.Outcome != target.Unknown {
		return fmt.Errorf("the write was not taken, so there is nothing to recover: %s", describe(sent))
	}
	d.printLine("Sent. Going on as if the answer had been lost.")
	found := call.LookUp(ctx, true)
	switch {
	case found.Match == target.Inconclusive, !found.ByReceipt && sent.Outcome == target.Unknown:
		return fmt.Errorf("the drill shows nothing: no receipt was read (%s); the write's marker is %s",
			cmp.Or(found.Problem, sent.Problem), d.Marker)
	case !found.ByReceipt:
		return fmt.Errorf("the contract does not hold: the write was applied, and has no receipt; its marker is %s",
			d.Marker)
	}

	d.made = append(d.made, found.Result)
	d.printLine("Sending it once more, which the receipt must answer.")
	again := call.NextAttempt().Send(ctx, delivery)
	if again.Outcome != target.Applied || !bytes.Equal(again.Result, found.Result) {
		return fmt.Errorf("the contract does not hold: a repeat did not get the receipt's result, but ended as %s",
			describe(again))
	}
	d.printLine("\nLate attempt:   fenced out\nReceipt stored: yes\nRepeat:         answered by the receipt\nResult:         %s",
		describeResult(found.Result, found.Problem))
	return nil
}
