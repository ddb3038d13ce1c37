package deploy_test

import (
	"context"
	"encoding/hex"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlptrace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
)

const agentTrace, agentSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"

// collector takes OTLP over HTTP and gRPC.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []*otlptrace.Span
	text  string
}

func startCollector(t *testing.T) *collector {
	c := &collector{}
	overHTTP := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request otlp.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err == nil && r.URL.Path == "/v1/traces" && proto.Unmarshal(body, &request) == nil {
			_, _ = c.Export(r.Context(), &request)
		}
	}))
	t.Cleanup(overHTTP.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	overGRPC := grpc.NewServer()
	otlp.RegisterTraceServiceServer(overGRPC, c)
	go func() { _ = overGRPC.Serve(listener) }()
	t.Cleanup(overGRPC.Stop)
	c.httpURL, c.grpcURL = overHTTP.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += request.String()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// steps gives each span as its name and outcome.
func (c *collector) steps() (steps []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range c.spans {
		for _, a := range span.Attributes {
			if a.Key == "countersign.outcome" {
				steps = append(steps, strings.TrimPrefix(span.Name, "countersign ")+" "+a.Value.GetStringValue())
			}
		}
	}
	return steps
}

func (c *collector) want(t *testing.T, steps ...string) {
	t.Helper()
	if got := c.steps(); !slices.Equal(got, steps) {
		t.Fatalf("the spans are %q, want %q", got, steps)
	}
}

func TestAnAgentsTraceShowsEachStepAcrossARestart(t *testing.T) {
	t.Parallel()
	c, sys := startCollector(t), harness.New(t, helpdesk.Config)
	sys.Env["OTEL_EXPORTER_OTLP_ENDPOINT"] = c.httpURL
	sys.Serve()
	agent := sys.Agent("helper").With("traceparent", "00-"+agentTrace+"-"+agentSpan+"-01")
	op := agent.Create("traced", "create_ticket", helpdesk.Ticket("it", "A private title"))
	agent.Submit("refused", "create_ticket", helpdesk.Ticket("a private queue", "B")).Want(http.StatusForbidden)
	sys.Replica.Stop()
	stopped := time.Now()
	sys.Env["OTEL_EXPORTER_OTLP_ENDPOINT"], sys.Env["OTEL_EXPORTER_OTLP_PROTOCOL"], sys.Env["OTEL_SERVICE_NAME"] = c.grpcURL, "grpc", "our-gateway"
	sys.Serve()
	sys.Target.OnWrite(harness.StoreThenDrop)
	sys.SignIn(harness.Approver).Approve(op)
	agent.Await("traced", "succeeded")
	sys.Replica.Stop()

	sys.Target.Expect(1, 1)
	c.want(t, "intake pending", "intake forbidden", "approval approved", "attempt unknown", "lookup hit")
	intake, approval, attempt := c.spans[0], c.spans[2], c.spans[3]
	for i, span := range c.spans {
		parent := hex.EncodeToString(intake.SpanId)
		if i < 2 {
			parent = agentSpan
		}
		if hex.EncodeToString(span.TraceId) != agentTrace || hex.EncodeToString(span.ParentSpanId) != parent {
			t.Errorf("this span is not under %s: %v", parent, span)
		}
	}
	if int64(approval.StartTimeUnixNano) > stopped.UnixNano() || int64(approval.EndTimeUnixNano) < stopped.UnixNano() {
		t.Errorf("the wait does not span the restart: %v", approval)
	}
	if sent := sys.Target.Writes()[0].Header.Get("traceparent"); sent != "00-"+agentTrace+"-"+hex.EncodeToString(attempt.SpanId)+"-01" {
		t.Errorf("the target saw %q, and not the attempt's span", sent)
	}
	if strings.Contains(c.text, "private") || !strings.Contains(c.text, op.ID) || !strings.Contains(c.text, "our-gateway") {
		t.Errorf("the collector got %s", c.text)
	}
}

func TestAnAttemptWhoseReplicaDiedStillHasASpan(t *testing.T) {
	t.Parallel()
	c, sys := startCollector(t), harness.New(t, helpdesk.Config+`targets: {helpdesk: {url: "${TARGET_URL}", timeout: 1s}}`)
	sys.Env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"], sys.Env["OTEL_BSP_SCHEDULE_DELAY"] = c.httpURL+"/v1/traces", "20"
	first, agent := sys.Serve(), sys.Agent("helper")
	sys.Target.OnWrite(harness.StoreThen(func(*harness.Exchange) {
		harness.Eventually(t, "the span of intake", func() bool { return len(c.steps()) > 0 })
		first.Kill()
	}))
	agent.Create("crash", "create_ticket", helpdesk.Ticket("facilities", "A"))
	first.Wait()
	sys.Advance(6 * time.Second) // The lease.
	sys.Serve()
	agent.Await("crash", "succeeded")
	sys.Replica.Stop()

	c.want(t, "intake queued", "attempt lease_lapsed", "lookup hit")
	if !slices.Equal(c.spans[0].TraceId, c.spans[2].TraceId) {
		t.Errorf("without an agent's trace, the spans have no trace in common: %v", c.spans)
	}
}

func TestTracingCanBeOffAndACollectorCanBeDown(t *testing.T) {
	t.Parallel()
	c, sys := startCollector(t), harness.New(t, helpdesk.Config)
	for id, env := range map[string][]string{
		"none": {c.httpURL, "none", ""}, "disabled": {c.httpURL, "otlp", "true"}, "down": {"http://" + harness.FreeAddr(t), "", ""},
	} {
		sys.Env["OTEL_EXPORTER_OTLP_ENDPOINT"], sys.Env["OTEL_TRACES_EXPORTER"], sys.Env["OTEL_SDK_DISABLED"] = env[0], env[1], env[2]
		sys.Serve()
		agent := sys.Agent("helper")
		agent.Create(id, "create_ticket", helpdesk.Ticket("facilities", id))
		agent.Await(id, "succeeded")
		sys.Replica.Stop()
		if strings.Contains(sys.Replica.Log(), "spans could not be exported") != (id == "down") {
			t.Errorf("%s: %s", id, sys.Replica.Log())
		}
	}
	c.want(t)

	unsupported := map[string]string{
		"OTEL_TRACES_EXPORTER": "console,otlp", "OTEL_SDK_DISABLED": "maybe", "OTEL_EXPORTER_OTLP_PROTOCOL": "carrier-pigeon",
		"OTEL_RESOURCE_ATTRIBUTES": "no-value", "OTEL_TRACES_SAMPLER": "xray",
	}
	maps.Copy(sys.Env, unsupported)
	sys.Serve()
	for _, warning := range []string{"value=console", "value=maybe", "value=carrier-pigeon", "OTEL_RESOURCE_ATTRIBUTES is ignored", "unsupported sampler"} {
		harness.Eventually(t, "a warning with "+warning, func() bool { return strings.Contains(sys.Replica.Log(), warning) })
	}
}
