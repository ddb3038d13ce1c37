package chaos_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/countersign/countersign/e2e/internal/chaostarget"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// outcome is, for one operation, what its client was told, what the API says in the end, and what the target saw.
type outcome struct {
	*intent
	final harness.Operation
	// tickets are the IDs of its objects at the target.
	tickets    []string
	firstWrite time.Time
	// refused and gotError say what the target answered to any of its writes.
	refused, gotError bool
	// retracted is set if its state once said that nothing had happened, and had to be corrected.
	retracted bool
}

// violations are the conditions that no operation may meet.
var violations = []struct {
	name string
	in   func(*outcome) bool
}{
	{"duplicate effects", func(c *outcome) bool { return len(c.tickets) > 1 }},
	{"unapproved writes", func(c *outcome) bool {
		return c.gated && !c.firstWrite.IsZero() && (c.approvedAt.IsZero() || c.firstWrite.Before(c.approvedAt))
	}},
	{"acknowledged operations lost", func(c *outcome) bool {
		return c.final.ID != c.acknowledged.ID || c.final.Digest != c.acknowledged.Digest
	}},
	{"acknowledged approvals lost", func(c *outcome) bool { return !c.approvedAt.IsZero() && c.final.Approvals.Have != 1 }},
	{"states that disagree with the target", (*outcome).disagrees},
	{"left unknown despite a recovery contract", func(c *outcome) bool { return c.final.State == "unknown" && c.tool != "bare" }},
	{"stranded, or stopped with no cause", (*outcome).stranded},
}

func (c *outcome) disagrees() bool {
	switch c.final.Effect {
	case "applied":
		return c.retracted || !slices.Contains(c.tickets, c.final.ResultField("ticket"))
	case "none":
		return len(c.tickets) > 0
	default:
		return false
	}
}

func (c *outcome) stranded() bool {
	switch c.final.State {
	case "":
		return !c.overCap
	case "pending":
		return !c.withheld
	case "succeeded", "unknown":
		return c.withheld
	case "failed":
		return !c.refused
	case "errored": // A lookup would have found the write.
		return !c.gotError || c.tool != "bare"
	default:
		return true
	}
}

// judge prints the counts, and fails the test for each violation.
func (r *rig) judge(intents []*intent) {
	cases := r.gather(intents)
	r.addTickets(cases)
	r.t.Logf("%6d writes and %d objects at the target", len(r.Target.Writes()), len(r.Target.Tickets()))
	r.describe(cases, r.tools...)
	r.countViolations(cases)
}

func (r *rig) countViolations(cases []*outcome) {
	for _, violation := range violations {
		found := slices.DeleteFunc(slices.Clone(cases), func(c *outcome) bool { return !violation.in(c) })
		r.t.Logf("%6d %s", len(found), violation.name)
		for _, c := range found[:min(len(found), 5)] {
			r.t.Errorf("%s: %s has the tickets %v and the events %v: %+v", violation.name, c.id, c.tickets, r.Events(c.acknowledged), c.final)
		}
	}
}

func (r *rig) gather(intents []*intent) (cases []*outcome) {
	finals := r.listAll()
	retracted := r.retracted()
	withEffect := map[any]harness.Operation{}
	for _, op := range finals {
		if op.Effect != "none" {
			withEffect[op.Params["title"]] = op
		}
	}
	for _, in := range intents {
		// A call without an ID is no repeat of one that failed, so a request that was held up can have made a second operation.
		if second, ok := withEffect[in.id]; ok && in.withoutID && finals[in.acknowledged.OperationID].State == "failed" {
			in.acknowledged = second
		}
		cases = append(cases, &outcome{intent: in, final: finals[in.acknowledged.OperationID], retracted: retracted[in.acknowledged.ID]})
	}
	return cases
}

// addTickets adds what the HTTP target saw.
func (r *rig) addTickets(cases []*outcome) {
	byID := map[string]*outcome{}
	for _, c := range cases {
		byID[c.id] = c
		c.refused = r.target.Seen.Count(c.id, chaostarget.Refused) > 0
		c.gotError = r.target.Seen.Count(c.id, chaostarget.StoredWithError) > 0
	}
	for _, ticket := range r.Target.Tickets() {
		c := byID[fmt.Sprint(ticket["title"])]
		c.tickets = append(c.tickets, fmt.Sprint(ticket["id"]))
	}
	for _, write := range slices.Backward(r.Target.Writes()) {
		byID[write.Query.Get("title")].firstWrite = write.At
	}
}

func (r *rig) listAll() map[string]harness.Operation {
	all, node := map[string]harness.Operation{}, r.nodes[0]
	node.AwaitReady(node.URL)
	for cursor := ""; ; {
		page := node.agent.List("limit=100&cursor=" + url.QueryEscape(cursor))
		for _, op := range page.Operations {
			all[op.OperationID] = op
		}
		cursor = page.NextCursor
		if cursor == "" {
			return all
		}
	}
}

// retracted is the set of operations whose final state had to be corrected.
// It reads the audit page's download, since a long run's whole export is too large to hold.
func (r *rig) retracted() map[string]bool {
	download := r.SignIn(harness.Auditor).Get("/audit.csv?kind=corrected").Want(http.StatusOK)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(download.Body, "\uFEFF"))).ReadAll()
	if err != nil {
		r.t.Fatal(err)
	}
	chain, note := slices.Index(rows[0], "chain"), slices.Index(rows[0], "note")
	set := map[string]bool{}
	for _, row := range rows[1:] {
		if !wasOpen.MatchString(row[note]) {
			set[row[chain]] = true
		}
	}
	return set
}

var wasOpen = regexp.MustCompile(`which was (unknown|executing)`)

// withEvent is the set of operations that have an event of one of these kinds.
func (r *rig) withEvent(kinds ...string) map[string]bool {
	var chains []string
	if err := r.DB().Select(&chains, `SELECT DISTINCT chain FROM events WHERE kind = ANY($1)`, pq.Array(kinds)); err != nil {
		r.t.Fatal(err)
	}
	set := map[string]bool{}
	for _, chain := range chains {
		set[chain] = true
	}
	return set
}

// describe prints what became of the operations, and requires that each tool's recovery was put to the test.
func (r *rig) describe(cases []*outcome, tools ...string) {
	doubted := r.withEvent("attempt_unknown", "lease_lapsed")
	states, wentUnknown, stillUnknown, approved := map[string]int{}, map[string]int{}, map[string]int{}, 0
	for _, c := range cases {
		states[c.final.State]++
		if doubted[c.final.ID] {
			wentUnknown[c.tool]++
		}
		if c.final.State == "unknown" {
			stillUnknown[c.tool]++
		}
		if !c.approvedAt.IsZero() {
			approved++
		}
	}
	r.t.Logf("%6d approved in the console; final states: %v", approved, states)
	r.t.Logf("%6d lost a lease, and %d were proven absent", len(r.withEvent("lease_lapsed")), len(r.withEvent("absence_proven")))
	for _, tool := range tools {
		r.t.Logf("%6d %s operations went unknown; %d resolved with no person", wentUnknown[tool], tool, wentUnknown[tool]-stillUnknown[tool])
		if wentUnknown[tool] == 0 {
			r.t.Errorf("no %s operation went unknown", tool)
		}
	}
}

// verifyLog has no limit but the test's own, since a long run leaves millions of events.
func (r *rig) verifyLog() {
	verify := r.Command("audit", "verify")
	for !verify.Exited() {
		time.Sleep(tick)
	}
	r.t.Logf("audit verify: %s", verify.Succeeds())
}
