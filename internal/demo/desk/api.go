package desk

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/demo/site"
)

const maxBody = 1 << 20

// answer is a status and a JSON body. A successful write's body is the *record that it made or deleted.
type answer struct {
	status int
	body   any
}

func refusal(status int, message string) answer {
	return answer{status, map[string]string{"error": message}}
}

// endpoint checks the token, runs handle under the lock, and sends or loses its answer.
func (d *Desk) endpoint(handle func(*http.Request) answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+d.token {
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

		d.mu.Lock()
		defer d.mu.Unlock()
		if r.Method != http.MethodGet && d.dropNext {
			d.dropNext = false
			panic(http.ErrAbortHandler)
		}
		a := handle(r)
		if written, ok := a.body.(*record); ok && r.Method != http.MethodGet && d.loseNext {
			d.loseNext = false
			written.AnswerLost, written.searchable = true, time.Now().Add(d.searchLag)
			panic(http.ErrAbortHandler) // net/http closes the connection and logs nothing
		}
		send(w, a)
	}
}

func send(w http.ResponseWriter, a answer) { site.WriteJSON(w, a.status, a.body) }

func (d *Desk) getOrder(r *http.Request) answer {
	id, _ := strconv.Atoi(r.PathValue("id")) // No order is number 0.
	if d.orders[id] == nil {
		return refusal(http.StatusNotFound, "no such order")
	}
	order := *d.orders[id]
	order.Customer, order.Items = d.language.T(order.Customer), d.language.T(order.Items)
	return answer{http.StatusOK, order}
}

func (d *Desk) search(r *http.Request) answer {
	found := []*record{}
	for _, made := range d.records {
		if made.Ref == r.URL.Query().Get("ref") && time.Now().After(made.searchable) {
			found = append(found, made)
		}
	}
	return answer{http.StatusOK, found}
}

func (d *Desk) create(r *http.Request, kind string) answer {
	made := &record{Kind: kind}
	if err := json.NewDecoder(r.Body).Decode(made); err != nil {
		return refusal(http.StatusUnprocessableEntity, err.Error())
	}
	if kind == "refunds" {
		switch order := d.orders[made.Order]; {
		case order == nil || order.Refunded.Add(made.Amount).GreaterThan(order.Total):
			return refusal(http.StatusUnprocessableEntity, "no such order has that much left")
		case order.IsCardClosed:
			return refusal(http.StatusPaymentRequired, "card_closed")
		default:
			order.Refunded = order.Refunded.Add(made.Amount)
		}
	}
	d.lastID++
	made.ID = d.lastID
	d.records = append(d.records, made)
	return answer{http.StatusCreated, made}
}

// voucher reads or deletes one.
func (d *Desk) voucher(r *http.Request) answer {
	i := slices.IndexFunc(d.records, func(made *record) bool {
		return made.Kind == "vouchers" && strconv.Itoa(made.ID) == r.PathValue("id")
	})
	if i < 0 {
		return refusal(http.StatusNotFound, "no such voucher")
	}
	found := d.records[i]
	if r.Method == http.MethodDelete {
		d.records = slices.Delete(d.records, i, i+1)
	}
	return answer{http.StatusOK, found}
}
