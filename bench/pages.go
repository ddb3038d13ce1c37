package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	smallHistory = 10_000
	inboxRows    = 50
	pageSamples  = 300
	// overviewPage reads a week of operations, and so gets a tenth of the samples.
	overviewPage = "overview"
)

// sample is one stored operation, and what it can be searched by.
type sample struct{ id, common, rare, chinese string }

func (g *gateway) samples(ctx context.Context) (found []sample, err error) {
	rows, err := g.db.QueryContext(ctx, `SELECT id, `+word("n % 50")+`, `+word("n % 20011")+`, `+chinese("n")+`
		FROM (SELECT id, substr(operation_id, 5)::bigint AS n FROM operations WHERE operation_id LIKE 'old-%' ORDER BY random() LIMIT $1) AS o`, pageSamples)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var s sample
		if err := rows.Scan(&s.id, &s.common, &s.rare, &s.chinese); err != nil {
			return nil, err
		}
		found = append(found, s)
	}
	return found, rows.Err()
}

type page struct {
	name string
	load func(n int) error
}

func measurePages(ctx context.Context, r *rig) error {
	fmt.Printf("\np95 in ms with %d and %d stored operations: %d requests each, one at a time\n", smallHistory, *history, pageSamples)
	var sizes [2][]page
	for i, size := range []int{smallHistory, *history} {
		g, err := startCountersign(ctx, r)
		if err != nil {
			return err
		}
		defer g.stop()
		if sizes[i], err = g.fill(ctx, r, size); err != nil {
			return err
		}
		var bytes int
		if err := g.db.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`).Scan(&bytes); err != nil {
			return err
		}
		fmt.Printf("  %d operations take %d MB\n", size, bytes/1e6)
	}
	for i, small := range sizes[0] {
		// The two take turns, so that they meet the same noise.
		var samples [2][]time.Duration
		for n := range pageSamples {
			if small.name == overviewPage && n%10 > 0 {
				continue
			}
			for size := range sizes {
				start := time.Now()
				if err := sizes[size][i].load(n); err != nil {
					return err
				}
				samples[size] = append(samples[size], time.Since(start))
			}
		}
		few, many := ms(percentile(samples[0], 95)), ms(percentile(samples[1], 95))
		fmt.Printf("  %-28s %5.1f %5.1f  %.2fx\n", small.name, few, many, many/few)
	}
	return nil
}

// fill stores size finished operations and an inbox of pending ones, and returns the pages to time.
func (g *gateway) fill(ctx context.Context, r *rig, size int) ([]page, error) {
	err := g.storeHistory(ctx, r, size)
	for n := 0; n < inboxRows && err == nil; n++ {
		_, err = g.submit(ctx, fmt.Sprintf("open-%d", n))
	}
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if err == nil {
			_, err = g.db.ExecContext(ctx, statement)
		}
	}
	if err != nil {
		return nil, err
	}
	stored, err := g.samples(ctx)
	return g.pages(ctx, stored, size), err
}

func (g *gateway) pages(ctx context.Context, stored []sample, size int) []page {
	get := func(as http.Header, path string) error {
		_, err := call(ctx, http.MethodGet, g.url+path, "", as)
		return err
	}
	submitWithoutID := func(n int) error {
		_, err := call(ctx, http.MethodPost, g.url+"/v1/operations", fmt.Sprintf(`{"tool":"create_ticket","params":{"queue":"it","title":"Scanner %d"}}`, n), g.agent)
		return err
	}
	search := func(as http.Header, words func(sample) string) func(int) error {
		return func(n int) error {
			body, err := call(ctx, http.MethodGet, g.url+"/operations?q="+url.QueryEscape(words(stored[n])), "", as)
			if err == nil && !strings.Contains(string(body), "row-link") {
				return fmt.Errorf("a search for %q found nothing", words(stored[n]))
			}
			return err
		}
	}
	return []page{
		{"inbox", func(int) error { return get(g.approver, "/") }},
		{"detail", func(n int) error { return get(g.approver, "/operations/"+stored[n].id) }},
		{"list by state and tool", func(int) error { return get(g.operator, "/operations?state=failed&tool=create_ticket") }},
		{"an approver's list, deep", func(n int) error { return get(g.approver, "/operations?agent=helper&cursor="+stored[n].id) }},
		{"search by ID", func(int) error { return get(g.operator, fmt.Sprintf("/operations?id=old-%d", rand.N(size))) }},
		{"search, a word in 1 of 50", search(g.operator, func(s sample) string { return strings.ToUpper(s.common) })},
		{"search, two in 1 of 1,450", search(g.operator, func(s sample) string { return s.common + " " + s.chinese[6:9] })},
		{"search, in 1 of 20,000", search(g.approver, func(s sample) string { return s.rare })},
		{"search, two in Chinese", search(g.operator, func(s sample) string { return s.chinese[:6] })},
		{"search, one in Chinese", search(g.operator, func(s sample) string { return s.chinese[:3] })},
		{"search, part of a UUID", search(g.operator, func(s sample) string { return s.id[28:] })},
		{"search, no match", func(n int) error { return get(g.operator, "/operations?q=printer+"+stored[n].rare+"x") }},
		{overviewPage, func(int) error { return get(g.operator, "/overview") }},
		{"submit", func(n int) error {
			_, err := g.submit(ctx, fmt.Sprintf("new-%d", n))
			return err
		}},
		{"submit without an ID", submitWithoutID},
		{"repeat that", submitWithoutID},
	}
}
