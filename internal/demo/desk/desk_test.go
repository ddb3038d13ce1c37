package desk_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/demo/desk"
)

// call returns the status and the body, or status 0 if no answer came.
type call func(method, path, body string, header ...string) (int, string)

func start(t *testing.T) (*desk.Desk, call) {
	service := desk.New("token", "/console", nil, desk.Order{ID: 1, Total: decimal.NewFromInt(10)})
	server := httptest.NewServer(service.Handler())
	t.Cleanup(server.Close)
	return service, func(method, path, body string, header ...string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer token")
		if header != nil {
			request.Header.Set(header[0], header[1])
		}
		response, err := server.Client().Do(request)
		if err != nil {
			return 0, ""
		}
		defer func() { _ = response.Body.Close() }()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
}

func TestLosesOneAnswerAndKeepsItsTicket(t *testing.T) {
	service, call := start(t)
	service.LoseNextAnswer(time.Hour)

	read, _ := call("GET", "/api/orders/1", "")
	lost, _ := call("POST", "/api/tickets", `{"title": "<b>Lost", "ref": "a"}`)
	answered, _ := call("POST", "/api/tickets", `{"title": "Answered", "ref": "a"}`)

	if read != 200 || lost != 0 || answered != 201 {
		t.Errorf("the statuses are %d, %d and %d", read, lost, answered)
	}
	if _, page := call("GET", "/", ""); !strings.Contains(page, "&lt;b&gt;Lost") {
		t.Errorf("the page does not show the ticket as text: %s", page)
	}
	if _, found := call("GET", "/api/search?ref=a", ""); strings.Contains(found, "Lost") || !strings.Contains(found, "Answered") {
		t.Errorf("a search inside the lag finds %s", found)
	}
}

func TestRefusesAWrongTokenAndARefundOfMoreThanIsLeft(t *testing.T) {
	_, call := start(t)
	const refund = `{"order": 1, "amount": 6.5}`

	stranger, _ := call("POST", "/api/refunds", refund, "Authorization", "Bearer guess")
	first, _ := call("POST", "/api/refunds", refund)
	second, _ := call("POST", "/api/refunds", refund)

	if _, order := call("GET", "/api/orders/1", ""); stranger != 401 || first != 201 || second != 422 || !strings.Contains(order, `"refunded":"6.5"`) {
		t.Errorf("the statuses are %d, %d and %d, and the order is %s", stranger, first, second, order)
	}
}

func TestDropsOneWriteAndStoresNothingOfIt(t *testing.T) {
	_, call := start(t)
	call("POST", "/switch", "drop=true", "Content-Type", "application/x-www-form-urlencoded")

	dropped, _ := call("POST", "/api/tickets", `{"title": "Dropped"}`)
	answered, _ := call("POST", "/api/tickets", `{"title": "Answered"}`)

	if _, page := call("GET", "/", ""); dropped != 0 || answered != 201 || strings.Contains(page, "Dropped") || !strings.Contains(page, "Answered") {
		t.Errorf("the statuses are %d and %d, and the page is %s", dropped, answered, page)
	}
}
