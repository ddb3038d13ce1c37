// Package chaos_test tests that no write is duplicated or lost under load and random faults.
package chaos_test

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
