// Package programs finds and runs the outside programs that tests need.
package programs

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// skipsVariable names a file that `make test` prints at the end, because
// go test shows skips only with -v.
const skipsVariable = "COUNTERSIGN_TEST_SKIPS"

// knownAs lists a program's names, best first.
var knownAs = map[string][]string{
	"chromium": {
		"chromium-headless-shell", // It has no browser window to draw, and so takes much less CPU.
		"chromium",
		"chromium-browser",
		"google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	},
}

// Cached returns a path in the folder where .ci/tools installs.
func Cached(path ...string) string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return filepath.Join(cache, "countersign-tools", filepath.Join(path...))
}

// Find returns the path of a program, looking on the PATH and then where
// .ci/tools installs. If there is none, it calls Missing.
func Find(t testing.TB, name string) string {
	t.Helper()
	candidates := []string{name, "/usr/sbin/" + name, Cached("conda", "bin", name)}
	for _, candidate := range slices.Concat(knownAs[name], candidates) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name)
	return ""
}

// Missing ends a test that cannot run without what: a failure with CI=true,
// and otherwise a skip that `make test` lists.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and no test may skip in CI", what)
	}
	if path := os.Getenv(skipsVariable); path != "" {
		if err := appendLine(path, fmt.Sprintf("  %s needs %s", t.Name(), what)); err != nil {
			t.Fatalf("record the skip: %v", err)
		}
	}
	t.Skipf("SKIPPED: %s is not installed; `make test` installs it where it can", what)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, line)
	return err
}
