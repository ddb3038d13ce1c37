package restore_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/internal/audit/chain"
)

// BenchmarkArchive archives b.N copies of one real operation, which was for a person, in a run, and with a business key.
func BenchmarkArchive(b *testing.B) {
	sys, agent := withNotes(b, 0)
	agent = agent.For(sys.UserToken(harness.Approver))
	agent.Post(harness.Params{"operation_id": "model", "tool": "note", "run": "run-1", "params": harness.Params{"title": "The printer on floor 3 is jammed", "order": "1"}})
	model := agent.Await("model", "succeeded")
	sys.Replica.Stop()
	for done := 0; done < b.N; done += 5000 {
		copyOperation(b, sys, model.ID, done, min(5000, b.N-done))
	}
	b.ResetTimer()

	command := archive(sys)
	for !command.Exited() {
		time.Sleep(10 * time.Millisecond)
	}

	b.StopTimer()
	if command.Succeeds(); sys.Count(`SELECT count(*) FROM archived`) != b.N+1 {
		b.Fatal("not all were archived")
	}
	b.ReportMetric(float64(command.PeakMemory())/1024, "peak-MiB")
	b.ReportMetric(float64(sys.Count(`SELECT pg_total_relation_size('archived')`))/float64(b.N), "bytes-left/op")
}

// copyOperation gives each copy a chain of its own that verifies.
func copyOperation(b *testing.B, sys *harness.System, model string, first, count int) {
	var events []chain.Event
	if err := sys.DB().Select(&events, `SELECT * FROM events WHERE chain = $1 ORDER BY seq`, model); err != nil {
		b.Fatal(err)
	}
	var ids, heads []string
	var prevs, hashes, keys [][]byte
	for n := range count {
		var head chain.Head
		id, key := uuid.Must(uuid.NewV7()).String(), sha256.Sum256(fmt.Append(nil, first+n))
		for _, e := range events {
			e.Chain = id
			e = head.Append(e)
			prevs, hashes = append(prevs, append([]byte{}, e.Prev...)), append(hashes, e.Hash)
		}
		ids, heads, keys = append(ids, id), append(heads, base64.StdEncoding.EncodeToString(head.Hash)), append(keys, key[:])
	}
	const kept = "agent, tool, run, created_at, version, state, target, revision, result, audience, attempts, needs_operator, erased, since, format, format_version"
	sys.Tamper(strings.ReplaceAll(`
		WITH copies AS (SELECT * FROM unnest($2::uuid[], $3::text[], $4::bytea[]) WITH ORDINALITY AS c(id, head, key, n)),
		revised AS (INSERT INTO revisions SELECT c.id, number, key, content FROM copies c, revisions WHERE operation = $1::text::uuid),
		logged AS (
			INSERT INTO events SELECT c.id::text, seq, at, kind, actor, state, digest, note, evidence, evidence_hash, nullif(l.prev, ''), l.hash, message
			FROM unnest($5::bytea[], $6::bytea[]) WITH ORDINALITY AS l(prev, hash, i)
			JOIN copies c ON c.n = (i - 1) / $7 + 1 JOIN events e ON e.chain = $1 AND e.seq = (i - 1) % $7 + 1)
		INSERT INTO operations (id, operation_id, fingerprint, business_key, record, KEPT)
		SELECT c.id, gen_random_uuid(), key, key, replace(record::text, $8, head)::json, KEPT FROM copies c, operations o WHERE o.id = $1::text::uuid`, "KEPT", kept),
		model, pq.Array(ids), pq.Array(heads), pq.ByteaArray(keys), pq.ByteaArray(prevs), pq.ByteaArray(hashes),
		len(events), base64.StdEncoding.EncodeToString(events[len(events)-1].Hash))
}
