package deploy_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/titled"
)

func TestStorageRetentionOutlivesItsTool(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"renamed": harness.Edit(storageConfig, "secret", "private"),
		"removed": harness.Edit(harness.Edit(storageConfig, ", secret]", "]"), "  secret: {<<: *tool, retain: 1h}\n", ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startStorage(t)
			r.agent.Create("old", "secret", titled.Params("Private title"))
			r.create("unlimited", "note")
			r.agent.Await("old", "succeeded")
			r.agent.Await("unlimited", "succeeded")
			r.Advance(40 * time.Minute)
			r.create("recent", "secret")
			r.agent.Await("recent", "succeeded")
			r.Reconfigure(config)
			r.Replica.Stop()
			r.Advance(40 * time.Minute)
			r.Restart()

			r.awaitErased("old")
			if r.Stores("Private title") || r.agent.Get("recent").Params == nil || r.agent.Get("unlimited").Params == nil {
				t.Error("the database holds erased content, or has lost content that was not due")
			}
			r.Target.Expect(3, 3)
			r.Command("audit", "verify").Succeeds()
		})
	}
}
