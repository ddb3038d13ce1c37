package auth

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/identity"
)

func TestTheIssuerMayDifferByATrailingSlashAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		configured, published string
		accepted              bool
	}{{"", "", true}, {"/", "", true}, {"", "/", true}, {"/", "/", true}, {"", "/tenant", false}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"issuer": %q}`, "http://"+r.Host+c.published)
		}))
		_, _, err := NewProvider(&config.OIDC{Issuer: server.URL + c.configured}, "").BeginLogin(Demands{})
		if (err == nil) != c.accepted {
			t.Errorf("configured with %q and published with %q: %v", c.configured, c.published, err)
		}
		server.Close()
	}
}

func TestAnOversizedReplyIsRefusedEvenIfItComesCompressed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprintf(zipped, `{"issuer": "http://%s", "padding": %q}`, r.Host, strings.Repeat("x", maxReplyBytes))
	}))
	defer server.Close()
	if _, _, err := NewProvider(&config.OIDC{Issuer: server.URL}, "").BeginLogin(Demands{}); !strings.Contains(fmt.Sprint(err), "larger than 1 MiB") {
		t.Errorf("err = %v", err)
	}
}

func TestUserinfoVerifiesAnAddressOnlyIfTheIDTokenIsSilentAndTheyAgree(t *testing.T) {
	const verified = `{"sub": "1", "email": "AL@example.com", "email_verified": true}`
	for name, c := range map[string]struct {
		inIDToken any
		userinfo  string
		want      bool
	}{
		"the same address":      {nil, verified, true},
		"denied by the token":   {false, verified, false},
		"another address":       {nil, `{"sub": "1", "email": "bo@example.com", "email_verified": true}`, false},
		"no address":            {nil, `{"sub": "1", "email_verified": true}`, false},
		"another subject":       {nil, `{"sub": "2", "email": "al@example.com", "email_verified": true}`, false},
		"silent in both":        {nil, `{"sub": "1", "email": "al@example.com"}`, false},
		"userinfo is not valid": {nil, `<html>`, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/userinfo" {
				fmt.Fprint(w, c.userinfo)
			} else {
				fmt.Fprintf(w, `{"issuer": "http://%s", "userinfo_endpoint": "http://%[1]s/userinfo"}`, r.Host)
			}
		}))
		p := NewProvider(&config.OIDC{Issuer: server.URL, GroupsClaim: "groups"}, "")
		discovered, err := p.discover()
		if err != nil {
			t.Fatal(err)
		}
		id := claims{"sub": "1", "email": "al@example.com", "email_verified": c.inIDToken, "groups": []any{"staff"}}
		person := p.completeFromUserInfo(t.Context(), discovered, &oauth2.Token{AccessToken: "t"}, &token{claims: id, user: identity.User{Person: id.person("", "groups")}})
		if person.In([]string{"email:al@example.com"}) != c.want || !person.In([]string{"staff"}) {
			t.Errorf("%s: %+v", name, person)
		}
		server.Close()
	}
}
