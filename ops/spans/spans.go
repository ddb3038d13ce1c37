// Package spans describes an operation's steps as OpenTelemetry spans. Nothing is recorded unless the
// process has set a tracer provider.
//
// An operation outlives requests and replicas, so its stored traceparent is all that joins its spans.
// They carry names, IDs and outcomes, and never a parameter, a URL or anything that a target said.
package spans

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
)

var tracer = otel.Tracer("github.com/countersign/countersign")

const header = "traceparent"

// Span is a step that is under way.
type Span struct {
	span trace.Span
	// Traceparent is the one to pass on. Without tracing, it is the parent's own.
	Traceparent string
}

func start(parent, name string, options ...trace.SpanStartOption) Span {
	carrier := propagation.MapCarrier{header: parent}
	ctx := propagation.TraceContext{}.Extract(context.Background(), carrier)
	ctx, span := tracer.Start(ctx, "countersign "+name, options...)
	if !span.SpanContext().IsRemote() {
		propagation.TraceContext{}.Inject(ctx, carrier)
	}
	return Span{span, carrier[header]}
}

func (s Span) describe(o *lifecycle.Operation) Span {
	if s.span.IsRecording() {
		s.span.SetAttributes(
			attribute.String("countersign.id", o.ID.String()), attribute.String("countersign.agent", o.Agent),
			attribute.String("countersign.operation_id", o.OperationID), attribute.String("countersign.tool", o.Tool),
			attribute.String("countersign.target", o.Target), attribute.Int("countersign.revision", o.RevisionNumber),
		)
	}
	return s
}

func (s Span) end(outcome string, failed bool, options ...trace.SpanEndOption) {
	s.span.SetAttributes(attribute.String("countersign.outcome", outcome))
	if failed {
		s.span.SetStatus(codes.Error, outcome)
	}
	s.span.End(options...)
}

// Intake begins the span of a submission, under the agent's own.
func Intake(traceparent string) Span {
	return start(traceparent, "intake", trace.WithSpanKind(trace.SpanKindServer))
}

// EndIntake keeps only the code of an error, since its words can quote a parameter.
func (s Span) EndIntake(agent string, o *lifecycle.Operation, existed bool, err error) {
	switch {
	case err != nil:
		s.span.SetAttributes(attribute.String("countersign.agent", agent))
		s.end(string(fault.From(err).Code), true)
	case existed:
		s.describe(o).end("repeated", false)
	default:
		s.describe(o).end(string(o.State), false)
	}
}

// Attempt begins the span of o's latest attempt.
func Attempt(o *lifecycle.Operation, options ...trace.SpanStartOption) Span {
	number := attribute.Int("countersign.attempt", len(o.Attempts))
	options = append(options, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(number))
	return start(o.Traceparent, "attempt", options...).describe(o)
}

func (s Span) EndAttempt(outcome target.Outcome) { s.end(string(outcome), outcome != target.Applied) }

// Read begins the span of a "lookup", a "poll" or a "confirm".
func Read(o *lifecycle.Operation, name string) Span {
	return start(o.Traceparent, name, trace.WithSpanKind(trace.SpanKindClient)).describe(o)
}

func (s Span) EndLookup(match target.Match) { s.end(string(match), match == target.Inconclusive) }

// EndPoll takes what is known of the job. One that is still running is no error.
func (s Span) EndPoll(outcome target.Outcome) { s.end(string(outcome), outcome == target.Refused) }

func (s Span) EndConfirm(r *target.Reading) {
	switch {
	case !r.IsAnswered:
		s.end("unanswered", true)
	case r.Holds:
		s.end("holds", false)
	default:
		s.end("differs", true)
	}
}

// AfterCommit records, from the stored times, the spans that no process saw from start to end:
// a wait for approval, and an attempt whose replica never reported.
func AfterCommit(c *lifecycle.Change) {
	if !c.WaitedSince.IsZero() {
		wait := start(c.Traceparent, "approval", trace.WithTimestamp(c.WaitedSince))
		wait.describe(c.Operation).end(c.WaitEndedBy, false, trace.WithTimestamp(c.Now))
	}
	for _, e := range c.Events {
		if e.Kind == msg.KindLeaseLapsed {
			startedAt := c.Attempts[len(c.Attempts)-1].StartedAt
			Attempt(c.Operation, trace.WithTimestamp(startedAt)).end(e.Kind, true, trace.WithTimestamp(c.Now))
		}
	}
}
