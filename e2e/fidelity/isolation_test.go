package fidelity_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// Agents contact outside hosts by default. So the test binary runs itself again in a network namespace that has
// nothing but loopback, and all that the tasks need is started in there.

const isolatedVariable = "COUNTERSIGN_TEST_ISOLATED"

// statusNoNamespace is the exit status when the system gives us a namespace, but no rights in it.
const statusNoNamespace = 77

// isolated is true in that second run.
var isolated = os.Getenv(isolatedVariable) != ""

// runIsolated runs the tests again in the namespace, and fails if they do.
func runIsolated(t *testing.T) {
	// The build may need the network, so it is done out here.
	buildDir := filepath.Dir(filepath.Dir(harness.Binary(t)))

	cmd := exec.CommandContext(t.Context(), os.Args[0], slices.DeleteFunc(slices.Clone(os.Args[1:]), isLogFlag)...)
	cmd.Args = append(cmd.Args, "-test.count=1") // this process does the repeating
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", harness.BuildDirVariable+"="+buildDir)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := startInNamespace(cmd); err != nil {
		t.Log(err)
		programs.Missing(t, "a network namespace")
	}
	err := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == statusNoNamespace {
		programs.Missing(t, "a network namespace")
	}
	must(t, err)
}

// isLogFlag finds the flag for go test's cache, whose file two processes cannot share.
func isLogFlag(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") }

// wantOnlyLoopback ends the test if anything but loopback is up.
func wantOnlyLoopback(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			t.Fatalf("agents may not run here, since the network interface %s is up", each.Name)
		}
	}
}
