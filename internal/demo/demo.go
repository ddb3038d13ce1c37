// Package demo is everything around Countersign that `countersign demo` needs: a sign-in provider, a
// ticket service, an MCP server, a database, a configuration that joins them, and sample operations. The gateway meets
// them only over HTTP, as it would real ones.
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

	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/demo/shop"
	"github.com/countersign/countersign/internal/demo/site"
	"github.com/countersign/countersign/internal/demo/tickets"
	"github.com/countersign/countersign/internal/demo/wiki"
)

// Agent is the one agent in the demo's configuration.
const Agent = "assistant"

//go:embed countersign.yaml
var config string

type Demo struct {
	consoleURL, ticketsURL, wikiURL, shopURL string
	clientSecret, ticketsToken, wikiToken    string

	provider *idp.Provider
	tickets  *tickets.Service
	shop     *shop.Shop
	running  []io.Closer
}

// Start runs the stand-ins on loopback, for a gateway that will be at consoleURL. The shop's database is created on
// the server at adminURL.
func Start(ctx context.Context, consoleURL, adminURL string) (*Demo, error) {
	d := &Demo{consoleURL: consoleURL, clientSecret: rand.Text(), ticketsToken: rand.Text(), wikiToken: rand.Text()}
	var err error
	d.shop, err = shop.Start(ctx, adminURL, consoleURL)
	if err != nil {
		return nil, fmt.Errorf("start the demo's services: %w", err)
	}
	d.provider, err = idp.Start(idp.Options{
		ClientID:     "countersign",
		ClientSecret: d.clientSecret,
		RedirectURIs: []string{consoleURL + "/auth/callback"},
		Personas:     personas,
	})
	if err != nil {
		return nil, errors.Join(err, d.shop.Close())
	}
	d.running = []io.Closer{d.provider, d.shop}
	d.tickets = tickets.New(d.ticketsToken, consoleURL, existingTickets...)
	d.shopURL = d.serve(d.shop.Handler())
	d.ticketsURL = d.serve(d.tickets.Handler())
	d.wikiURL = d.serve(wiki.Handler(d.wikiToken, consoleURL))
	return d, nil
}

func (d *Demo) serve(handler http.Handler) (url string) {
	server := site.Serve(http.NewCrossOriginProtection().Handler(handler))
	d.running = append(d.running, server.Config)
	return server.URL
}

func (d *Demo) Close() (err error) {
	for _, service := range d.running {
		err = errors.Join(err, service.Close())
	}
	return err
}

// Config is the gateway's configuration, as YAML.
func (d *Demo) Config() []byte {
	return []byte(strings.NewReplacer(
		"${CONSOLE_URL}", d.consoleURL,
		"${ISSUER}", d.provider.Issuer(),
		"${CLIENT_SECRET}", d.clientSecret,
		"${TICKETS_URL}", d.ticketsURL,
		"${TICKETS_TOKEN}", d.ticketsToken,
		"${WIKI_URL}", d.wikiURL,
		"${WIKI_TOKEN}", d.wikiToken,
		"${SHOP_DATABASE_URL}", d.shop.URL,
	).Replace(config))
}

// Greeting tells a person where to go and what to try. Its first line has the console's URL.
//
//nolint:lll // People copy these commands whole.
func (d *Demo) Greeting(key string) string {
	return fmt.Sprintf(`Console: %[1]s

Ask for a ticket, as an agent would. Run it again, and you get the same operation back:

  curl -s %[1]s/v1/operations -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"operation_id": "try-1", "tool": "create_ticket", "params": {"queue": "it", "title": "Laptop will not charge"}}'

Choose "Approve later ones like it too" on its page to give a grant. The next five such calls, each under
an ID of its own, then go without you. The note in the inbox waits only because it exceeds a cap.

Ticket service: %[3]s
Turn on "Lose the next answer" there, then approve in the console. The outcome is unknown until
Countersign finds the ticket, and no second ticket is opened. To settle one by hand and send it
again, turn on "Drop the next write" and ask for a note:

  curl -s %[1]s/v1/operations -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"operation_id": "try-2", "tool": "add_note", "params": {"id": 1, "text": "Called the supplier"}}'

Wiki, an MCP server: %[4]s
Turn on "Crash in the next call" there, then approve the change to the page "laptops". An MCP
client finds the same tools at %[1]s/mcp/plain, with the key above.

Shop database: %[5]s
Lose the answer to a COMMIT there, or add a row, then approve the new price of tea.

Ctrl-C stops everything and deletes the demo's data.
`, d.consoleURL, key, d.ticketsURL, d.wikiURL, d.shopURL)
}
