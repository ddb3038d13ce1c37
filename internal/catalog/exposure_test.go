package catalog_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
)

func TestServerIsNotGivenAFolderThatHoldsOurFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	at := func(path string) string { return filepath.Join(home, path) }
	err := errors.Join(
		os.MkdirAll(at("gateway/docs"), 0o700), os.Mkdir(at("tools"), 0o700), os.Mkdir(at("var"), 0o700), os.Symlink(at("gateway"), at("link")),
		os.WriteFile(at("tools/more.yaml"), []byte("agents: {}"), 0o600), os.WriteFile(at("gateway/countersign.yaml"), nil, 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	for server, exposed := range map[string]string{
		`command: [files, "~"]`:                                 "countersign.yaml",
		`command: [files, /]`:                                   "countersign.yaml",
		`command: [files, HOME/link]`:                           "countersign.yaml",
		`command: [files, --root=HOME/gateway/docs/..]`:         "countersign.yaml",
		`command: [files, "file://HOME/gateway"]`:               "countersign.yaml",
		`command: [docker, run, -v, "HOME/gateway:/work:ro"]`:   "countersign.yaml",
		`command: [files], cwd: .`:                              "countersign.yaml",
		`command: [files, ..], cwd: docs`:                       "countersign.yaml",
		`command: [files, HOME/tools]`:                          "more.yaml",
		`command: [files, HOME/var]`:                            "var/data",
		`command: [files, ../../..]`:                            "var/data",
		`command: [files, ., "https://example.com/", HOME/ga]`:  "",
		`command: [files, ., HOME/gateway/docs], cwd: docs`:     "",
		`command: [node, HOME/gateway/server.js, "~/Pictures"]`: "",
	} {
		source := "include: [../tools/more.yaml]\ndata_dir: ../var/data\ntargets: {files: {mcp: {" + strings.ReplaceAll(server, "HOME", home) + "}}}"
		c, err := catalog.Parse(at("gateway/countersign.yaml"), []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		c.CheckServerFolders()
		said := fmt.Sprint(c.Err())
		if exposed == "" && c.Err() != nil || exposed != "" && !strings.Contains(said, exposed+", so an agent could") {
			t.Errorf("%s: got %s", server, said)
		}
	}
}
