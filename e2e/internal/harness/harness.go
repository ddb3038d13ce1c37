// Package harness runs the built countersign binary for tests. It knows the product only as its users
// do: by commands, configuration, the agent API and the console's forms.
//
//	sys := harness.Start(t, config)
//	sys.Target.OnWrite(harness.StoreThenDrop)
//	agent := sys.Agent("helper")
//	op := agent.Create("op-1", "create_ticket", harness.Params{"title": "Printer"})
//	sys.SignIn(harness.Approver).Approve(op)
//	agent.Await("op-1", "succeeded")
//	sys.Target.Expect(1, 1)
//
// A call that returns a Reply never ends the test, so any goroutine may make it. Other calls end the
// test when they fail. Everything that a test starts is stopped with it.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/testing/pgtest"
)

// Patience bounds every wait. It is long because it says nothing of speed: the machine may be loaded.
const Patience = 90 * time.Second

// A wait polls less often as it grows longer, since many tests wait at once, and each poll takes CPU from the others.
const minPollInterval, maxPollInterval = 10 * time.Millisecond, 200 * time.Millisecond

// The share command sets these variables, so that several packages use one server and one build.
const (
	PostgresVariable = "COUNTERSIGN_TEST_POSTGRES"
	BuildDirVariable = "COUNTERSIGN_TEST_BUILD_DIR"
)

var buildDir string

// Main runs a package's tests with a PostgreSQL server and a place for the binary. Call it from TestMain.
// Under the share command it uses the shared ones, and otherwise it makes and deletes its own.
func Main(m *testing.M) int {
	buildDir = os.Getenv(BuildDirVariable)
	if buildDir != "" {
		return pgtest.MainOn(m, os.Getenv(PostgresVariable))
	}
	var err error
	buildDir, err = os.MkdirTemp("", "countersign-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(buildDir) }()
	return pgtest.Main(m)
}

// Binary returns the path of the countersign binary, which is built at the first call.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	path, err := buildOnce(filepath.Join(buildDir, "race-"+strconv.FormatBool(raceEnabled)), func(path string) error {
		return goBuild(root, path, raceEnabled)
	})
	if err != nil {
		return "", fmt.Errorf("build countersign: %w", err)
	}
	return path, dependOnSources(root)
})

// buildOnce returns the binary in dir, and calls compile if it is not there yet.
// A file lock makes other test processes wait for that build.
func buildOnce(dir string, compile func(path string) error) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock, err := os.Create(filepath.Join(dir, "build.lock"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "countersign")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := compile(path + ".partial"); err != nil {
		return "", err
	}
	return path, os.Rename(path+".partial", path)
}

func goBuild(source, path string, race bool) error {
	cmd := exec.Command("go", "build", "-race="+strconv.FormatBool(race), "-buildvcs=false", "-o", path, "./cmd/countersign")
	cmd.Dir = source
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func moduleRoot() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
}

// dependOnSources opens each source folder. go test caches a result by what the test process opened,
// and would otherwise report an old pass for a changed binary.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
}

// Eventually waits until done is true. what completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(done func() bool) bool {
	began := time.Now()
	for !done() {
		waited := time.Since(began)
		if waited > Patience {
			return false
		}
		time.Sleep(min(max(waited/5, minPollInterval), maxPollInterval))
	}
	return true
}

// AtOnce makes n calls, released together, and returns their results in order.
func AtOnce[T any](n int, call func(i int) T) []T {
	results := make([]T, n)
	start := make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	group.Wait()
	return results
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
