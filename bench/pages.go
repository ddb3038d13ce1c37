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
)

type page struct {
	name string
	load func(n int) error
}

func measurePages(ctx context.Context, r *rig) error {
	fmt.Printf("\np95 in ms with %d and %d stored operations: %d requests each, one at a time\n", smallHistory, *history, *sampleCount)
	var sizes [2][]page
	for i, size := range []int{smallHistory, *history} {
		began := time.Now()
		g, err := startCountersign(ctx, r)
		if err != nil {
			return err
		}
		defer g.stop()
		sizes[i], err = g.fill(ctx, r, size)
		if err != nil {
			return err
		}
		var bytes int
		if err := g.db.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`).Scan(&bytes); err != nil {
			return err
		}
		fmt.Printf("  %d operations take %d MB, and were stored in %.0f s\n", size, bytes/1e6, time.Since(began).Seconds())
	}
	for i, small := range sizes[0] {
		if !*withSearch && strings.HasPrefix(small.name, "search,") {
			continue
		}
		samples, err := inTurns(*sampleCount, small.load, sizes[1][i].load)
		if err != nil {
			return err
		}
		few, many := ms(percentile(samples[0], 95)), ms(percentile(samples[1], 95))
		fmt.Printf("  %-28s %5.1f %5.1f  %.2fx\n", small.name, few, many, many/few)
	}
	return nil
}

// fill stores size finished operations and an inbox of pending ones, and returns the pages to time.
func (g *gateway) fill(ctx context.Context, r *rig, size int) ([]page, error) {
	now := time.Now()
	err := g.storeHistory(ctx, r, now, size)
	for n := 0; n < inboxRows && err == nil; n++ {
		_, err = g.submit(ctx, fmt.Sprintf("open-%d", n))
	}
	for _, statement := range []string{"ANALYZE", "CHECKPOINT"} {
		if err == nil {
			_, err = g.db.ExecContext(ctx, statement)
		}
	}
	if err != nil {
		return nil, err
	}
	stored := make([]pastOperation, *sampleCount)
	for i := range stored {
		stored[i] = pastOperationBefore(now, rand.N(size))
	}
	return g.pages(ctx, stored), nil
}

func (g *gateway) pages(ctx context.Context, stored []pastOperation) []page {
	get := func(as http.Header, path string) error {
		_, err := call(ctx, http.MethodGet, g.url+path, "", as)
		return err
	}
	submitWithoutID := func(n int) error {
		_, err := call(ctx, http.MethodPost, g.url+"/v1/operations", fmt.Sprintf(`{"tool":"create_ticket","params":{"queue":"it","title":"Scanner %d"}}`, n), g.agent)
		return err
	}
	search := func(as http.Header, words func(pastOperation) string) func(int) error {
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
		{"detail", func(n int) error { return get(g.approver, "/operations/"+stored[n].id.String()) }},
		{"list by state and tool", func(int) error { return get(g.operator, "/operations?state=failed&tool=create_ticket") }},
		{"an approver's list, deep", func(n int) error { return get(g.approver, "/operations?agent=helper&cursor="+stored[n].id.String()) }},
		{"search by ID", func(n int) error { return get(g.operator, "/operations?id="+stored[n].operationID()) }},
		{"search, a word in 1 of 50", search(g.operator, func(p pastOperation) string { return strings.ToUpper(p.commonWord()) })},
		{"search, two in 1 of 1,450", search(g.operator, func(p pastOperation) string { return p.commonWord() + " " + string(p.chinese()[2]) })},
		{"search, in 1 of 20,000", search(g.approver, func(p pastOperation) string { return p.rareWord() })},
		{"search, two in Chinese", search(g.operator, func(p pastOperation) string { return string(p.chinese()[:2]) })},
		{"search, one in Chinese", search(g.operator, func(p pastOperation) string { return string(p.chinese()[0]) })},
		{"search, part of a UUID", search(g.operator, func(p pastOperation) string { return p.id.String()[28:] })},
		{"search, no match", func(n int) error { return get(g.operator, "/operations?q=printer+"+stored[n].rareWord()+"x") }},
		{"search, a customer's name", search(g.approver, pastOperation.customer)},
		{"search, the same in quotes", search(g.operator, func(p pastOperation) string { return `"` + p.customer() + `"` })},
		{"search, an order number", search(g.operator, pastOperation.order)},
		{"search, a path", search(g.approver, pastOperation.path)},
		{"overview of 7 days", func(int) error { return get(g.operator, "/overview") }},
		{"overview of 30 days", func(int) error { return get(g.operator, "/overview?period=month") }},
		{"submit", func(n int) error {
			_, err := g.submit(ctx, fmt.Sprintf("new-%d", n))
			return err
		}},
		{"submit without an ID", submitWithoutID},
		{"repeat the last", func(int) error { return submitWithoutID(len(stored) - 1) }},
	}
}
