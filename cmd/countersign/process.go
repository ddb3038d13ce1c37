package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/countersign/countersign/internal/logdedup"
)

// catchHangUps returns a channel that gets each SIGHUP, which then no longer ends the process. Those that come
// while one is unread count as one. It lasts until the process exits, so that it covers the shutdown too.
func catchHangUps() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// untilHangUp makes SIGHUP stop a command as cleanly as SIGTERM does. Under nohup it stays ignored.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// surviveClosedOutput makes a write to a closed standard output or error fail,
// where by default it ends the process. Child processes would inherit signal.Ignore.
func surviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

const (
	// gcPercent is high because the live heap is usually a few megabytes. At Go's
	// default of 100, the collector would run dozens of times a second under load.
	gcPercent = 300
	// softMemoryLimit makes it run sooner when large bodies swell the live heap,
	// so that the process fits in 512 MiB.
	softMemoryLimit = 192 << 20
)

// tuneGC sets whichever of GOGC and GOMEMLIMIT the environment does not.
func tuneGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
}

// newLogger logs to standard error, with repeated warnings and errors counted. flush writes the last counts.
func newLogger(level slog.Level) (logger *slog.Logger, flush func()) {
	handler := logdedup.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return slog.New(handler), handler.Flush
}

// httpErrorLog gives all of net/http's lines one message, so that a flood of them is counted like any other.
func httpErrorLog(logger *slog.Logger) *log.Logger { return log.New(httpErrorWriter{logger}, "", 0) }

type httpErrorWriter struct{ log *slog.Logger }

func (w httpErrorWriter) Write(line []byte) (int, error) {
	w.log.Warn("the HTTP server reported an error", "error", strings.TrimSpace(string(line)))
	return len(line), nil
}
