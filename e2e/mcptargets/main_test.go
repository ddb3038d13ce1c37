// Package mcptargets_test tests MCP servers as targets: the real filesystem, memory and everything servers, and ones that misbehave.
package mcptargets_test

import (
	"os"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.RelayIfChild()
	os.Exit(harness.Main(m))
}
