package harness

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/countersign/countersign/e2e/internal/programs"
)

// releasedCommit is the latest release.
const releasedCommit = "c557e6a522c07b91dbb29ab34ba6034e8444151c"

func (s *System) binary() string {
	s.t.Helper()
	if !s.Released {
		return Binary(s.t)
	}
	path, err := buildReleased()
	must(s.t, err)
	return path
}

// buildReleased leaves out the race detector, since nothing that it found could be mended.
// A release never changes, so its binary is kept from one run to the next.
var buildReleased = sync.OnceValues(func() (string, error) {
	return buildOnce(programs.Cached("release-"+releasedCommit), func(path string) error {
		source, err := os.MkdirTemp(buildDir, "released-source-")
		if err != nil {
			return err
		}
		if err := exportCommit(releasedCommit, source); err != nil {
			return fmt.Errorf("export the released commit, which needs a clone with its history: %w", err)
		}
		if err := goBuild(source, path, false); err != nil {
			return fmt.Errorf("build the released countersign: %w", err)
		}
		return nil
	})
})

func exportCommit(commit, to string) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.Command("git", "archive", "--format=zip", "-0", commit)
	cmd.Dir, cmd.Stderr = root, &complaint
	archive, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("git archive: %w: %s", err, &complaint)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(to, files)
}
