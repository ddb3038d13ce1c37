// Package isolation keeps agents and browsers from outside hosts, which they contact by default. The test binary runs
// itself again in a network namespace that has nothing but loopback, and all that the tests need is started in there.
package isolation

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
	"github.com/countersign/countersign/internal/testing/pgtest"
)

const isolatedVariable = "COUNTERSIGN_TEST_ISOLATED"

// statusNoNamespace is the exit status when the system gives us a namespace, but no rights in it.
const statusNoNamespace = 77

// Inside is true in the second run.
var Inside = os.Getenv(isolatedVariable) != ""

// Main is harness.Main for a package whose tests call Rerun.
func Main(m *testing.M) int {
	if !Inside {
		return harness.Main(m)
	}
	if err := raiseLoopback(); err != nil {
		fmt.Fprintln(os.Stderr, "bring loopback up:", err)
		return statusNoNamespace
	}
	status, err := runWithOwnPostgres(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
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

// Rerun runs the tests again in the namespace, and fails if they do.
func Rerun(t *testing.T) {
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
	if err != nil {
		t.Fatal(err)
	}
}

// isLogFlag finds the flag for go test's cache, whose file two processes cannot share.
func isLogFlag(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") }

// WantOnlyLoopback ends the test if anything but loopback is up.
func WantOnlyLoopback(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			t.Fatalf("agents may not run here, since the network interface %s is up", each.Name)
		}
	}
}
