//go:build frameworks

package python_test

import (
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestKilledAfterTheWriteItWritesOnce(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r *rig) {
		r.start("facilities", script{"stall": `"ticket"`}).await("stalled", 1).kill()
		r.want(1, 1)
		r.start("facilities", nil).finish(`"ticket"`, r.notSentAgain())
		r.want(1, 1)
	})
}

func TestKilledBeforeTheTargetAnswersItWritesOnce(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r *rig) {
		gate := r.Target.Gate()
		r.Target.OnWrite(gate.Then(harness.Answer))
		first := r.start("facilities", nil)
		gate.Await(1)
		first.kill()
		gate.Release()
		r.start("facilities", nil).finish(`"ticket"`)
		r.want(1, 1)
	})
}

func TestKilledWhileItWaitsForApprovalItWritesOnce(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r *rig) {
		r.awaitWaiting(r.start("it", nil)).kill()
		second := r.awaitWaiting(r.start("it", nil))
		r.want(1, 0)
		r.SignIn(harness.Approver).Approve(r.pending(1)[0])
		second.finish(`"ticket"`)
		r.want(1, 1)
	})
}

func TestAModelThatMeansASecondTicketGetsTwo(t *testing.T) {
	eachFramework(t, func(t *testing.T, r *rig) {
		answers := r.start("facilities", script{"titles": []string{"Printer", "Printer"}}).finish(`"ticket"`)
		t.Logf("it took %d calls", len(answers))
		r.want(2, 2)
	})
}

func TestARerunSkipsWhatIsDoneAndInsistsOnWhatItMeansAgain(t *testing.T) {
	eachFramework(t, func(t *testing.T, r *rig) {
		r.start("facilities", script{"titles": []string{"Printer", "Tap"}}).finish(`"ticket"`)
		r.want(2, 2)
		answers := r.start("facilities", script{"titles": []string{"Printer", "Tap", "Printer"}}).finish(`"ticket"`)
		if !strings.HasPrefix(answers[0], "Not sent again") {
			t.Errorf("the model first saw %q", answers[0])
		}
		r.want(3, 3)
	})
}

func TestARejectionStartsNoLoop(t *testing.T) {
	eachFramework(t, func(t *testing.T, r *rig) {
		const comment = "Restart it first."
		first := r.awaitWaiting(r.start("it", nil))
		r.SignIn(harness.Approver).Reject(r.pending(1)[0], comment)
		first.finish(comment, "do not ask for the same thing again")
		if answers := r.start("it", nil).finish(comment, r.notSentAgain()); len(answers) != 1 {
			t.Errorf("the second run made %d calls, want 1", len(answers))
		}
		r.want(1, 0)
	})
}

func TestNoCallTimesOutWhileAPersonDecides(t *testing.T) {
	eachFramework(t, func(_ *testing.T, r *rig) {
		callsAgain := script{"call_again": true, "checkpoints": r.checkpoints + "-2"}
		runs := []*run{r.start("it", nil), r.start("it", callsAgain)}
		for _, each := range runs {
			r.awaitWaiting(each)
		}
		time.Sleep(11 * time.Second) // Twice as long as openai-agents gives a call.
		r.SignIn(harness.Approver).Approve(r.pending(1)[0])
		for _, each := range runs {
			each.finish(`"ticket"`)
		}
		r.want(1, 1)
	})
}
