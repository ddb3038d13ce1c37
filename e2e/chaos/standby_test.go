package chaos_test

import (
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// promoteStaleStandby promotes, under load, a standby that has missed a third of the intents. Every agent then replays all that it asked.
func (r *rig) promoteStaleStandby(intents []*intent) {
	for _, in := range intents {
		in.gated, in.withheld = false, false // So every approval that is asked for is on account of the incident.
	}
	third := len(intents) / 3
	const succeeded = `SELECT count(*) FROM operations WHERE state = 'succeeded'`

	r.submitAll(intents[:third])
	standby := r.database.Backup()
	r.submitAll(intents[third : 2*third])
	applied := r.Count(succeeded)
	standby.Promote()
	forgotten := applied - r.Count(succeeded)
	r.submitAll(intents)
	for r.drain(); r.releaseAll(intents) > 0; {
		r.drain()
	}
	harness.Eventually(r.t, "delayed writes to land", func() bool { return r.target.Busy.Load() == 0 })

	r.t.Logf("%6d more operations around a failover, which forgot about %d applied writes", len(intents), forgotten)
	if forgotten <= 0 {
		r.t.Error("the standby was not behind")
	}
}

// releaseAll approves what waits on account of the incident, and returns how many that were. It leaves alone
// the tool with no contract, whose approver would have to look at the target.
func (r *rig) releaseAll(intents []*intent) (released int) {
	stored := r.listAll()
	for _, in := range intents {
		if op := stored[in.acknowledged.OperationID]; op.State == "pending" && in.tool != "bare" {
			r.retry(in, "release", r.approve)
			released++
		}
	}
	return released
}

// submitAll keeps to the pace of a run's rounds, and returns once each has been acknowledged.
func (r *rig) submitAll(intents []*intent) {
	for _, in := range intents {
		r.clients.Go(func() { r.runClient(in) })
		time.Sleep(roundLength / roundOperations)
	}
	r.clients.Wait()
}

// judgeAfterIncident leaves to people only the tool with no contract, and what the target refused although it may have taken it before.
// The cases from the first on are those around the failover. No earlier one may have come to a duplicate or a false state either.
func (r *rig) judgeAfterIncident(cases []*outcome, first int) {
	states, wrong := map[string]int{}, 0
	for i, c := range cases {
		isSettled := c.final.State == "succeeded" || c.refused && (c.final.State == "failed" || c.final.NeedsOperator)
		if i >= first {
			states[c.tool+" "+c.final.State]++
		}
		if len(c.tickets) > 1 || c.disagrees() || i >= first && c.tool != "bare" && !isSettled {
			wrong++
			if wrong <= 5 {
				r.t.Errorf("%s has the tickets %v and the events %v: %+v", c.id, c.tickets, r.Events(c.final), c.final)
			}
		}
	}
	r.t.Logf("%6d duplicated, misreported or unresolved after the failover; final states: %v", wrong, states)
}
