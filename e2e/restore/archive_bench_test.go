package restore_test

import (
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// BenchmarkArchive archives b.N copies of one real operation, which was for a person, in a run, and with a business key.
func BenchmarkArchive(b *testing.B) {
	sys, agent := withNotes(b, 0)
	agent = agent.For(sys.UserToken(harness.Approver))
	agent.Post(harness.Params{"operation_id": "model", "tool": "note", "run": "run-1", "params": harness.Params{"title": "The printer on floor 3 is jammed", "order": "1"}})
	model := agent.Await("model", "succeeded")
	const atOnce = 50_000
	for done := 0; done < b.N; done += atOnce {
		sys.CopyHistory(model, min(atOnce, b.N-done))
	}
	sys.Replica.Stop()
	b.ResetTimer()

	command := archive(sys)
	peak := command.WatchMemory()

	b.StopTimer()
	command.Succeeds()
	if sys.Count(`SELECT count(*) FROM archived`) != b.N+1 {
		b.Fatal("not all were archived")
	}
	b.ReportMetric(float64(peak), "peak-MB")
	b.ReportMetric(float64(sys.Count(`SELECT pg_total_relation_size('archived')`))/float64(b.N), "bytes-left/op")
}
