package embeddedpg

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEachCopyOfTheDataGetsANewID(t *testing.T) {
	root := t.TempDir()
	live, backup := filepath.Join(root, "live"), filepath.Join(root, "backup")
	must(t, os.MkdirAll(filepath.Join(live, dataDir), 0o700))
	idOf := func() string {
		dir, err := os.Open(live)
		must(t, err)
		defer dir.Close()
		id, err := (&cluster{dir: dir}).folderID()
		must(t, err)
		return id
	}
	run := func(script string) {
		must(t, exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", live, backup).Run())
	}

	first := idOf()
	run(`cp -a "$1" "$2"; mv "$1" "$1.moved"; mv "$1.moved" "$1"; chmod -R go+r "$1"`)
	if again := idOf(); first != "" || again != "" {
		t.Fatalf("the original has the IDs %q and %q", first, again)
	}
	seen := map[string]bool{"": true}
	for _, putBack := range []string{`cp -a "$2/." "$1"`, `rm -r "$1"; cp -a "$2" "$1"`, `rm -r "$1"; mv "$2" "$1"`} {
		run(putBack)
		id := idOf()
		if seen[id] || idOf() != id {
			t.Errorf("after %s the ID is %q, and then %q", putBack, id, idOf())
		}
		seen[id] = true
	}
}
