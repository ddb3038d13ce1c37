package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// spanFlushTimeout is how long a collector can hold up a shutdown.
const spanFlushTimeout = 3 * time.Second

// startTracing exports spans if the standard OTEL_ variables ask for that. flush sends the last ones.
// As the specification says, a value that cannot be used gives a warning, and counts as not set.
func startTracing(ctx context.Context, log *slog.Logger) (flush func()) {
	if !wantsTracing(log) {
		return func() {}
	}
	warnAs := func(message string) {
		otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn(message, "error", err) }))
	}
	// The SDK reports the variables that it reads itself, such as the sampler, through this handler.
	warnAs("an OTEL_ variable is ignored")
	exporter, err := spanExporter(ctx, log)
	if err != nil {
		log.Warn("tracing is off, because the OTEL_EXPORTER_OTLP_ variables cannot be used", "error", err)
		return func() {}
	}
	name := attribute.String("service.name", "countersign")
	version := attribute.String("service.version", buildVersion())
	service, err := resource.New(ctx,
		resource.WithTelemetrySDK(), resource.WithAttributes(name, version), resource.WithFromEnv())
	if err != nil {
		log.Warn("a part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	warnAs("spans could not be exported")
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), spanFlushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}
}

func wantsTracing(log *slog.Logger) bool {
	if otelChoice(log, "OTEL_SDK_DISABLED", "true", "false") == "true" {
		return false
	}
	if exporter := otelChoice(log, "OTEL_TRACES_EXPORTER", "otlp", "none"); exporter != "" {
		return exporter == "otlp"
	}
	endpoint := os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") + os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
	return strings.TrimSpace(endpoint) != ""
}

// spanExporter chooses the protocol. The exporters read the other variables themselves.
func spanExporter(ctx context.Context, log *slog.Logger) (sdktrace.SpanExporter, error) {
	protocol := cmp.Or(
		otelChoice(log, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf", "grpc"),
		otelChoice(log, "OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf", "grpc"),
	)
	if protocol == "grpc" {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

// otelChoice returns the first supported value in a comma-separated variable, or "". It warns of unsupported ones.
func otelChoice(log *slog.Logger, name string, supported ...string) (chosen string) {
	for value := range strings.SplitSeq(strings.ToLower(os.Getenv(name)), ",") {
		value = strings.TrimSpace(value)
		if slices.Contains(supported, value) {
			chosen = cmp.Or(chosen, value)
		} else if value != "" {
			log.Warn("a value of "+name+" is not supported, and is ignored", "value", value, "supported",
				strings.Join(supported, ", "))
		}
	}
	return chosen
}
