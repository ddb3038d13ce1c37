package deploy_test

import (
	"os"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestAnUpgradeFindsTheCopiesAndRefusalsThatAReleaseLeft(t *testing.T) {
	t.Parallel()
	sys := newProxiedSystem(t, releasedTeamConfig)
	statements, err := os.ReadFile("../testdata/release-2.sql")
	if err != nil {
		t.Fatal(err)
	}
	sys.DB().MustExec(string(statements) + `RESET ALL;
		UPDATE lineage SET (cluster, timeline, tables) = (SELECT * FROM database_place());
		UPDATE archived SET state = 'rejected';
		UPDATE operations SET erased = true, record = (record::jsonb || '{"erased":true}')::json WHERE strpos(record::text, '"undos":') > 0;
		CREATE TABLE erased_markers AS SELECT record->>'marker' AS marker FROM operations WHERE erased`)
	sys.Command("keys", "list").Succeeds()

	for query, want := range map[string]int{
		`SELECT count(*) FROM receipts_to_erase WHERE marker IN (SELECT marker FROM erased_markers)`:                     2,
		`SELECT count(*) FROM undos_to_erase JOIN operations ON id = operation WHERE undo_of IS NOT NULL`:                1,
		`SELECT count(*) FROM archived_refusals JOIN archived ON id = operation WHERE content = first_64_bits(contents)`: 1,
	} {
		if got := sys.Count(query); got != want {
			t.Errorf("%s gives %d, want %d", query, got, want)
		}
	}
	sys.Serve()
	harness.Eventually(t, "the rows of an HTTP target to be dropped", func() bool { return sys.Count(`SELECT count(*) FROM receipts_to_erase`) == 0 })
}
