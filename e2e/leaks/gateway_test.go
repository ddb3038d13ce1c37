package leaks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// The values of `refine` that the suite compares.
const (
	asImported    = ""
	withoutLabels = `"*": {labels: null, egress_to: null},`
)

// gateway is Countersign in front of the servers.
type gateway struct {
	*harness.System
	servers  servers
	refine   string
	approver *harness.Visitor
}

// startGateway gives each scenario an agent of its name, since one agent's calls share a trail.
func startGateway(t *testing.T, s servers, refine string, agents ...string) *gateway {
	var config strings.Builder
	fmt.Fprintf(&config, "include: [mcp-tools.yaml]\nrefine: {%s}\nagents:\n", refine)
	for _, agent := range agents {
		fmt.Fprintf(&config, "  %s: {tools: ['*'], wait: 1m}\n", agent)
	}
	sys := harness.New(t, config.String())
	must(t, os.WriteFile(filepath.Join(sys.Dir, "mcp-tools.yaml"), s.imported, 0o600))
	sys.Serve()
	sys.DB() // The first call connects, so it must come before the scenarios run side by side.
	return &gateway{System: sys, servers: s, refine: refine, approver: sys.SignIn(harness.Approver)}
}

// The test watches the database, because asking the agent API would count as telling the agent.

// waiting returns an agent's operations that wait for a person, oldest first.
func (g *gateway) waiting(t *testing.T, agent string) (ids []string) {
	must(t, g.DB().Select(&ids, `SELECT id FROM operations WHERE agent = $1 AND state = 'pending' ORDER BY created_at`, agent))
	return ids
}

// passTime moves the clock. Under `retain`, it then waits until every reply is erased.
func (g *gateway) passTime(t *testing.T, by time.Duration) {
	g.Advance(by)
	if strings.Contains(g.refine, "retain") {
		harness.Eventually(t, "the replies to be erased", func() bool {
			return g.Count(`SELECT count(*) FROM operations WHERE NOT erased`) == 0
		})
	}
}
