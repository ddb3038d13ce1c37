package outbound

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
)

var anonymous = &NewAccount(config.Target{}, nil, nil).Credentials

func clientOf(t *testing.T, base string) *Client {
	t.Helper()
	u, err := url.Parse(base)
	if err != nil {
		t.Fatal(err)
	}
	return New(config.Target{Timeout: 10 * time.Second, Concurrency: 2, MaxResponse: 1 << 10}, u, &tls.Config{})
}

func TestARequestThatDiesOnAReusedConnectionIsNotResent(t *testing.T) {
	var writes atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			writes.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	client := clientOf(t, server.URL)
	for _, body := range []string{"", "{}"} {
		writes.Store(0)
		if _, err := client.Do(t.Context(), anonymous, Request{Method: "GET", URL: server.URL}); err != nil {
			t.Fatal(err)
		}
		_, err := client.Do(t.Context(), anonymous, Request{Method: "POST", URL: server.URL, Body: body, Defaults: map[string]string{"Idempotency-Key": "k"}})
		if err == nil || target.IsNotSent(err) || writes.Load() != 1 {
			t.Errorf("body %q: %d writes, err = %v", body, writes.Load(), err)
		}
	}
}

func TestNothingIsSentAfterTheDeadlineOrOutsideTheTarget(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	client := clientOf(t, server.URL+"/api")
	if _, err := client.Do(t.Context(), anonymous, Request{Method: "GET", URL: server.URL + "/api/warm"}); err != nil {
		t.Fatal(err)
	}
	late, cancel := context.WithDeadline(t.Context(), time.Now().Add(-time.Second))
	defer cancel()
	if _, err := client.Do(late, anonymous, Request{Method: "POST", URL: server.URL + "/api/x"}); !target.IsNotSent(err) {
		t.Errorf("after the deadline: %v", err)
	}
	for _, path := range []string{"/admin", "/apix", "/api/../admin", "/api/%2E%2E/admin"} {
		if _, err := client.Do(t.Context(), anonymous, Request{Method: "POST", URL: server.URL + path}); !target.IsNotSent(err) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if requests.Load() != 1 {
		t.Errorf("%d requests arrived, want only the first", requests.Load())
	}
}

func TestCredentialsAreRedactedInTheirCommonSpellings(t *testing.T) {
	account := NewAccount(config.Target{Headers: map[string]string{
		"Authorization": "Basic YXBpOnMzY3IvZXQrMQ==", "X-Api-Key": "key-123456", "Accept": "application/json",
	}}, nil, nil)
	for _, echo := range []string{"YXBpOnMzY3IvZXQrMQ==", "s3cr/et+1", `s3cr\/et+1`, "s3cr%2Fet%2B1", "key-123456"} {
		if got := account.Redact("saw " + echo + "."); got != "saw [redacted]." {
			t.Errorf("%s became %q", echo, got)
		}
	}
	if got := account.Redact("api application/json"); strings.Contains(got, target.Redacted) {
		t.Errorf("ordinary words became %q", got)
	}
}

func TestAPasswordThatIsAWordIsRedactedOnlyAsAPassword(t *testing.T) {
	account := NewAccount(config.Target{}, nil, []string{"postgres"})
	for text, want := range map[string]string{
		"postgres://postgres:postgres@db/postgres":              "postgres://postgres:[redacted]@db/postgres",
		`password authentication failed for user "postgres"`:    `password authentication failed for user "postgres"`,
		"user=postgres PGPASSWORD=postgres --password postgres": "user=postgres PGPASSWORD=[redacted] --password [redacted]",
		`{"engine": "postgres", "password": "postgres"}`:        `{"engine": "postgres", "password": "[redacted]"}`,
	} {
		if got := account.Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	got := account.Encode(map[string]any{"engine": "postgres", "password": "postgres"})
	if want := `{"engine":"postgres","password":"[redacted]"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
