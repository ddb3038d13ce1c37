package mcptargets_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// everything is a configuration with the server's tools, each taking any parameters. Only the slow one is a write.
func everything(target string) string {
	config := "targets: {everything: {timeout: 1m, mcp: " + target + "}}\ntools:\n"
	tools := []string{"echo", "get-tiny-image", "get-structured-content", "get-resource-links", "get-annotated-message", "get-env", slowTool}
	for _, tool := range tools {
		kind := "kind: read"
		if tool == slowTool {
			kind = "approval: [{count: 0}]"
		}
		config += fmt.Sprintf("  %[1]s: {description: A tool., %s, target: everything, params: {type: object, additionalProperties: true}, call: {tool: %[1]s, arguments: '{{ params }}'}}\n", tool, kind)
	}
	return config + "agents: {helper: {tools: [" + strings.Join(tools, ", ") + "]}}"
}

const slowTool = "trigger-long-running-operation"

func TestAnAgentGetsWhatTheServerItselfWouldGive(t *testing.T) {
	t.Parallel()
	node, script := realServer(t, "everything")
	address := harness.FreeAddr(t)
	_, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), node, script, "streamableHttp")
	server.Env = []string{"PORT=" + port}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	sys := harness.Start(t, everything("{url: http://"+address+"/mcp}"))
	harness.Eventually(t, "the server", func() bool { return harness.Get(t, "http://"+address).Err == nil })
	direct, fronted := connect(t, "http://"+address+"/mcp", ""), connect(t, sys.URL+"/mcp/plain", sys.Key("helper"))

	for tool, arguments := range map[string]harness.Params{
		"echo": {"message": "政策 <b>"}, "get-tiny-image": {}, "get-structured-content": {"location": "Chicago"},
		"get-resource-links": {"count": 2}, "get-annotated-message": {"messageType": "error", "includeImage": true}, slowTool: {"duration": 0, "steps": 1},
	} {
		want, got := direct.call(tool, arguments), fronted.call(tool, arguments)
		if want.IsError || got.IsError || asJSON(got.Content) != asJSON(want.Content) || asJSON(got.StructuredContent) != asJSON(want.StructuredContent) {
			t.Errorf("%s: got %s, want %s", tool, asJSON(got.CallToolResult), asJSON(want.CallToolResult))
		}
	}
	repeat := fronted.call(slowTool, harness.Params{"duration": 0, "steps": 1})
	wantIn(t, repeat.text, "Long running operation completed", "Not sent again")
}

func TestAServerThatWeRun(t *testing.T) {
	t.Parallel()
	node, script := realServer(t, "everything")
	// As under npx, the server is our grandchild. It notes its ID, and the calls that reach it.
	launcher := `tee -a calls | { sh -c 'echo $$ > pid; exec "$0" "$1"' "$0" "$1"; kill $$; }`
	const server = "{command: [sh, -c, %q, %q, %q], cwd: %q, shared: true, env: {MODE: plain, OWN_TOKEN: '${TARGET_TOKEN}'}}"
	dir := t.TempDir()
	sys := harness.Start(t, everything(fmt.Sprintf(server, launcher, node, script, dir)))
	agent := sys.Agent("helper")
	plain := connect(t, sys.URL+"/mcp/plain", agent.Key)
	runningServer := func() int {
		wantIn(t, plain.call("echo", harness.Params{"message": "there"}).text, "Echo: there")
		pid, _ := strconv.Atoi(strings.TrimSpace(readFile(t, dir, "pid")))
		if pid <= 0 {
			t.Fatal("the server left no ID")
		}
		return pid
	}
	slowCalls := func() int { return strings.Count(readFile(t, dir, "calls"), slowTool) }

	var env map[string]string
	_ = json.Unmarshal([]byte(plain.call("get-env", nil).text), &env)
	shellsAndNetworks := regexp.MustCompile(`(?i)^(PWD|SHLVL|_)$|_PROXY$|CERT|SSL|CA_BUNDLE`)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), shellsAndNetworks.MatchString)
	if fmt.Sprint(names) != "[HOME MODE OWN_TOKEN PATH]" || env["OWN_TOKEN"] != "[redacted]" || sys.Stores(harness.TargetToken) {
		t.Errorf("its environment is %v", env)
	}

	killed := runningServer()
	agent.Create("slow", slowTool, harness.Params{"duration": 600, "steps": 1})
	harness.Eventually(t, "the call to arrive", func() bool { return slowCalls() == 1 })
	_ = syscall.Kill(killed, syscall.SIGKILL)
	sys.SignIn(harness.Operator).Open(agent.Await("slow", "unknown")).WantText("the server exited")
	restarted := runningServer()
	if restarted == killed || slowCalls() != 1 {
		t.Errorf("the server %d gave way to %d, and got the call %d times", killed, restarted, slowCalls())
	}

	sys.Restart()
	harness.Eventually(t, "the server to end when we stop", func() bool { return !harness.ProcessRuns(restarted) })
	busy := runningServer()
	agent.Create("slow-2", slowTool, harness.Params{"duration": 601, "steps": 1}) // Its timer would keep node alive without any input.
	harness.Eventually(t, "the call to arrive", func() bool { return slowCalls() == 2 })
	sys.Replica.Kill()
	harness.Eventually(t, "the server to end when we are killed", func() bool { return !harness.ProcessRuns(busy) })
}

func TestAServerIsNotGivenTheFolderOfOurConfiguration(t *testing.T) {
	t.Parallel()
	sys := harness.New(t, everything("{command: [server], cwd: .}"))
	wantIn(t, sys.Command("serve").Fails(), "targets.everything.mcp.cwd", "give the server a narrower folder")
	wantIn(t, sys.Command("check", "--offline").Fails(), "targets.everything.mcp.cwd", "give the server a narrower folder")
}
