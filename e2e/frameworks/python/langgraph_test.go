//go:build frameworks

package python_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

// noWindow leaves a finished write with no protection but its ID, as if the graph were resumed days later.
var noWindow = harness.Edit(helpdesk.Config, "    resource:", "    repeat_window: 0s\n    editable: [title]\n    resource:")

func TestLangGraphResumesAfterTheRepeatWindow(t *testing.T) {
	t.Parallel()
	for name, titles := range map[string][]string{"readme": {"Printer"}, "nested": {"Printer", "Tap", "Door"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, same := newRig(t, langGraph, noWindow), script{"thread": "one", "graph": name, "titles": titles, "parallel": true}
			r.start("it", same).await("parked", 1).kill()
			r.want(len(titles), 0)
			approver := r.SignIn(harness.Approver)
			for _, op := range r.pending(len(titles)) {
				approver.Approve(op)
				r.agent.Await(op.OperationID, "succeeded")
			}
			r.start("it", same).finish(`"ticket"`)
			r.want(len(titles), len(titles))
		})
	}
}

func TestLangGraphFindsAWriteWhoseIDItNeverLearned(t *testing.T) {
	t.Parallel()
	for name, decide := range map[string]func(*rig, harness.Operation){
		"approved": func(r *rig, op harness.Operation) { r.SignIn(harness.Approver).Approve(op) },
		"edited": func(r *rig, op harness.Operation) {
			r.SignIn(harness.Approver).Act(op, "edit", "params.title", "Scanner").Want(http.StatusSeeOther)
			op = r.agent.Get(op.OperationID)
			if op.State == "pending" {
				r.SignIn(harness.SecondApprover).Approve(op)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, langGraph, noWindow)
			gateway, _ := url.Parse(r.URL)
			proxy := httputil.NewSingleHostReverseProxy(gateway)
			withholding := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if request.Method != http.MethodPost {
					proxy.ServeHTTP(w, request)
					return
				}
				proxy.ServeHTTP(httptest.NewRecorder(), request)
				_, _ = io.Copy(io.Discard, request.Body)
				<-request.Context().Done()
			}))
			t.Cleanup(withholding.Close)

			r.address = withholding.URL
			first := r.start("it", script{"thread": "one"})
			op := r.pending(1)[0]
			time.Sleep(time.Second) // LangGraph saves its checkpoint in the background.
			first.kill()
			decide(r, op)
			r.agent.Await(op.OperationID, "succeeded")

			r.address = r.URL
			r.start("it", script{"thread": "one"}).finish(`"ticket"`)
			r.want(1, 1)
		})
	}
}

func TestLangGraphLosesNoWriteOfAModelThatReusesItsCallID(t *testing.T) {
	t.Parallel()
	r := newRig(t, langGraph, helpdesk.Config)
	r.start("facilities", script{"titles": []string{"Printer", "Tap", "Tap"}, "call_id": "t:0"}).finish(`"ticket"`)
	r.want(3, 3)
}

func TestLangGraphDoesNotReviveACancelledCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, langGraph, helpdesk.Config)
	parked := r.start("it", nil).await("parked", 1)
	r.agent.Cancel(r.pending(1)[0].OperationID).Want(http.StatusOK)
	parked.finish("It was cancelled")
	r.want(1, 0)
}

func TestLangGraphWithoutACheckpointerTellsTheModelToWait(t *testing.T) {
	t.Parallel()
	r, bare := newRig(t, langGraph, helpdesk.Config), script{"graph": "no_checkpointer"}
	r.start("it", bare).await("saw", 1).kill()
	second := r.start("it", bare).await("saw", 1)
	r.SignIn(harness.Approver).Approve(r.pending(1)[0])
	second.finish(`"ticket"`)
	r.want(1, 1)
}

func TestLangGraphTellsTheModelOfARefusal(t *testing.T) {
	t.Parallel()
	r := newRig(t, langGraph, helpdesk.Config)
	r.start("it", script{"titles": []string{""}}).finish("invalid_arguments", "title")
	r.want(0, 0)
}

func TestLangGraphGivesTheModelTheTargetsError(t *testing.T) {
	t.Parallel()
	const rule = "    outcomes: [{when: response.status == 418, is: errored}]\n"
	r := newRig(t, langGraph, harness.Edit(helpdesk.Config, "    lookup:\n", rule+"    lookup:\n"))
	r.Target.OnWrite(harness.StoreThen(harness.Respond(http.StatusTeapot, "The queue is full.")))
	r.start("facilities", nil).finish("target_error", "The queue is full.")
	r.want(1, 1)
}

func TestLangGraphSendsNothingAfterARejectedWriteThatTheModelNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, langGraph, helpdesk.Config)
	r.start("it", script{"graph": "no_checkpointer", "titles": []string{"Printer", "Tap"}, "go_on": true}).finish()
	newestFirst := r.pending(2)
	r.SignIn(harness.Approver).Reject(newestFirst[1], "Restart it first.")
	r.agent.Await(newestFirst[0].OperationID, "cancelled")
	r.want(2, 0)
}
