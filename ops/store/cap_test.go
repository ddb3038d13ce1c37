package store

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/approvals"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

var daily = approvals.Charge{Cap: "daily", Subject: []byte("all")}

// withCharges returns a store in which n charges of 0.1 count towards one total, beside as many that have stopped counting.
func withCharges(t testing.TB, n int) *Store {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, db := t.Context(), migrated.Open(t)
	err := db.Exec(pg.WithStatementTimeout(ctx, 10*time.Minute), `INSERT INTO cap_charges (operation, cap, subject, amount, until)
		SELECT gen_random_uuid(), 'daily', 'all', 0.1, now() + make_interval(days => 1 - n % 2 * 2) FROM generate_series(1, 2 * $1) AS n`, n)
	must(err)
	s := New(db, Config{}, nil)
	for more := true; more; must(err) {
		more, err = s.FoldCharges(ctx, 1000)
	}
	// The first read steps over the index entries that the folding left behind, and marks them for later reads to skip.
	if total, err := s.CapTotal(ctx, daily, uuid.Nil); err != nil || total.String() != fmt.Sprint(n/10) {
		t.Fatalf("the total is %s (%v)", total, err)
	}
	return s
}

func TestACapsTotalReadsNoHistory(t *testing.T) {
	s := withCharges(t, 10_000)
	var pages int
	err := s.db.Tx(t.Context(), func(tx pg.DB) error {
		var explained []byte
		var plans []struct {
			Plan struct {
				Hit int `json:"Shared Hit Blocks"`
			}
		}
		for range 2 { // The first also reads the catalog.
			if err := tx.Get(t.Context(), &explained, `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT cap_total('daily', 'all')`); err != nil {
				return err
			}
		}
		err := json.Unmarshal(explained, &plans)
		pages = plans[0].Plan.Hit
		return err
	})
	if err != nil || pages == 0 || pages > 30 {
		t.Errorf("it read %d pages (%v)", pages, err)
	}
}

func BenchmarkCapTotal(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		s := withCharges(b, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := s.CapTotal(b.Context(), daily, uuid.Nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
