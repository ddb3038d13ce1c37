package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// trailTools goes on from the `tools` of the usual configuration. Each read is given `size` bytes of text.
const trailTools = `
  plain: &read
    description: Read.
    kind: read
    target: web
    params: {type: object, properties: {url: {type: string}, size: {type: integer}}}
    request: {method: GET, path: /, query: {size: "{{ params.?size }}"}}
  read_file: {<<: *read, labels: [private]}
  search: {<<: *read, labels: [untrusted]}
  fetch: {<<: *read, labels: [untrusted, egress]}
  mail:
    description: Send a mail.
    labels: [egress]
    target: web
    params: {type: object, properties: {to: {type: string}, text: {type: string}}}
    request: {method: POST, path: /}
`

const (
	// longTrail is how many replies the longer trail has.
	longTrail = 20_000
	// A page's origins are sought in this many earlier calls, with replies of this size.
	earlierCalls, replyBytes = 200, 50_000
)

// measureTrail times the rule on egress as a trail grows, and the search for origins.
func measureTrail(ctx context.Context, r *rig) error {
	web := httptest.NewServer(http.HandlerFunc(servePage))
	defer web.Close()
	// The second gateway has the long history, and the third serves the pages.
	var gateways [3]*gateway
	for i := range gateways {
		g, err := startConfigured(ctx, r, r.binary, withTrailTools(web.URL))
		if err != nil {
			return err
		}
		defer g.stop()
		gateways[i] = g
	}
	if err := measureTrailCheck(ctx, gateways[0], gateways[1]); err != nil {
		return err
	}
	return measureOrigins(ctx, gateways[2])
}

func withTrailTools(webURL string) string {
	return strings.NewReplacer(
		"[create_ticket]", `["*"]`,
		"targets:\n", "targets:\n  web: {url: "+strconv.Quote(webURL)+", concurrency: 16}\n",
	).Replace(configuration) + strings.TrimPrefix(trailTools, "\n")
}

// servePage answers with words and links that compress about as well as a real page's.
func servePage(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("size"))
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(vocabulary[int(rand.ExpFloat64()*800)%len(vocabulary)] + " ")
		if n%40 == 0 {
			fmt.Fprintf(&text, "https://%s.example/%d\n", word(n), rand.N(1_000_000))
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"text": text.String()})
}

var vocabulary = func() (words []string) {
	for n := range 5000 {
		words = append(words, word(n))
	}
	return words
}()

// ask submits a call, waits for it unless it needs a person, and returns its page.
func (g *gateway) ask(ctx context.Context, tool, params, wantState string) (page string, err error) {
	wait := "?wait=30"
	if wantState == "pending" {
		wait = ""
	}
	answer, err := call(ctx, http.MethodPost, g.url+"/v1/operations"+wait, `{"tool":"`+tool+`","params":`+params+`}`, g.agent)
	if err != nil {
		return "", err
	}
	var operation struct{ URL, State string }
	if err := json.Unmarshal(answer, &operation); err != nil || operation.State != wantState {
		return "", fmt.Errorf("%s is %s, and not %s: %w", tool, operation.State, wantState, err)
	}
	return operation.URL, nil
}

func measureTrailCheck(ctx context.Context, short, long *gateway) error {
	var group errgroup.Group
	group.SetLimit(16)
	for range longTrail {
		group.Go(func() error {
			_, err := long.ask(ctx, "search", `{"size":200}`, "succeeded")
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("\np50 in ms of a call, in a new trail and after %d replies: %d samples\n", longTrail, *sampleCount)
	for _, c := range []struct{ name, tool, state string }{
		{"a read with no labels", "plain", "succeeded"},
		{"an egress read that goes", "fetch", "succeeded"},
		{"a private read", "read_file", "succeeded"},
		{"an egress read that is held", "fetch", "pending"},
	} {
		asking := func(g *gateway) func(int) error {
			return func(n int) error {
				_, err := g.ask(ctx, c.tool, fmt.Sprintf(`{"url":"https://a.example/%d"}`, n), c.state)
				return err
			}
		}
		samples, err := inTurns(*sampleCount, asking(short), asking(long))
		if err != nil {
			return err
		}
		few, many := ms(percentile(samples[0], 50)), ms(percentile(samples[1], 50))
		fmt.Printf("  %-28s %5.2f %5.2f  %.2fx\n", c.name, few, many, many/few)
	}
	return nil
}

// measureOrigins compares two pages that follow the same calls. One has no value to look for. The other has as many
// as are traced, and none of them is found, so that every byte is searched.
func measureOrigins(ctx context.Context, g *gateway) error {
	for range earlierCalls {
		if _, err := g.ask(ctx, "search", fmt.Sprintf(`{"size":%d}`, replyBytes), "succeeded"); err != nil {
			return err
		}
	}
	var text []string
	for n := range 16 {
		text = append(text, fmt.Sprintf("https://%s.test/%d", word(n), 7_000_000+n))
	}
	var loads []func(int) error
	for _, c := range []struct{ params, says string }{
		{`{"to":"a","text":"b"}`, "What is asked"},
		{`{"to":"dana@example.test","text":"` + strings.Join(text, " ") + `"}`, "not found in an earlier reply"},
	} {
		page, err := g.ask(ctx, "mail", c.params, "pending")
		if err != nil {
			return err
		}
		loads = append(loads, func(int) error {
			body, err := call(ctx, http.MethodGet, page, "", g.approver)
			if err == nil && !strings.Contains(string(body), c.says) {
				return fmt.Errorf("the page does not say %q", c.says)
			}
			return err
		})
	}
	samples, err := inTurns(*sampleCount, loads...)
	if err != nil {
		return err
	}
	fmt.Printf("\nA page after %d calls with %d MB of replies, in ms: %d samples\n", earlierCalls, earlierCalls*replyBytes/1_000_000, *sampleCount)
	for _, p := range []int{50, 95} {
		without, with := ms(percentile(samples[0], p)), ms(percentile(samples[1], p))
		fmt.Printf("  p%d: %5.1f with no origins to find, %5.1f with them, which adds %.1f\n", p, without, with, with-without)
	}
	return nil
}

// inTurns times each action that many times. They take turns, so that they meet the same noise.
func inTurns(count int, actions ...func(n int) error) ([][]time.Duration, error) {
	samples := make([][]time.Duration, len(actions))
	for n := range count {
		for i, action := range actions {
			start := time.Now()
			if err := action(n); err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	return samples, nil
}
