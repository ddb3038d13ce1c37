// Package demo is everything around Countersign that `countersign demo` needs to tell the story of a tea shop: a
// sign-in provider, a support desk, an MCP server, a database, a configuration that joins them, and sample operations.
// The gateway meets them only over the network, as it would real ones.
//
// All of it is written in English, and language.go translates it when the first browser comes.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/demo/desk"
	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/demo/shop"
	"github.com/countersign/countersign/internal/demo/site"
	"github.com/countersign/countersign/internal/demo/wiki"
)

// Agent is the one agent in the demo's configuration.
const Agent = "assistant"

//go:embed countersign.yaml
var config string

type Demo struct {
	consoleURL, deskURL, wikiURL, shopURL string
	clientSecret, deskToken, wikiToken    string

	provider *idp.Provider
	desk     *desk.Desk
	wiki     *wiki.Wiki
	shop     *shop.Shop
	running  []io.Closer

	language *site.Language
	// firstBrowser takes the Accept-Language of the first request for a page. Pages wait until staged is closed.
	firstBrowser chan string
	staged       chan struct{}
}

// Start runs the stand-ins on loopback, for a gateway that will be at consoleURL. The shop's database is created on
// the server at adminURL.
func Start(ctx context.Context, consoleURL, adminURL string) (*Demo, error) {
	d := &Demo{
		consoleURL: consoleURL, clientSecret: rand.Text(), deskToken: rand.Text(), wikiToken: rand.Text(),
		language: new(site.Language), firstBrowser: make(chan string, 1), staged: make(chan struct{}),
	}
	var err error
	d.shop, err = shop.Start(ctx, adminURL, consoleURL, d.language)
	if err != nil {
		return nil, fmt.Errorf("start the demo's services: %w", err)
	}
	d.provider, err = idp.Start(idp.Options{
		ClientID:     "countersign",
		ClientSecret: d.clientSecret,
		RedirectURIs: []string{consoleURL + "/auth/callback"},
		Personas:     personas,
		Language:     d.language,
	})
	if err != nil {
		return nil, errors.Join(err, d.shop.Close())
	}
	d.running = []io.Closer{d.provider, d.shop}
	d.desk = desk.New(d.deskToken, consoleURL, d.language, orders...)
	d.wiki = wiki.New(d.wikiToken, consoleURL, d.language)
	d.shopURL = d.serve(d.shop.Handler())
	d.deskURL = d.serve(d.desk.Handler())
	d.wikiURL = d.serve(d.wiki.Handler())
	return d, nil
}

func (d *Demo) serve(handler http.Handler) (url string) {
	server := site.Serve(http.NewCrossOriginProtection().Handler(d.HoldPages(handler)))
	d.running = append(d.running, server.Config)
	return server.URL
}

func (d *Demo) Close() (err error) {
	for _, service := range d.running {
		err = errors.Join(err, service.Close())
	}
	return err
}

// Catalog is the gateway's configuration, in the demo's language as it is now.
func (d *Demo) Catalog() (*catalog.Catalog, error) {
	source, err := translateYAML(config, d.language)
	if err != nil {
		return nil, err
	}
	return catalog.Parse("the demo's configuration", []byte(strings.NewReplacer(
		"${LANGUAGE}", d.language.Tag(),
		"${CONSOLE_URL}", d.consoleURL,
		"${ISSUER}", d.provider.Issuer(),
		"${CLIENT_SECRET}", d.clientSecret,
		"${DESK_URL}", d.deskURL,
		"${DESK_TOKEN}", d.deskToken,
		"${WIKI_URL}", d.wikiURL,
		"${WIKI_TOKEN}", d.wikiToken,
		"${SHOP_DATABASE_URL}", d.shop.URL,
	).Replace(source)))
}

// Greeting tells a person where to go and what to try. Its first line has the console's URL.
//
//nolint:lll // People copy these commands whole.
func (d *Demo) Greeting(key string) string {
	return fmt.Sprintf(`Console: %[1]s

An AI assistant looks after a tea shop's customers. Sign in as the support lead, and:

  1. Approve Dana's refund. The mail that tells her is sent only after it.
  2. Reject the mail to Omar. His bank declined the refund that it announces.
  3. Reject the visit to order-check.example. A web page told the assistant to send Dana's order there.
  4. Settle whether Leo's replacement was shipped. The desk's page has the answer.
  5. Find Leo's voucher among the finished operations, and undo it.

Each system that it writes to shows what arrived, and has a switch that loses an answer:

  Support desk:  %[3]s
  Help pages:    %[4]s (an MCP server)
  Shop database: %[5]s

Be the assistant: ask for a refund, or ship a parcel. Run either twice, and it is one operation.

  curl -s %[1]s/v1/operations -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"operation_id": "try-1", "tool": "refund_order", "params": {"order": 1045, "amount": 32}}'
  curl -s %[1]s/v1/operations -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"operation_id": "try-2", "tool": "ship_replacement", "params": {"order": 1045}}'

Approve that refund with a grant, and the next five like it go without you.
MCP clients find the same tools at %[1]s/mcp/plain, with that key.

Ctrl-C stops everything and deletes the demo's data.
`, d.consoleURL, key, d.deskURL, d.wikiURL, d.shopURL)
}
