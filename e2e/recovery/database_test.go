package recovery_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/countersign/countersign/e2e/internal/faulty"
	"github.com/countersign/countersign/e2e/internal/harness"
)

// isWrite matches a statement that changes anything but the heartbeats and the overview's counts, which come at any time.
func isWrite(sql string) bool {
	return slices.ContainsFunc(changeStatement.FindAllStringSubmatch(sql, -1), func(match []string) bool {
		return !slices.Contains([]string{"replicas", "lineage", "history_changes", "history_counts"}, match[1])
	})
}

var changeStatement = regexp.MustCompile(`(?:INSERT INTO|UPDATE|DELETE FROM)\s+([a-z_]+)`)

func TestLostDatabaseReplyRepeatsNoWriteAndNoEvent(t *testing.T) {
	t.Parallel()
	throttle := harness.Status(http.StatusTooManyRequests, "Retry-After", "0")
	for name, c := range map[string]struct {
		// answers has one for each write.
		answers []harness.Fault
		// isClaimed is set if the operation must be claimed, for a retry or a lookup.
		isClaimed bool
	}{
		"the target answers":     {[]harness.Fault{harness.Answer}, false},
		"it asks for a retry":    {[]harness.Fault{throttle, harness.Answer}, true},
		"its answer is lost too": {[]harness.Fault{harness.StoreThenDrop}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := faulty.Config("1h", faulty.Lookup(faulty.MatchMarker), faulty.QuickRetries)
			sys := harness.New(t, harness.Edit(config, "count: 0", "count: 1"))
			database := sys.ProxyDatabase()
			r := faulty.Serve(t, sys)
			approver := sys.SignIn(harness.Approver)

			var dropped []string
			for turn, struck := 1, true; struck; turn++ {
				id := fmt.Sprint("turn-", turn)
				r.Target.On(faulty.WritesOf(id), c.answers...)
				withdraw := database.DropReply(nthChange(turn, &dropped))
				op := submitAndApprove(r, approver, id)
				struck = withdraw()
				r.WantCounts(op, len(c.answers), 1)
			}
			wantNoRepeatedEvent(t, sys)
			// At the least: intake, approval and the outcome, and any claim with its COMMIT.
			t.Logf("dropped the replies to %.40q", dropped)
			if len(dropped) < 3 || c.isClaimed && (len(dropped) < 5 || !slices.Contains(dropped, "COMMIT")) {
				t.Error("too few replies were dropped")
			}
			sys.Command("audit", "verify").Succeeds()
		})
	}
}

func wantNoRepeatedEvent(t *testing.T, sys *harness.System) {
	t.Helper()
	seen := map[[3]string]bool{}
	for _, event := range sys.AuditLog() {
		key := [3]string{event.Chain, event.Kind, event.Note}
		if isOperations := event.State != ""; isOperations && seen[key] {
			t.Errorf("an event was repeated: %v", key)
		}
		seen[key] = true
	}
}

// nthChange matches the nth of the writes and the COMMITs that follow one, and notes it.
func nthChange(n int, noted *[]string) func(harness.Statement) bool {
	return func(s harness.Statement) bool {
		if isWrite(s.SQL) || s.SQL == "COMMIT" && slices.ContainsFunc(s.Earlier, isWrite) {
			n--
		}
		if n == 0 {
			*noted = append(*noted, s.SQL)
		}
		return n == 0
	}
}

// submitAndApprove submits and approves, repeating each as a client would after a 503.
func submitAndApprove(r *faulty.Rig, approver *harness.Visitor, id string) harness.Operation {
	r.T.Helper()
	var reply *harness.Reply
	harness.Eventually(r.T, "the submission to be taken", func() bool {
		reply = r.Helper.Submit(id, "open", harness.Params{"title": id})
		return reply.Status != http.StatusServiceUnavailable
	})
	form := approver.Open(reply.Operation()).Form("approve")
	harness.Eventually(r.T, "the approval to be taken", func() bool { return form.Submit().Status != http.StatusServiceUnavailable })
	return r.Helper.Await(id, "succeeded")
}

func TestAnswerThatComesDuringADatabaseOutageIsStoredAfterIt(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*harness.DatabaseProxy){
		"cut": (*harness.DatabaseProxy).Cut, "black hole": (*harness.DatabaseProxy).BlackHole,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sys := harness.New(t, faulty.Config("1h", faulty.QuickRetries))
			database := sys.ProxyDatabase()
			r := faulty.Serve(t, sys)
			op := r.Submit("outage", func(x *harness.Exchange) {
				fail(database)
				harness.Answer(x)
			})
			harness.Eventually(t, "the ticket", func() bool { return len(r.Target.Tickets()) > 0 })
			r.Helper.Fetch("outage").WantProblem(http.StatusServiceUnavailable, "unavailable")
			database.Mend()
			r.Helper.Await("outage", "succeeded")
			r.WantCounts(op, 1, 1)
		})
	}
}

func TestAnswersThatComeWhileTheDiskIsFullAreStoredAfterwards(t *testing.T) {
	t.Parallel()
	const writes = 10
	r := faulty.Start(t, harness.Edit(faulty.Config("1h", faulty.QuickRetries), "timeout: 2s", "timeout: 90s, concurrency: 10"))
	gate := r.Target.Gate()
	for i := range writes {
		r.Submit(fmt.Sprint("op-", i), gate.Then(harness.Answer))
	}
	gate.Await(writes)
	// A sequence counts the refusals, since it is not rolled back.
	r.Tamper(`CREATE SEQUENCE refusals;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('refusals'); RAISE disk_full; END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON history EXECUTE FUNCTION refuse()`)
	gate.Release()
	harness.Eventually(t, "the answers to be refused", func() bool { return r.Count(`SELECT last_value FROM refusals`) > writes })
	r.Tamper(`DROP TRIGGER refuse ON history`)

	for i := range writes {
		r.WantCounts(r.Helper.Await(fmt.Sprint("op-", i), "succeeded"), 1, 1)
	}
}
