package importing_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// server is an entry of mcp.json.
type server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// realServer is one of the protocol's reference servers.
func realServer(t *testing.T, name string, args ...string) server {
	t.Helper()
	script, _ := filepath.Abs("../node/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		programs.Missing(t, "e2e/node/node_modules")
	}
	return server{Command: programs.Find(t, "node"), Args: append([]string{script}, args...)}
}

func (s server) connect(t *testing.T, folder string) *sdk.ClientSession {
	t.Helper()
	command := exec.Command(s.Command, s.Args...)
	command.Dir = folder
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return connect(t, &sdk.CommandTransport{Command: command})
}

func TestFromAnMCPJSONToAFirstApprovedCall(t *testing.T) {
	t.Parallel()
	sys, graph := harness.New(t, including), filepath.Join(t.TempDir(), "graph.jsonl")
	docs := filepath.Join(sys.Dir, "docs")
	if err := os.Mkdir(docs, 0o700); err != nil {
		t.Fatal(err)
	}
	memory := realServer(t, "memory")
	memory.Env = map[string]string{"MEMORY_FILE_PATH": graph}
	servers := map[string]server{"files": realServer(t, "filesystem", "./docs"), "memory": memory, "everything": realServer(t, "everything")}
	file, _ := json.MarshalIndent(map[string]any{"mcpServers": servers}, "", "  ")
	writeFile(t, sys.Dir, "mcp.json", savedOnWindows(string(file))["UTF-16"])
	direct, before := map[string]*sdk.ClientSession{}, map[string]*sdk.Tool{}
	for name, server := range servers {
		direct[name] = server.connect(t, sys.Dir)
		maps.Copy(before, firstPage(t, direct[name]))
	}

	report := runImport(t, sys, "mcp", "mcp.json")
	if want := fmt.Sprintf("Imported %d tools, and left out 0.\n", len(before)); report != want {
		t.Fatalf("the report is %q, want %q", report, want)
	}
	if check := sys.Command("check"); !strings.Contains(check.Succeeds(), "is valid") || strings.Contains(check.Log(), "drifted") {
		t.Fatal(check.Log())
	}
	sys.Serve()
	agent := sys.Agent("helper")
	gateway := connectPlain(t, sys, agent)
	wantSameTools(t, before, firstPage(t, gateway))

	approve := func(tool string, arguments harness.Params, path string) string {
		t.Helper()
		go func() { _, _ = gateway.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments}) }()
		harness.Eventually(t, tool+" to wait for approval", func() bool { return len(agent.List("state=pending").Operations) == 1 })
		if _, err := os.Stat(path); err == nil {
			t.Fatalf("%s was written before the approval", path)
		}
		op := agent.List("state=pending").Operations[0]
		sys.SignIn(harness.Approver).Approve(op)
		agent.Await(op.OperationID, "succeeded")
		written, _ := os.ReadFile(path)
		return string(written)
	}
	note := filepath.Join(docs, "note.txt")
	if got := approve("write_file", harness.Params{"path": note, "content": "Café ${HOME} {{ 1 }}"}, note); got != "Café ${HOME} {{ 1 }}" {
		t.Errorf("the file holds %q", got)
	}
	entity := harness.Params{"name": "Printer", "entityType": "device", "observations": []string{"jams"}}
	if got := approve("create_entities", harness.Params{"entities": []any{entity}}, graph); strings.Count(got, "Printer") != 1 {
		t.Errorf("the graph holds %q", got)
	}

	for _, read := range []struct {
		server string
		call   sdk.CallToolParams
	}{
		{"files", sdk.CallToolParams{Name: "read_text_file", Arguments: harness.Params{"path": note}}},
		{"files", sdk.CallToolParams{Name: "list_allowed_directories"}},
		{"memory", sdk.CallToolParams{Name: "read_graph"}},
		{"everything", sdk.CallToolParams{Name: "get-sum", Arguments: harness.Params{"a": 1.5, "b": 2}}},
		{"everything", sdk.CallToolParams{Name: "get-tiny-image"}},
	} {
		if got, want := contentOf(t, gateway, read.call), contentOf(t, direct[read.server], read.call); got != want {
			t.Errorf("%s gives\n%.300s\nand directly\n%.300s", read.call.Name, got, want)
		}
	}
}

func contentOf(t *testing.T, session *sdk.ClientSession, call sdk.CallToolParams) string {
	t.Helper()
	var content []byte
	harness.Eventually(t, "an answer from a server that may be slow to start", func() bool {
		result, err := session.CallTool(t.Context(), &call)
		if err != nil || result.IsError {
			t.Fatalf("%s: %+v, %v", call.Name, result, err)
		}
		content, _ = json.Marshal(result.Content)
		op, _ := result.Meta["countersign/operation"].(map[string]any)
		return op["final"] != false
	})
	return string(content)
}

// wantSameTools compares names, descriptions, read-only hints and schemas, apart from what the manual says is added.
func wantSameTools(t *testing.T, before, after map[string]*sdk.Tool) {
	t.Helper()
	delete(after, "countersign_get")
	delete(after, "countersign_cancel")
	if got, want := slices.Sorted(maps.Keys(after)), slices.Sorted(maps.Keys(before)); !slices.Equal(got, want) {
		t.Fatalf("the agent sees %q, and saw %q", got, want)
	}
	for name, was := range before {
		is := after[name]
		if is.Description != was.Description || is.Annotations.ReadOnlyHint != (was.Annotations != nil && was.Annotations.ReadOnlyHint) {
			t.Errorf("%s is %+v, and was %+v", name, is, was)
		}
		if got, want := withoutAdditions(is.InputSchema), withoutAdditions(was.InputSchema); !reflect.DeepEqual(got, want) {
			t.Errorf("%s takes\n%v\nand took\n%v", name, got, want)
		}
	}
}

func withoutAdditions(schema any) any {
	if object, ok := schema.(map[string]any); ok {
		maps.DeleteFunc(object, func(key string, value any) bool {
			return key == "$schema" || key == "additionalProperties" && value == false || strings.HasPrefix(key, "countersign_")
		})
		for _, child := range object {
			withoutAdditions(child)
		}
	}
	return schema
}
