package tickets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/demo/site"
)

const maxBody = 1 << 20

// answer is a status and a JSON body. A successful write's body is the *Ticket it wrote to.
type answer struct {
	status int
	body   any
}

func refusal(status int, message string) answer {
	return answer{status, map[string]string{"error": message}}
}

// endpoint checks the token, runs handle under the lock, and sends or loses its answer.
func (s *Service) endpoint(handle func(*http.Request) answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.token {
			send(w, refusal(http.StatusUnauthorized, "the token is missing or wrong"))
			return
		}
		// Read first, so that a slow client does not hold the lock.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			send(w, refusal(http.StatusBadRequest, err.Error()))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method != http.MethodGet && s.dropNext {
			s.dropNext = false
			panic(http.ErrAbortHandler)
		}
		a := handle(r)
		if ticket, ok := a.body.(*Ticket); ok && r.Method != http.MethodGet && s.loseNext {
			s.loseNext = false
			ticket.AnswerLost, ticket.searchable = true, time.Now().Add(s.searchLag)
			panic(http.ErrAbortHandler) // net/http closes the connection and logs nothing
		}
		send(w, a)
	}
}

func send(w http.ResponseWriter, a answer) {
	if ticket, ok := a.body.(*Ticket); ok {
		w.Header().Set("ETag", ticket.etag())
	}
	site.WriteJSON(w, a.status, a.body)
}

func (s *Service) search(r *http.Request) answer {
	found := []*Ticket{}
	for _, ticket := range s.tickets {
		if ticket.Ref == r.URL.Query().Get("ref") && time.Now().After(ticket.searchable) {
			found = append(found, ticket)
		}
	}
	return answer{http.StatusOK, found}
}

func (s *Service) create(r *http.Request) answer {
	var ticket Ticket
	if json.NewDecoder(r.Body).Decode(&ticket) != nil || ticket.Title == "" {
		return refusal(http.StatusUnprocessableEntity, "a ticket needs a title")
	}
	return answer{http.StatusCreated, s.open(ticket)}
}

func (s *Service) withTicket(handle func(*http.Request, *Ticket) answer) func(*http.Request) answer {
	return func(r *http.Request) answer {
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil || id < 1 || id > len(s.tickets) {
			return refusal(http.StatusNotFound, "no such ticket")
		}
		return handle(r, s.tickets[id-1])
	}
}

func get(_ *http.Request, ticket *Ticket) answer { return answer{http.StatusOK, ticket} }

func update(r *http.Request, ticket *Ticket) answer {
	if cmp.Or(r.Header.Get("If-Match"), ticket.etag()) != ticket.etag() {
		return refusal(http.StatusPreconditionFailed, "the ticket has changed")
	}
	var change Ticket
	if json.NewDecoder(r.Body).Decode(&change) != nil || change.Status == "" {
		return refusal(http.StatusUnprocessableEntity, "a change needs a status")
	}
	ticket.Status, ticket.Resolution = change.Status, change.Resolution
	ticket.version++
	return answer{http.StatusOK, ticket}
}

func addNote(r *http.Request, ticket *Ticket) answer {
	var note Note
	if json.NewDecoder(r.Body).Decode(&note) != nil || note.Text == "" {
		return refusal(http.StatusUnprocessableEntity, "a note needs text")
	}
	ticket.Notes = append(ticket.Notes, note)
	ticket.version++
	return answer{http.StatusCreated, ticket}
}
