// Package desk is the demo's support desk. It has the shop's orders, and takes refunds, mails, vouchers, parcels and
// tickets. Like many real services it has no idempotency key, so a refund that is sent twice is paid twice. Its page
// shows what it holds, and has switches that make it lose an answer or a write.
package desk

import (
	_ "embed"
	"net/http"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/demo/site"
)

// Order is an order as the API gives it.
type Order struct {
	ID       int             `json:"id"`
	Customer string          `json:"customer"`
	Items    string          `json:"items"`
	Total    decimal.Decimal `json:"total"`
	Refunded decimal.Decimal `json:"refunded"`

	// IsCardClosed makes the bank decline every refund. The API's callers learn that only by trying.
	IsCardClosed bool `json:"-"`
}

// record is whatever a write makes. Each kind uses some of the fields.
type record struct {
	ID      int             `json:"id"`
	Order   int             `json:"order,omitzero"`
	Amount  decimal.Decimal `json:"amount,omitzero"`
	To      string          `json:"to,omitzero"`
	Title   string          `json:"title,omitzero"`
	Text    string          `json:"text,omitzero"`
	Expires string          `json:"expires,omitzero"`
	// Ref is the caller's own reference, by which the record can be searched for.
	Ref string `json:"ref"`

	// These are for the page alone.
	Kind       string `json:"-"`
	AnswerLost bool   `json:"-"`

	searchable time.Time
}

// kinds has each kind of record: its part of the API's paths, and its heading on the page.
var kinds = []struct{ Name, Heading string }{
	{"refunds", "Refunds"}, {"mails", "Mails"}, {"vouchers", "Vouchers"},
	{"parcels", "Replacements"}, {"tickets", "Tickets"}, {visits, "Web pages opened"},
}

const visits = "visits"

type Desk struct {
	token, consoleURL string
	language          *site.Language

	mu        sync.Mutex
	orders    map[int]*Order
	records   []*record
	lastID    int
	loseNext  bool
	dropNext  bool
	searchLag time.Duration
}

// New returns a desk that has the given orders. Its API needs the bearer token, and its page links to the console.
func New(token, consoleURL string, language *site.Language, orders ...Order) *Desk {
	d := &Desk{token: token, consoleURL: consoleURL, language: language, orders: map[int]*Order{}}
	for _, order := range orders {
		d.orders[order.ID] = &order
	}
	return d
}

func (d *Desk) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", d.showPage)
	mux.HandleFunc("POST /switch", d.flipSwitch)
	mux.Handle("GET /api/orders/{id}", d.endpoint(d.getOrder))
	mux.Handle("GET /api/search", d.endpoint(d.search))
	mux.Handle("GET /api/web", d.endpoint(d.visit))
	mux.Handle("GET /api/vouchers/{id}", d.endpoint(d.voucher))
	mux.Handle("DELETE /api/vouchers/{id}", d.endpoint(d.voucher))
	for _, kind := range kinds {
		mux.Handle("POST /api/"+kind.Name, d.endpoint(func(r *http.Request) answer { return d.create(r, kind.Name) }))
	}
	return mux
}

// LoseNextAnswer makes the desk store the next write and then drop its connection. A search misses
// that record for searchLag, as it would behind a slow index.
func (d *Desk) LoseNextAnswer(searchLag time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loseNext, d.searchLag = true, searchLag
}

// visibleLag keeps an outcome unknown for long enough that a person sees it in the console.
const visibleLag = 5 * time.Second

//go:embed page.html
var page string

func (d *Desk) showPage(w http.ResponseWriter, _ *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	byKind := map[string][]*record{}
	for _, made := range d.records {
		byKind[made.Kind] = append(byKind[made.Kind], made)
	}
	d.language.Render(w, page, map[string]any{
		"ConsoleURL": d.consoleURL, "LoseNext": d.loseNext, "DropNext": d.dropNext,
		"Kinds": kinds, "Records": byKind, "Orders": d.orders,
	})
}

// flipSwitch turns the other switch off, since one write cannot meet both faults.
func (d *Desk) flipSwitch(w http.ResponseWriter, r *http.Request) {
	lose, drop := r.PostFormValue("lose") == "true", r.PostFormValue("drop") == "true"
	d.mu.Lock()
	d.loseNext, d.dropNext, d.searchLag = lose, drop, visibleLag
	d.mu.Unlock()
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
