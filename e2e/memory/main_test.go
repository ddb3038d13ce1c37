// Package memory_test tests that the binary stays under a memory cap.
// The race detector's own memory would not fit, so its tests are not built with it.
package memory_test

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
