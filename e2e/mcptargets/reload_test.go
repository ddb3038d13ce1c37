package mcptargets_test

import (
	"fmt"
	"net"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

const twoServers = `
targets:
  kept: {mcp: {%[1]s}, concurrency: %[2]d}
  changed: {mcp: {%[1]s, env: {TOKEN: token-%[2]d}}, timeout: 80s, concurrency: 2}
agents: {helper: {tools: ["*"]}}
tools:
  kept: &tool {description: Act., target: kept, params: {properties: {id: {type: string}}}, approval: [{count: 0}], call: {tool: act, arguments: "{{ params }}"}}
  changed: {<<: *tool, target: changed}
`

// Each process of the server has a connection of its own to the stand-in.
func TestReloadRestartsOnlyTheServerWhoseSettingsChanged(t *testing.T) {
	t.Parallel()
	server, arrived, release := mcptest.Start(t, mcptest.Options{Stdio: true, Revision: "2025-11-25"}), make(chan struct{}), make(chan struct{})
	var processOf sync.Map
	server.Handle("act", func(call mcptest.Call) (*sdk.CallToolResult, error) {
		processOf.Store(call.Arguments["id"], call.Conn)
		if call.Arguments["id"] == "in-flight" {
			close(arrived)
			<-release
		}
		return mcptest.Text("done"), nil
	})
	sys := harness.Start(t, fmt.Sprintf(twoServers, server.Setting(), 4))
	agent := sys.Agent("helper")
	act := func(id, tool string) net.Conn {
		agent.Await(agent.Create(id, tool, harness.Params{"id": id}).OperationID, "succeeded")
		process, _ := processOf.Load(id)
		return process.(net.Conn)
	}
	hasEnded := func(process net.Conn) bool {
		_, err := process.Write([]byte("\n"))
		return err != nil
	}
	kept, old := act("before-1", "kept"), act("before-2", "changed")
	agent.Create("in-flight", "changed", harness.Params{"id": "in-flight"})
	<-arrived

	sys.Reload(fmt.Sprintf(twoServers, server.Setting(), 5))

	restarted := act("after-1", "changed")
	close(release)
	agent.Await("in-flight", "succeeded")
	harness.Eventually(t, "the old process to end", func() bool { return hasEnded(old) })
	if restarted == old || act("after-2", "kept") != kept {
		t.Error("the wrong server was restarted")
	}
	sys.Replica.Stop()
	harness.Eventually(t, "both to end with the replica", func() bool { return hasEnded(kept) && hasEnded(restarted) })
}
