package harness

import (
	"fmt"
	"testing"

	"github.com/countersign/countersign/internal/testing/porttest"
)

// FreeAddr returns a loopback host:port on which nothing listens, a different one at each call.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := porttest.Free()
	must(t, err)
	return fmt.Sprintf("127.0.0.1:%d", port)
}
