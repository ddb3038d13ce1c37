// Package fidelity_test checks that a task done through Countersign ends as it would without it.
//
// A real agent, Codex or Gemini CLI, does each task twice with real MCP servers: once directly, and once through an
// unedited `countersign import mcp`. A script stands in for its model, and another for the person who approves.
// The test then compares the target's final state, and what the model was told at each call. The tasks are model-written.
//
// `make test` runs a short form, and `make fidelity` every task.
package fidelity_test

import (
	"os"
	"testing"

	"github.com/countersign/countersign/e2e/internal/isolation"
)

// fullForm is set by `make fidelity`.
var fullForm = os.Getenv("COUNTERSIGN_FIDELITY") == "full"

func TestMain(m *testing.M) { os.Exit(isolation.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
