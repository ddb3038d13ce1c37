package deploy_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

func TestMetricsLogsAndTracesFollowAnOperation(t *testing.T) {
	t.Parallel()
	const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	address := harness.FreeAddr(t)
	sys := harness.Start(t, helpdesk.Config+"metrics_listen: "+address)
	agent := sys.Agent("helper")

	traced := agent.With("traceparent", traceparent).Create("traced", "create_ticket", helpdesk.Ticket("it", "A"))
	sys.SignIn(harness.Approver).Approve(traced)
	agent.Await("traced", "succeeded")
	sys.Target.OnWrite(harness.Drop)
	agent.With("traceparent", "not one").Create("lost", "create_ticket", helpdesk.Ticket("facilities", "B"))
	agent.Await("lost", "unknown")
	agent.Create("waiting", "create_ticket", helpdesk.Ticket("it", "C"))

	sys.Target.Expect(2, 1)
	if writes := sys.Target.Writes(); writes[0].Header.Get("traceparent") != traceparent || writes[1].Header.Get("traceparent") != "" {
		t.Errorf("the target saw %q and %q", writes[0].Header.Get("traceparent"), writes[1].Header.Get("traceparent"))
	}
	var scraped string
	for _, line := range []string{
		`operations{state="pending",target="helpdesk"} 1`, `operations{state="unknown",target="helpdesk"} 1`, `operations{state="queued",target="helpdesk"} 0`,
		`operations_finished_total{state="succeeded",target="helpdesk"} 1`, `agent_pending{agent="helper"} 1`,
		`attempts_total{outcome="applied",target="helpdesk"} 1`, `attempts_total{outcome="unknown",target="helpdesk"} 1`,
		`target_retry_allowance{target="helpdesk"} 60`, `approval_seconds_count{target="helpdesk"} 1`, `dispatch_seconds_count{target="helpdesk"} 2`,
		`attempt_seconds_count{target="helpdesk"} 2`, `http_request_seconds_count{route="/v1/operations",status="201"} 3`, `executor_alive 1`,
	} {
		harness.Eventually(t, line, func() bool {
			scraped = harness.Get(t, "http://"+address+"/metrics").Want(http.StatusOK).Body
			return strings.Contains(scraped, "countersign_"+line+"\n")
		})
	}
	if strings.Contains(scraped, `countersign_oldest_operation_age_seconds{state="unknown",target="helpdesk"} 0`+"\n") {
		t.Error("the unknown outcome has no age")
	}
	if !regexp.MustCompile(`msg=attempt_applied id=` + traced.ID + ` .*operation_id=traced`).MatchString(sys.Replica.Log()) {
		t.Errorf("the log does not name the operation:\n%s", sys.Replica.Log())
	}
	harness.Get(t, sys.URL+"/metrics").Want(http.StatusNotFound)

	rules, err := os.ReadFile("../../deploy/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`countersign_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(scraped, "# TYPE "+name+" ") {
			t.Errorf("an example alert uses %s, which is not exposed", name)
		}
	}
}

func TestProfilerIsServedOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddr(t)
	profile := "http://" + address + "/debug/pprof/profile?seconds=1"
	sys := harness.Start(t, helpdesk.Config+"metrics_listen: "+address)
	harness.Get(t, profile).Want(http.StatusNotFound)

	sys.Replica.Stop()
	sys.Command("serve", "--profiler").AwaitReady(sys.URL)
	harness.Get(t, profile).Want(http.StatusOK)
}
