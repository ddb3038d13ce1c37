package history

import (
	"context"
	"strconv"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops/history/search"
	"github.com/countersign/countersign/ops/store"
)

const (
	// maxQuery is the most characters of a search.
	maxQuery = 500
	// maxStrides bounds the reading in order, for a long page of a word that is only just frequent enough.
	maxStrides = 30
	// sampleSize is how many of the newest entries show which n-grams are common.
	sampleSize = 100
)

// reach says how far each step of a search goes. Tests use a short one.
type reach struct {
	// nearby is how many operations that pass the filters it reads first.
	nearby int
	// stride is how many entries it reads on, after a match, before it turns to the index.
	stride int
	// fewCandidates are quicker to read than to narrow down by common n-grams.
	fewCandidates int
}

var usualReach = reach{nearby: 2000, stride: 10_000, fewCandidates: 1000}

// finder is one search in progress. Each of its steps adds the matches that come after those in rows.
type finder struct {
	db pg.DB
	// filters are conditions on `operations o`.
	filters *pg.Where
	// bounds are those of the filters that can also narrow the entries.
	bounds []bound
	words  []string
	// order is that of the IDs: ASC or DESC.
	order string
	limit int
	reach

	rows []listed
}

// search finds the first rows that pass f's filters and hold all of the query's words.
func (r *Reports) search(ctx context.Context, query string, f finder) ([]listed, error) {
	if utf8.RuneCountInString(query) > maxQuery {
		return nil, fault.New(fault.InvalidRequest, msg.SearchTooLong(maxQuery))
	}
	f.words, f.reach = search.Words(query), usualReach
	err := r.db.Bounded(ctx, func(tx pg.DB) error {
		f.db = tx
		return f.find(ctx)
	})
	return f.rows, err
}

// find reads in order for as long as that finds something, and then asks the index.
//
// The index lists every match before any can be shown, so it is quick only for a rare word. Reading in order
// is quick only for a common one, or under narrow filters. PostgreSQL's statistics cannot tell which it is.
func (f *finder) find(ctx context.Context) error {
	if err := f.readNearby(ctx); err != nil || f.isFull() {
		return err
	}
	if more, err := f.hasMoreThanNearby(ctx); err != nil || !more {
		return err
	}
	for had, strides := 0, 0; len(f.rows) > had && strides < maxStrides; strides++ {
		had = len(f.rows)
		if err := f.readOn(ctx); err != nil || f.isFull() {
			return err
		}
	}
	return f.askIndex(ctx)
}

func (f *finder) isFull() bool { return len(f.rows) == f.limit }

// first orders by an ID column, and keeps n rows. In a subquery, that also keeps the planner from joining it in another way.
func (f *finder) first(n int, column string) string {
	return " ORDER BY " + column + " " + f.order + " LIMIT " + strconv.Itoa(n)
}

// readNearby goes from operations to their entries, which suits narrow filters.
func (f *finder) readNearby(ctx context.Context) error {
	matches := f.matches(f.filters)
	return f.db.Select(ctx, &f.rows, `
		SELECT o.* FROM (`+selectListed+f.filters.String()+f.first(f.nearby, "o.id")+`) AS o,
			LATERAL (SELECT FROM search_entries s`+matches.String()+` AND s.operation = o.id LIMIT 1) AS matched`+f.first(f.limit, "o.id"), matches.Args...)
}

func (f *finder) hasMoreThanNearby(ctx context.Context) (more bool, err error) {
	err = f.db.Get(ctx, &more, `SELECT EXISTS (SELECT FROM operations o`+f.filters.String()+` ORDER BY o.id `+f.order+` OFFSET `+strconv.Itoa(f.nearby)+`)`, f.filters.Args...)
	return more, err
}

// readOn reads the entries alone, which is about ten times quicker for each.
func (f *finder) readOn(ctx context.Context) error {
	unread := f.unread(f.filters.Nested())
	matches := f.matches(unread)
	return f.addFrom(ctx, `SELECT operation FROM (SELECT operation, text FROM search_entries s`+unread.String()+f.first(f.stride, "operation")+`) AS s`+matches.String(), matches.Args)
}

func (f *finder) askIndex(ctx context.Context) error {
	matches := f.unread(f.matches(f.filters))
	if grams := search.Grams(f.words); len(grams) > 0 {
		needed, err := f.neededOf(ctx, grams)
		if err != nil {
			return err
		}
		matches.Add("s.grams @> ?::smallint[]", store.GramArray(needed))
	}
	return f.addFrom(ctx, `WITH found AS MATERIALIZED (SELECT operation FROM search_entries s`+matches.String()+`) SELECT operation FROM found`, matches.Args)
}

// addFrom takes a query for the IDs of matching entries, and adds those of their operations that pass the filters.
func (f *finder) addFrom(ctx context.Context, entries string, args []any) error {
	var rows []listed
	err := f.db.Select(ctx, &rows, `
		SELECT o.* FROM (`+entries+` ORDER BY operation `+f.order+`) AS s,
			LATERAL (`+selectListed+f.filters.String()+` AND o.id = s.operation LIMIT 1) AS o`+f.first(f.limit-len(f.rows), "s.operation"), args...)
	f.rows = append(f.rows, rows...)
	return err
}

// matches returns the conditions on an entry `s`, for a statement that has the clause outer too.
func (f *finder) matches(outer *pg.Where) *pg.Where {
	where := outer.Nested()
	for _, word := range f.words {
		if search.MayBeInUUID(word) {
			where.Add("(position(?::bytea IN s.text) > 0 OR strpos(s.operation::text, ?) > 0)", []byte(word), word)
		} else {
			where.Add("position(?::bytea IN s.text) > 0", []byte(word))
		}
	}
	return where
}

// unread adds to where that an entry `s` is within the bounds, and comes after the last match.
func (f *finder) unread(where *pg.Where) *pg.Where {
	addBounds(where, "s.operation", f.bounds...)
	if len(f.rows) > 0 {
		addBounds(where, "s.operation", bound{map[string]string{"ASC": ">", "DESC": "<"}[f.order], f.rows[len(f.rows)-1].ID})
	}
	return where
}

// neededOf leaves out the common n-grams, if the others narrow the search enough by themselves.
func (f *finder) neededOf(ctx context.Context, grams []int16) ([]int16, error) {
	counts, err := f.countInSample(ctx, grams)
	rarest := search.Rarest(grams, counts)
	if err != nil || len(rarest) == len(grams) {
		return grams, err
	}
	var tooMany bool
	err = f.db.Get(ctx, &tooMany, `WITH found AS MATERIALIZED (SELECT FROM search_entries WHERE grams @> $1::smallint[])
		SELECT EXISTS (SELECT FROM found OFFSET $2)`, store.GramArray(rarest), f.fewCandidates)
	if tooMany {
		return grams, err
	}
	return rarest, err
}

// countInSample counts, for each n-gram, the newest entries that have it.
func (f *finder) countInSample(ctx context.Context, grams []int16) (map[int16]int, error) {
	var found []int16
	err := f.db.Select(ctx, &found, `
		SELECT gram FROM (SELECT grams FROM search_entries ORDER BY operation DESC LIMIT $1) AS s, unnest(grams) AS gram
		WHERE gram = ANY($2::smallint[])`, sampleSize, store.GramArray(grams))
	counts := map[int16]int{}
	for _, gram := range found {
		counts[gram]++
	}
	return counts, err
}

// isIndexing reports whether some operations of an earlier release cannot be searched yet.
func (r *Reports) isIndexing(ctx context.Context) (indexing bool, err error) {
	err = r.db.Get(ctx, &indexing, `SELECT EXISTS (SELECT FROM search_entries WHERE text IS NULL ORDER BY operation LIMIT 1 OFFSET 0)`)
	return indexing, err
}
