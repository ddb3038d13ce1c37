// Package conversations_test does whole tasks over MCP: equal calls, errors, waiting, order, and servers with state.
package conversations_test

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
