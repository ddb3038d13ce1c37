package tokens_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/countersign/countersign/internal/tokens"
)

func TestOnlyARefusalIsAskedAgainInTheOtherStyle(t *testing.T) {
	// Each status is the answer to credentials in the header or in the form. 0 drops the connection.
	for _, c := range []struct{ header, form, wantAsked, wantStatus int }{
		{header: 503, form: 401, wantAsked: 1, wantStatus: 503},
		{header: 429, form: 200, wantAsked: 1, wantStatus: 429},
		{header: 0, form: 200, wantAsked: 1},
		{header: 401, form: 200, wantAsked: 2, wantStatus: 200},
		{header: 401, form: 503, wantAsked: 2, wantStatus: 503},
		{header: 400, form: 401, wantAsked: 2, wantStatus: 400},
	} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			status := c.form
			if r.Header.Get("Authorization") != "" {
				status = c.header
			}
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprint(w, map[int]string{200: `{"access_token": "a"}`, 400: `{"error": "invalid_grant"}`}[status])
		}))
		_, err := new(tokens.Endpoint).Ask(func(style oauth2.AuthStyle) (*oauth2.Token, error) {
			return (&clientcredentials.Config{ClientID: "id", ClientSecret: "secret", TokenURL: server.URL, AuthStyle: style}).Token(t.Context())
		})
		server.Close()
		status := 0
		if refusal, isAnswer := errors.AsType[*oauth2.RetrieveError](err); isAnswer {
			status = refusal.Response.StatusCode
		} else if err == nil {
			status = http.StatusOK
		}
		if int(asked.Load()) != c.wantAsked || status != c.wantStatus {
			t.Errorf("%+v: asked %d times, and got %d", c, asked.Load(), status)
		}
	}
}
