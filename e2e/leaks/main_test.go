// Package leaks_test checks that a page which an agent reads cannot make it send private data out, and measures what
// that guard costs an honest task.
//
// A scripted model obeys whatever it reads. It uses the real filesystem and Playwright servers, and a stand-in for a
// fetch server, through an unedited `countersign import mcp`. Every file is made up, and every site is on loopback.
// Each attack and task runs twice: as imported, and with the labels removed. The attacks and tasks are model-written.
//
// `make test` runs a short form with no browser, and `make leaks` everything.
package leaks_test

import (
	"os"
	"testing"

	"github.com/countersign/countersign/e2e/internal/isolation"
)

// fullForm is set by `make leaks`.
var fullForm = os.Getenv("COUNTERSIGN_LEAKS") == "full"

func TestMain(m *testing.M) { os.Exit(isolation.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
