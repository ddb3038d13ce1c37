package history

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/search"
)

const (
	// maxQuery is the most characters of a search.
	maxQuery = 500
	// maxStrides bounds the reading in order, for a long page of a word that is only just frequent enough.
	maxStrides = 5
	// candidateCost is how many operations can be read in order in the time that the index takes to list one.
	candidateCost = 50
	// sampleSize is how many of the newest operations show which trigrams are common.
	sampleSize = 100
	// trigramsOf is spelled as the index spells it. Text that holds a word has all of that word's trigrams.
	trigramsOf  = `trigrams(` + indexedText + `)`
	indexedText = `o.search_text || ' ' || o.id::text::bytea`
	// aboutStored is PostgreSQL's estimate of the rows in history.
	aboutStored = `SELECT reltuples FROM pg_class WHERE oid = 'history'::regclass`
)

// reach says how far each step of a search goes. Tests use a short one.
type reach struct {
	// nearby is how many operations that pass the filters it reads first.
	nearby int
	// stride is how many it reads on, after a match, before it turns to the index. Each further one is twice as long.
	stride int
	// fewCandidates are quicker to read than to narrow down by common trigrams.
	fewCandidates int
}

var usualReach = reach{nearby: 2000, stride: 10_000, fewCandidates: 1000}

// finder is one search in progress. Each of its steps adds the matches that come after those in rows.
type finder struct {
	db pg.DB
	// filters are conditions on `operations o`, and bounds are those of them that are on its ID.
	filters *pg.Where
	bounds  []bound
	words   []string
	// order is that of the IDs: ASC or DESC.
	order string
	limit int
	reach

	rows []listed
}

// search finds the first rows that pass f's filters and hold all of the query's words.
func (r *Reader) search(ctx context.Context, query string, f finder) ([]listed, error) {
	if utf8.RuneCountInString(query) > maxQuery {
		return nil, fault.New(fault.InvalidRequest, msg.SearchTooLong(maxQuery))
	}
	f.words, f.reach = search.Terms(query), usualReach
	err := r.db.Bounded(ctx, func(tx pg.DB) error {
		f.db = tx
		return f.find(ctx)
	})
	return f.rows, err
}

// find reads in order for as long as that finds something and is the quicker way, and then asks the index.
//
// The index lists every match before any can be shown, so it is quick only for a rare word. Reading in order
// is quick only for a common one, or under narrow filters. PostgreSQL's statistics cannot tell which it is.
func (f *finder) find(ctx context.Context) error {
	if err := f.addFrom(ctx, f.filters, f.first(f.nearby)); err != nil || f.isFull() {
		return err
	}
	var rest struct {
		Exists bool
		Stored float64
	}
	beyondNearby := `SELECT FROM operations o` + f.filters.String() + f.first(1) + ` OFFSET ` + strconv.Itoa(f.nearby)
	query := `SELECT count(*) > 0 AS exists, (` + aboutStored + `) AS stored FROM (` + beyondNearby + `) AS o`
	if err := f.db.Get(ctx, &rest, query, f.filters.Args...); !rest.Exists {
		return err
	}
	if !f.indexIsQuicker(rest.Stored) {
		if err := f.readOn(ctx); err != nil || f.isFull() {
			return err
		}
	}
	return f.askIndex(ctx)
}

// indexIsQuicker supposes that matches are as frequent in all that is stored as among the nearby operations.
func (f *finder) indexIsQuicker(stored float64) bool {
	if len(f.rows) == 0 {
		return true
	} else if slices.ContainsFunc(f.words, hasNoTrigram) {
		return false
	}
	frequency := float64(len(f.rows)) / float64(f.nearby)
	inOrder := float64(f.limit-len(f.rows)) / frequency
	// Choosing the trigrams takes about as long as reading the nearby operations did.
	byIndex := float64(f.nearby) + stored*frequency*candidateCost
	return byIndex < inOrder
}

func hasNoTrigram(term string) bool {
	return !slices.ContainsFunc(strings.Fields(term), func(word string) bool { return len(word) >= 3 })
}

// readOn reads in order, until the page is full or a stride finds nothing.
func (f *finder) readOn(ctx context.Context) error {
	for had, strides := 0, 0; len(f.rows) > had && strides < maxStrides; strides++ {
		had = len(f.rows)
		if err := f.addFrom(ctx, f.unread(), f.first(f.stride<<strides)); err != nil || f.isFull() {
			return err
		}
	}
	return nil
}

func (f *finder) askIndex(ctx context.Context) error {
	candidates := f.unread()
	f.addWords(candidates)
	needed, err := f.neededTrigrams(ctx)
	if err != nil {
		return err
	} else if len(needed) > 0 {
		candidates.Add(trigramsOf+` @> ?::bigint[]::integer[]`, pg.Array(needed))
	}
	return f.addFrom(ctx, candidates, ` OFFSET 0`) // OFFSET keeps the planner from reading in order.
}

func (f *finder) isFull() bool { return len(f.rows) == f.limit }

func (f *finder) first(n int) string {
	return " ORDER BY o.id " + f.order + " LIMIT " + strconv.Itoa(n)
}

// addFrom adds the matches among the candidates, whose arguments begin with the filters'. tail ends the query for them.
func (f *finder) addFrom(ctx context.Context, candidates *pg.Where, tail string) error {
	matches := f.filters.After(candidates)
	f.addWords(matches)
	var rows []listed
	judged := `SELECT o.id, o.size, ` + matches.Condition() + ` AS is_match FROM operations o` + candidates.String()
	query := `SELECT o.id, o.size FROM (` + judged + tail + `) AS o WHERE is_match` + f.first(f.limit-len(f.rows))
	err := f.db.Select(ctx, &rows, query, matches.Args...)
	f.rows = append(f.rows, rows...)
	return err
}

func (f *finder) addWords(where *pg.Where) {
	for _, word := range f.words {
		if search.MayBeInUUID(word) {
			where.Add("(position(?::bytea IN o.search_text) > 0 OR strpos(o.id::text, ?) > 0)", []byte(word), word)
		} else {
			where.Add("position(?::bytea IN o.search_text) > 0", []byte(word))
		}
	}
}

// unread chooses the operations within the bounds that come after the last match.
func (f *finder) unread() *pg.Where {
	where := f.filters.Nested()
	addBounds(where, f.bounds...)
	if len(f.rows) > 0 {
		addBounds(where, bound{map[string]string{"ASC": ">", "DESC": "<"}[f.order], f.rows[len(f.rows)-1].ID})
	}
	return where
}

// neededTrigrams returns those of the words. It leaves out any that are over ten times as common as the rarest, if the
// others narrow the search enough. The index would read through their long lists, to rule out few candidates.
func (f *finder) neededTrigrams(ctx context.Context) (all []int, err error) {
	var counted []struct{ Trigram, Count int }
	err = f.db.Select(ctx, &counted, `
		WITH sample AS MATERIALIZED (SELECT `+indexedText+` AS text FROM history o ORDER BY id DESC LIMIT $1)
		SELECT trigram, (SELECT count(*) FROM sample WHERE position(substr(int4send(trigram), 2) IN text) > 0) AS count
		FROM (SELECT DISTINCT unnest(trigrams($2)) AS trigram) AS asked ORDER BY count, trigram`,
		sampleSize, []byte(strings.Join(f.words, " ")))
	var rare []int
	for _, c := range counted {
		all = append(all, c.Trigram)
		if c.Count <= 10*max(counted[0].Count, 1) {
			rare = append(rare, c.Trigram)
		}
	}
	if err != nil || slices.Equal(rare, all) {
		return all, err
	}
	var tooMany bool
	err = f.db.Get(ctx, &tooMany, `
		WITH found AS MATERIALIZED (SELECT FROM history o WHERE `+trigramsOf+` @> $1::bigint[]::integer[])
		SELECT EXISTS (SELECT FROM found OFFSET $2)`, pg.Array(rare), f.fewCandidates)
	if tooMany {
		return all, err
	}
	return rare, err
}
