// Package tickets is the demo's ticket service. Like many real ones it has no idempotency key, so a
// request that is sent twice opens two tickets. Its page shows what it holds, and has switches that
// make it lose an answer or a write.
package tickets

import (
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/demo/site"
)

// Ticket is a ticket as the API gives it.
type Ticket struct {
	ID         int    `json:"id"`
	Queue      string `json:"queue"`
	Title      string `json:"title"`
	Body       string `json:"body,omitempty"`
	Status     string `json:"status"`
	Resolution string `json:"resolution,omitempty"`
	Notes      []Note `json:"notes,omitempty"`
	// Ref is the caller's own reference, by which the ticket can be searched for.
	Ref string `json:"ref,omitempty"`

	// AnswerLost is for the page alone: the API's callers cannot know it.
	AnswerLost bool `json:"-"`

	version    int
	searchable time.Time
}

// Note is a remark on a ticket. Notes cannot be searched for.
type Note struct {
	Text string `json:"text"`
	Ref  string `json:"ref,omitempty"`
}

func (t *Ticket) etag() string { return fmt.Sprintf(`"%d"`, t.version) }

type Service struct {
	token      string
	consoleURL string

	mu        sync.Mutex
	tickets   []*Ticket
	loseNext  bool
	dropNext  bool
	searchLag time.Duration
}

// New returns a service that holds the given tickets, open and numbered from 1. Its API needs the
// bearer token, and its page links to the console.
func New(token, consoleURL string, tickets ...Ticket) *Service {
	s := &Service{token: token, consoleURL: consoleURL}
	for _, ticket := range tickets {
		s.open(ticket)
	}
	return s
}

func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.showPage)
	mux.HandleFunc("POST /switch", s.flipSwitch)
	mux.Handle("GET /api/tickets", s.endpoint(s.search))
	mux.Handle("POST /api/tickets", s.endpoint(s.create))
	mux.Handle("GET /api/tickets/{id}", s.endpoint(s.withTicket(get)))
	mux.Handle("PATCH /api/tickets/{id}", s.endpoint(s.withTicket(update)))
	mux.Handle("POST /api/tickets/{id}/notes", s.endpoint(s.withTicket(addNote)))
	return mux
}

// LoseNextAnswer makes the service store the next write and then drop its connection. A search misses
// that ticket for searchLag, as it would behind a slow index.
func (s *Service) LoseNextAnswer(searchLag time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loseNext, s.searchLag = true, searchLag
}

func (s *Service) open(ticket Ticket) *Ticket {
	ticket.ID, ticket.Status = len(s.tickets)+1, "open"
	s.tickets = append(s.tickets, &ticket)
	return &ticket
}

// visibleLag keeps an outcome unknown for long enough that a person sees it in the console.
const visibleLag = 5 * time.Second

//go:embed page.html
var page string

func (s *Service) showPage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	newestFirst := slices.Clone(s.tickets)
	slices.Reverse(newestFirst)
	site.Render(w, page, map[string]any{
		"ConsoleURL": s.consoleURL, "LoseNext": s.loseNext, "DropNext": s.dropNext, "Tickets": newestFirst,
	})
}

// flipSwitch turns the other switch off, since one write cannot meet both faults.
func (s *Service) flipSwitch(w http.ResponseWriter, r *http.Request) {
	lose, drop := r.PostFormValue("lose") == "true", r.PostFormValue("drop") == "true"
	s.mu.Lock()
	s.loseNext, s.dropNext, s.searchLag = lose, drop, visibleLag
	s.mu.Unlock()
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
