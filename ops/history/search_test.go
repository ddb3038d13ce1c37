package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/search"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// searchable stores operations, oldest first, whose words are everywhere, frequent, rare, or only in one stretch.
func searchable(t *testing.T, db pg.DB, random *rand.Rand) (stored []*lifecycle.Operation) {
	t.Helper()
	rows := pg.NewColumns(3)
	for n := range 600 {
		o := &lifecycle.Operation{Brief: lifecycle.Brief{ID: lifecycle.NewID(time.Unix(1_800_000_000+int64(n), 0)), Agent: []string{"busy", "quiet"}[n%9/8]}}
		o.Summary = "printer"
		for i, has := range []bool{random.IntN(5) == 0, random.IntN(25) == 0, random.IntN(120) == 0, n > 100 && n < 160} {
			if has {
				o.Summary += " " + []string{"refund", "政策", "toner", "outage"}[i]
			}
		}
		rows.Add(o.ID, o.Agent, []byte(search.TextOf(o)))
		stored = append(stored, o)
	}
	err := db.Exec(t.Context(), `
		INSERT INTO history (id, agent, operation_id, tool, run, created_at, since, version, state, target, revision, record, size,
			fingerprint, audience, attempts, is_read, erased, has_our_id, search_text)
		SELECT id, agent, id, 'tool', '', now(), now(), 1, 'rejected', 'target', 1, '', 0, '', '{}', 0, false, false, false, text
		FROM unnest($1::uuid[], $2::text[], $3::bytea[]) AS given(id, agent, text)`, pg.Args(rows)...)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestASearchFindsWhatReadingEverythingWould(t *testing.T) {
	db, random := migrated.Open(t), rand.New(rand.NewPCG(1, 2))
	stored := searchable(t, db, random)
	words := []string{"printer", "refund", "政", "toner", "outage", "re", "absent", stored[40].ID.String()[28:]}
	for range 400 {
		f := finder{
			db: db.AdHoc(), filters: &pg.Where{}, words: []string{words[random.IntN(len(words))], words[random.IntN(3)]}[:1+random.IntN(2)],
			order: "ASC", limit: 1 + random.IntN(30), reach: reach{1 + random.IntN(60), 1 + random.IntN(60), random.IntN(30)},
		}
		agent, cursor := []string{"", "busy", "quiet"}[random.IntN(3)], random.IntN(len(stored))
		candidates := slices.Clone(stored[cursor+1:])
		if random.IntN(2) == 0 {
			f.bounds = []bound{{">", stored[cursor].ID}}
		} else {
			f.bounds = []bound{{"<", stored[cursor].ID}}
			f.order, candidates = "DESC", slices.Clone(stored[:cursor])
			slices.Reverse(candidates)
		}
		addBounds(f.filters, f.bounds...)
		if agent != "" {
			f.filters.Add("o.agent = ?", agent)
		}
		var want []uuid.UUID
		for _, o := range candidates {
			lacks := func(word string) bool {
				return !strings.Contains(o.Summary, word) && !strings.HasSuffix(o.ID.String(), word)
			}
			if (agent == "" || agent == o.Agent) && !slices.ContainsFunc(f.words, lacks) && len(want) < f.limit {
				want = append(want, o.ID)
			}
		}
		name := fmt.Sprintf("%q of %q, %s from %d, %+v", f.words, agent, f.order, cursor, f.reach)

		if err := f.find(t.Context()); err != nil {
			t.Fatalf("%s: %v", name, err)
		}

		if got := idsOf(f.rows); !slices.Equal(got, want) {
			t.Fatalf("%s: found %v, want %v", name, got, want)
		}
	}
}

func TestCommonGramsAreLeftOutOnlyIfTheOthersFindFew(t *testing.T) {
	db := migrated.Open(t)
	searchable(t, db, rand.New(rand.NewPCG(1, 2)))
	// The 59 entries with "outage" are all older than the sample. That word has four trigrams, and "printer" five.
	for few, want := range map[int]int{59: 4, 58: 9} {
		f := finder{db: db.AdHoc(), words: []string{"printer", "outage"}, reach: reach{fewCandidates: few}}
		if got, err := f.neededTrigrams(t.Context()); err != nil || len(got) != want {
			t.Errorf("if %d are few, it asks for %v, want %d trigrams: %v", few, got, want, err)
		}
	}
}

func TestTheIndexIsAskedOnlyWhereItIsQuickerThanReadingOn(t *testing.T) {
	for _, c := range []struct {
		name, word    string
		found, stored int
		want          bool
	}{
		{"no match nearby", "toner", 0, 10_000_000, true},
		{"a rare word in a short history", "toner", 2, 200_000, true},
		{"a rare word in a long history", "toner", 2, 10_000_000, false},
		{"a page that is nearly full", "toner", 40, 10_000, false},
		{"a word too short for the index", "to", 2, 200_000, false},
		{"one Chinese character", "政", 2, 200_000, true},
	} {
		f := finder{words: []string{"printer", c.word}, limit: 51, reach: usualReach, rows: make([]listed, c.found)}
		if got := f.indexIsQuicker(float64(c.stored)); got != c.want {
			t.Errorf("%s: the index is quicker: %v, want %v", c.name, got, c.want)
		}
	}
}
