package tokens

import (
	"errors"
	"net/http"
	"sync/atomic"

	"golang.org/x/oauth2"
)

// Endpoint learns how a token endpoint wants the client's credentials: in a header, or in the form.
//
// Package oauth2 would find that out by asking again after any failure, and report the second. That turns an
// outage into a refusal, and spends a token twice if the first answer was lost.
type Endpoint struct {
	prefersForm, isKnown atomic.Bool
}

// Ask makes a token request. While the style is unknown, a refused request is tried once more in the other style.
func (e *Endpoint) Ask(request func(oauth2.AuthStyle) (*oauth2.Token, error)) (*oauth2.Token, error) {
	inForm := e.prefersForm.Load()
	token, err := e.try(request, inForm)
	first, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
	if !isAnswer || e.isKnown.Load() {
		return token, err
	}
	if first.Response.StatusCode == http.StatusInternalServerError {
		e.prefersForm.Store(!inForm) // A style that a server does not expect can crash its handler.
	}
	if IsTemporary(first.Response.StatusCode) {
		return nil, err
	}
	token, err = e.try(request, !inForm)
	if err != nil && IsSpent(first) {
		return nil, first // The first style got as far as the grant.
	}
	return token, err
}

func (e *Endpoint) try(request func(oauth2.AuthStyle) (*oauth2.Token, error), inForm bool) (*oauth2.Token, error) {
	style := oauth2.AuthStyleInHeader
	if inForm {
		style = oauth2.AuthStyleInParams
	}
	token, err := request(style)
	if err == nil {
		e.prefersForm.Store(inForm)
		e.isKnown.Store(true)
	}
	return token, err
}

// IsTemporary reports whether a status from a token endpoint or a proxy is worth waiting out.
func IsTemporary(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
		status == http.StatusRequestTimeout
}

// IsSpent reports whether err says that the provider no longer accepts a refresh token or a code.
func IsSpent(err error) bool {
	refusal, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
	return isAnswer && refusal.ErrorCode == "invalid_grant"
}
