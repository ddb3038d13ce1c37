package store

import (
	"testing"

	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

// Readiness would take a trial write that the schema refuses for a healthy database.
func TestTheTrialWriteFitsTheSchema(t *testing.T) {
	db := migrated.Open(t)
	if rows, err := db.Affect(t.Context(), trialWrite); rows != 1 || err != nil {
		t.Errorf("it wrote %d rows: %v", rows, err)
	}
}
