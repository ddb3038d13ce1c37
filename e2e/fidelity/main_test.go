// Package fidelity_test checks that a task done through Countersign ends as it would without it.
//
// A real agent, Codex or Gemini CLI, does each task twice with real MCP servers: once directly, and once through an
// unedited `countersign import mcp`. A script stands in for its model, and another for the person who approves.
// The test then compares the target's final state, and what the model was told at each call. The tasks are model-written.
//
// `make test` runs a short form, and `make fidelity` every task.
package fidelity_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

// fullForm is set by `make fidelity`.
var fullForm = os.Getenv("COUNTERSIGN_FIDELITY") == "full"

func TestMain(m *testing.M) {
	if !isolated {
		os.Exit(harness.Main(m))
	}
	if err := raiseLoopback(); err != nil {
		fmt.Fprintln(os.Stderr, "bring loopback up:", err)
		os.Exit(statusNoNamespace)
	}
	status, err := runWithOwnPostgres(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(status)
}

// runWithOwnPostgres starts a server, since the one that other packages share is outside the namespace.
func runWithOwnPostgres(m *testing.M) (status int, err error) {
	server, err := pgtest.Start()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if err := os.Setenv(harness.PostgresVariable, server.URL()); err != nil {
		return 0, err
	}
	return harness.Main(m), nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
