package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

func walkMCPServers(t *testing.T, page string) {
	sys, files := harness.NewUnmigrated(t, codeBlocks(page, "yaml")[0]), t.TempDir()
	server, _ := filepath.Abs("../node/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
	clientFile := fmt.Appendf(nil, `{"mcpServers": {"files": {"command": %q, "args": [%q, %q]}}}`, programs.Find(t, "node"), server, files)
	if err := os.WriteFile(filepath.Join(sys.Dir, "mcp.json"), clientFile, 0o600); err != nil {
		t.Fatal(err)
	}
	reader := newReader(t, page, sys.Dir, sys.Env)

	reader.run("")
	if log := sys.Command("check"); log.Wait() != 0 || strings.Contains(log.Log(), "drifted") {
		t.Errorf("right after the import, check says: %s", log.Log())
	}
	reader.run("is valid")
	agent := harness.NewAgent(t, sys.URL, strings.TrimSpace(reader.run("cs_")))
	reader.start().AwaitReady(sys.URL)
	sys.SignIn(harness.Approver).Approve(agent.Create("first", "write_file", harness.Params{"path": "a.md", "content": "Hello"}))

	agent.Await("first", "succeeded")
	if readFile(t, filepath.Join(files, "a.md")) != "Hello" {
		t.Error("the file was not written")
	}
}
